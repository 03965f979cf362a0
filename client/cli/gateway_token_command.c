/* gateway_token_command: timecrypt gateway-token. */
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/grid.h"
#include "base/name.h"
#include "client/cli/listing.h"
#include "client/gateway/tokens.h"

typedef struct {
    tc_invocation *call;
    tc_buf path, pattern;
    tc_zone *zone;
    tc_tokens tokens;
} editing;

static tc_status read_expiry(const editing *e, int64_t *expiry_ns)
{
    const char *text = tc_cli_value(e->call, "expires");
    tc_period length;
    *expiry_ns = TC_TIME_MAX;
    if (text == NULL || (tc_period_parse(text, &length) == TC_OK &&
                         tc_period_move(length, 1, tc_clock_now_ns(), expiry_ns))) {
        return TC_OK;
    }
    TC_TRY(tc_time_parse(e->zone, text, expiry_ns));
    return *expiry_ns > tc_clock_now_ns()
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "--expires %.80s is in the past", text);
}

static tc_status create(editing *e, const char *name)
{
    const char *reads = tc_cli_value(e->call, "read"), *writes = tc_cli_value(e->call, "write");
    if ((reads == NULL) == (writes == NULL)) {
        return TC_FAIL(TC_ERR_INVALID, "a token takes either --read PATTERN or --write PATTERN");
    }
    TC_TRY(tc_name_canonical(reads != NULL ? reads : writes, true, &e->pattern));
    tc_restricted_token token = {name, tc_buf_text(&e->pattern), .writes = writes != NULL};
    char secret[TC_RESTRICTED_TOKEN_BYTES];
    TC_TRY(read_expiry(e, &token.expiry_ns));
    tc_status status = tc_tokens_add(&e->tokens, token, secret);
    if (TC_THEN(status, tc_tokens_save(e->call->client, tc_buf_text(&e->path), &e->tokens)) ==
        TC_OK) {
        puts(secret);
        fprintf(stderr, "This token can only %s %s. It is not shown again.\n",
                token.writes ? "write to" : "read", token.pattern);
    }
    TC_WIPE(secret);
    return status;
}

static tc_status remove_named(editing *e, const char *name)
{
    TC_TRY(tc_tokens_remove(&e->tokens, name));
    TC_TRY(tc_tokens_save(e->call->client, tc_buf_text(&e->path), &e->tokens));
    printf("Removed the token %s. The gateway refuses it from now on.\n", name);
    return TC_OK;
}

static tc_status list(const editing *e)
{
    static const tc_listing_column columns[] = {{"name", TC_LISTING_NAME},
                                                {"access", TC_LISTING_WORD},
                                                {"pattern", TC_LISTING_NAME},
                                                {"expires", TC_LISTING_WORD}};
    tc_text_rows rows = {0};
    TC_EACH (token, &e->tokens) {
        char expiry[TC_TEXT_BYTES] = "";
        if (token->expiry_ns < TC_TIME_MAX) {
            tc_time_format(e->zone, token->expiry_ns - token->expiry_ns % TC_NS_PER_S, expiry);
        }
        tc_text_rows_add(&rows, token->name);
        tc_text_rows_add(&rows, token->writes ? "write" : "read");
        tc_text_rows_add(&rows, token->pattern);
        tc_text_rows_add(&rows, expiry);
    }
    return tc_text_rows_print(e->call, columns, TC_COUNT(columns), &rows);
}

static tc_status run_token(tc_invocation *call)
{
    const char *const *words = call->arguments.operands.items;
    size_t count = call->arguments.operands.count;
    bool lists = count == 0 || (count == 1 && strcmp(words[0], "list") == 0),
         creates = count == 2 && strcmp(words[0], "create") == 0;
    if (!lists && !creates && !(count == 2 && strcmp(words[0], "remove") == 0)) {
        return TC_FAIL(TC_ERR_INVALID, "gateway-token takes create NAME, remove NAME or list");
    }
    TC_TRY(tc_cli_load_identity(call));
    TC_TRY(tc_cli_open_client(call));
    editing e = {.call = call};
    int lock = -1;
    tc_status status = tc_file_lock_directory(tc_cli_in_home(call, ".", &e.path), &lock);
    e.path.len = 0;
    TC_THEN(status,
            tc_tokens_load(call->client, tc_cli_in_home(call, TC_CLI_GATEWAY_TOKENS_FILE, &e.path),
                           &e.tokens));
    TC_THEN(status, tc_zone_load("UTC", &e.zone));
    TC_THEN(status, lists ? list(&e) : creates ? create(&e, words[1]) : remove_named(&e, words[1]));
    if (lock >= 0) {
        close(lock);
    }
    tc_zone_free(e.zone);
    tc_tokens_free(&e.tokens);
    tc_buf_free(&e.path);
    tc_buf_free(&e.pattern);
    return status;
}

static const tc_subcommand subcommands[] = {
    {"create", "NAME", "make one, and print it", "read write expires"},
    {"remove", "NAME", "end one", ""},
    {"list", "", "show what each can do", "format"},
    {0},
};

const tc_command tc_gateway_token_command = {
    .run = run_token,
    .min_operands = 0,
    .max_operands = 2,
    .syntax =
        {
            .name = "gateway-token",
            .operands = "create|remove|list ...",
            .summary = "make tokens for the gateway that can only read, or only write",
            .details =
                "A gateway that runs on this home follows each change at once.\n\n"
                "  timecrypt gateway-token create telegraf --write 'telegraf.*' --expires 1y",
            .subcommands = subcommands,
            .flags =
                {
                    {"read", "PATTERN", "it can only read these streams"},
                    {"write", "PATTERN", "it can only write to these streams, and make them"},
                    {"expires", "LENGTH|T", "it ends then, as after 90d"},
                    {"format", TC_LISTING_STYLES, "the output of list (default: table)"},
                },
        },
};
