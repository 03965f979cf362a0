/* rotation_commands: recovery-key and rotate. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "client/cli/command.h"
#include "client/cli/passphrase.h"

static tc_status run_recovery_key(tc_invocation *call)
{
    const char *path = call->arguments.operands.items[0];
    TC_TRY(tc_cli_connect(call));
    TC_TRY(tc_client_pin_recovery_key(call->client, path));
    tc_cli_back_up_contacts(call);
    fprintf(stderr,
            "Wrote and pinned %s. Move it off this machine, to somewhere safe: whoever has it can "
            "read all your data and take over your id.\n",
            path);
    return TC_OK;
}

const tc_command tc_recovery_key_command = {
    .run = run_recovery_key,
    .min_operands = 1,
    .max_operands = 1,
    .syntax =
        {
            .name = "recovery-key",
            .operands = "FILE",
            .summary = "make the key that can replace a lost or stolen one",
            .details = "Makes a recovery key, writes it to FILE, and pins it on the server. From "
                       "then on only\n"
                       "FILE can give your id a new key, with timecrypt rotate. An id has one for "
                       "ever, and until\n"
                       "it has, a thief can pin their own. It never overwrites a file.",
        },
};

static tc_status open_home(tc_invocation *call, const char *recovery_key, tc_buf *passphrase)
{
    tc_status status = tc_cli_open_identity(call);
    if (status == TC_ERR_NOT_FOUND) {
        status = tc_identity_create_from_recovery_key(tc_cli_value(call, "home"), recovery_key,
                                                      &call->identity);
        call->failed_locally = status != TC_OK;
    }
    TC_THEN(status, tc_cli_unlock_keeping(call->identity, passphrase));
    return TC_THEN(status, tc_cli_open_client(call));
}

static tc_status drop_file(const tc_invocation *call, const char *name, const char *notice)
{
    tc_buf path = {0};
    bool had_one = unlink(tc_cli_in_home(call, name, &path)) == 0;
    tc_status status =
        had_one || errno == ENOENT ? TC_OK : tc_file_error("remove", tc_buf_text(&path));
    tc_buf_free(&path);
    if (had_one) {
        puts(notice);
    }
    return status;
}

/* The gateway makes another when it starts. */
static tc_status drop_gateway_token(const tc_invocation *call)
{
    TC_TRY(drop_file(
        call, TC_CLI_GATEWAY_TOKEN_FILE,
        "The gateway's token is replaced: restart the gateway, and give its clients the new one."));
    return drop_file(
        call, TC_CLI_GATEWAY_TOKENS_FILE,
        "The gateway's restricted tokens are removed: make new ones with timecrypt gateway-token.");
}

/* A home that has seen nothing would otherwise end every grant. */
static tc_status review(const tc_invocation *call, tc_rotation *rotation)
{
    bool keeps_all = tc_cli_value(call, "yes") != NULL,
         keeps_none = tc_cli_value(call, "drop-unseen") != NULL;
    bool must_ask = !keeps_all && !keeps_none && tc_rotation_home_is_new(rotation),
         asks = must_ask && isatty(STDIN_FILENO);
    size_t count = tc_rotation_unseen_count(rotation);
    for (size_t i = 0; i < count; i++) {
        printf("%s: %s\n",
               keeps_all  ? "Kept, though this home has not seen it"
               : must_ask ? "This home has not seen"
                          : "Dropped, as this home has not seen it",
               tc_rotation_unseen(rotation, i));
        fflush(stdout);
        if (keeps_all || (asks && tc_cli_ask("Did you make that, and is it to be kept?"))) {
            tc_rotation_keep(rotation, i);
        }
    }
    return count > 0 && must_ask && !asks
               ? TC_FAIL(TC_ERR_INVALID, "the rotation is not finished, since a thief may have "
                                         "made any of these. Run it "
                                         "again on a terminal to choose, with --yes to keep them "
                                         "all, or with --drop-unseen")
               : TC_OK;
}

static tc_status run_rotate(tc_invocation *call)
{
    const char *recovery_key = tc_cli_value(call, "recovery-key");
    if (recovery_key == NULL ||
        (tc_cli_value(call, "yes") != NULL && tc_cli_value(call, "drop-unseen") != NULL)) {
        return TC_FAIL(TC_ERR_INVALID,
                       "rotate needs --recovery-key FILE, and takes either --yes or --drop-unseen");
    }
    tc_buf passphrase = {.secret = true};
    tc_rotation *rotation = NULL;
    tc_status status = open_home(call, recovery_key, &passphrase);
    TC_THEN(status, tc_rotation_begin(call->identity, call->client, recovery_key,
                                      tc_buf_text(&passphrase), &rotation));
    tc_buf_free(&passphrase);
    if (status == TC_OK) {
        printf("%s has a new key in this home, and the server refuses every other copy.\n",
               tc_identity_id(call->identity));
    }
    TC_THEN(status, drop_gateway_token(call));
    TC_THEN(status, review(call, rotation));
    TC_THEN(status, tc_rotation_finish(rotation));
    tc_rotation_free(rotation);
    TC_TRY(status);
    tc_cli_back_up_contacts(call);
    puts("Your streams and groups have new keys, and the streams have format 2. Check who can read "
         "them with "
         "timecrypt grants '*'.\nMake a new backup, and restore it in your other homes. Ask the "
         "administrators of "
         "groups that you are in to add you again.");
    return TC_OK;
}

const tc_command tc_rotate_command = {
    .run = run_rotate,
    .min_operands = 0,
    .max_operands = 0,
    .syntax =
        {
            .name = "rotate",
            .operands = "--recovery-key FILE",
            .summary = "replace your key, after a loss or a theft",
            .details = "Gives your id a new key in this home, which may be empty. Other copies "
                       "stop working. Your\n"
                       "streams and what is shared with you stay. Grants, rules and groups' "
                       "members stay if this\n"
                       "home has seen them; a home that has seen nothing asks. If it is "
                       "interrupted, run it again.",
            .flags =
                {
                    {"recovery-key", "FILE", "the one that timecrypt recovery-key wrote"},
                    {"yes", NULL,
                     "keep what this home has not seen, though a thief may have made it"},
                    {"drop-unseen", NULL,
                     "keep none of that, also in a home that has seen nothing"},
                },
        },
};
