/* group_command: group. */
#include <stdio.h>

#include "client/cli/listing.h"

static void add_group_row(void *rows, const char *name, const char *id, const char *administrator,
                          size_t member_count)
{
    char count[TC_TEXT_BYTES];
    snprintf(count, sizeof count, "%zu", member_count);
    tc_text_rows_add(rows, name);
    tc_text_rows_add(rows, id);
    tc_text_rows_add(rows, administrator);
    tc_text_rows_add(rows, count);
}

static void add_member_row(void *rows, const char *name, const char *id)
{
    tc_text_rows_add(rows, strcmp(name, id) != 0 ? name : "");
    tc_text_rows_add(rows, id);
}

static tc_status list(tc_invocation *call, const char *group)
{
    static const tc_listing_column columns[] = {{"name", TC_LISTING_NAME},
                                                {"id", TC_LISTING_WORD},
                                                {"administrator", TC_LISTING_NAME},
                                                {"members", TC_LISTING_NUMBER}};
    tc_text_rows rows = {0};
    tc_status status = group != NULL
                           ? tc_client_each_group_member(call->client, group, add_member_row, &rows)
                           : tc_client_each_group(call->client, add_group_row, &rows);
    TC_THEN(rows.status, status);
    return tc_text_rows_print(call, columns, group != NULL ? 2 : TC_COUNT(columns), &rows);
}

static tc_status create(tc_invocation *call, const char *name)
{
    char id[TC_ID_BYTES];
    TC_TRY(tc_client_create_group(call->client, name, id));
    puts(id);
    fprintf(stderr, "Created the group %s. Give this id to those who are to share with it.\n",
            name);
    tc_cli_back_up_contacts(call);
    return TC_OK;
}

static tc_status run_group(tc_invocation *call)
{
    const char *const *words = call->arguments.operands.items;
    size_t count = call->arguments.operands.count;
    bool lists = count == 0 || (count < 3 && strcmp(words[0], "list") == 0),
         creates = count == 2 && strcmp(words[0], "create") == 0,
         adds = count == 3 && strcmp(words[0], "add") == 0;
    if (!lists && !creates && !adds && !(count == 3 && strcmp(words[0], "remove") == 0)) {
        return TC_FAIL(
            TC_ERR_INVALID,
            "group takes create NAME, add NAME MEMBER, remove NAME MEMBER or list [NAME]");
    }
    TC_TRY(tc_cli_connect(call));
    if (lists || creates) {
        return lists ? list(call, count == 2 ? words[1] : NULL) : create(call, words[1]);
    }
    TC_TRY((adds ? tc_client_add_group_member : tc_client_remove_group_member)(call->client,
                                                                               words[1], words[2]));
    printf(adds ? "%s can now read all that is granted to %s, its past included.\n"
                : "Removed %s from %s. The server refuses them within seconds, and they have no "
                  "key to what "
                  "owners write from now on.\n",
           words[2], words[1]);
    return TC_OK;
}

static const tc_subcommand subcommands[] = {
    {"create", "NAME", "make one that you administer, and print its id", NULL},
    {"add", "NAME MEMBER", "let someone read what it is granted", NULL},
    {"remove", "NAME MEMBER", "end that, and give the group a new key", NULL},
    {"list", "[NAME]", "show your groups, or one's members", NULL},
    {0},
};

const tc_command tc_group_command = {
    .run = run_group,
    .min_operands = 0,
    .max_operands = 3,
    .syntax =
        {
            .name = "group",
            .operands = "create|add|remove|list ...",
            .summary = "let several people read through one id",
            .details =
                "A group's id is granted to like any other, and its members see OWNER/NAME. Its\n"
                "administrator changes the members without the owners' help, and reads only as a "
                "member.\n"
                "When a member has rotated, add them again: that gives the group a new key.",
            .subcommands = subcommands,
            .flags =
                {
                    {"format", TC_LISTING_STYLES, "the output of list (default: table)"},
                },
        },
};
