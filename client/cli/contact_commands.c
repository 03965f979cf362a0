/* contact_commands: contact and decline. */
#include "client/cli/listing.h"

#include <stdio.h>

static void add_contact_row(void *rows, const char *name, const char *id)
{
    tc_text_rows_add(rows, name);
    tc_text_rows_add(rows, id);
}

static tc_status run_contact(tc_invocation *call)
{
    static const tc_listing_column columns[] = {{"name", TC_LISTING_NAME}, {"id", TC_LISTING_WORD}};
    const char *const *words = call->arguments.operands.items;
    size_t count = call->arguments.operands.count;
    if (count > 0 && strcmp(words[0], count == 3 ? "add" : count == 2 ? "remove" : "list") != 0) {
        return TC_FAIL(TC_ERR_INVALID, "contact takes add NAME ID, remove NAME or list");
    }
    TC_TRY(tc_cli_connect(call));
    if (count > 1) {
        TC_TRY(tc_client_set_contact(call->client, words[1], count == 3 ? words[2] : NULL));
        tc_cli_back_up_contacts(call);
        return TC_OK;
    }
    tc_text_rows rows = {0};
    TC_TRY(tc_client_each_contact(call->client, add_contact_row, &rows));
    return tc_text_rows_print(call, columns, TC_COUNT(columns), &rows);
}

static const tc_subcommand contact_subcommands[] = {
    {"add", "NAME ID", "name an id", NULL},
    {"remove", "NAME", "forget a name", NULL},
    {"list", "", "show them all", NULL},
    {0},
};

const tc_command tc_contact_command = {
    .run = run_contact,
    .min_operands = 0,
    .max_operands = 3,
    .syntax =
        {
            .name = "contact",
            .operands = "add|remove|list ...",
            .summary = "name other people's ids",
            .details = "Keeps names for ids in your home, to use as READER and in OWNER/STREAM. "
                       "Get an id from its "
                       "owner\n"
                       "by a way that you trust: whoever holds it can read what you grant.",
            .subcommands = contact_subcommands,
            .flags =
                {
                    {"format", TC_LISTING_STYLES, "the output of list (default: table)"},
                },
        },
};

static void print_id(void *context, const char *id)
{
    (void)context;
    puts(id);
}

static tc_status run_decline(tc_invocation *call)
{
    bool undoes = tc_cli_value(call, "undo") != NULL;
    if (undoes && call->arguments.operands.count == 0) {
        return TC_FAIL(TC_ERR_INVALID, "--undo needs an OWNER");
    }
    TC_TRY(tc_cli_connect(call));
    if (call->arguments.operands.count == 0) {
        return tc_client_each_declined(call->client, print_id, NULL);
    }
    TC_TRY(tc_client_set_declined(call->client, call->arguments.operands.items[0], !undoes));
    printf("This home %s what %s shares.\n", undoes ? "again shows" : "no longer shows",
           call->arguments.operands.items[0]);
    return TC_OK;
}

const tc_command tc_decline_command = {
    .run = run_decline,
    .min_operands = 0,
    .max_operands = 1,
    .syntax =
        {
            .name = "decline",
            .operands = "[OWNER]",
            .summary = "see nothing that someone shares",
            .details = "Anyone who knows your id can share a stream with you. This hides all that "
                       "OWNER, an id or a\n"
                       "contact, shares now or later. They are not told. Without OWNER, it lists "
                       "the declined ids.",
            .flags =
                {
                    {"undo", NULL, "show their streams again"},
                },
        },
};
