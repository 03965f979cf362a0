/* rules_command: timecrypt rules. */
#include "base/number.h"
#include "client/cli/listing.h"

#include <stdio.h>

static tc_status list_rules(const tc_invocation *call, const tc_rules *rules)
{
    static const char *const kinds[] = {"grant", "retention", "drop"};
    static const tc_listing_column columns[] = {{"number", TC_LISTING_NUMBER},
                                                {"kind", TC_LISTING_WORD},
                                                {"pattern", TC_LISTING_NAME},
                                                {"reader", TC_LISTING_NAME},
                                                {"terms", TC_LISTING_NAME}};
    tc_text_rows rows = {0};
    for (size_t i = 0; i < tc_rules_count(rules); i++) {
        char number[TC_TEXT_BYTES];
        snprintf(number, sizeof number, "%zu", i + 1);
        tc_text_rows_add(&rows, number);
        tc_text_rows_add(&rows, kinds[tc_rules_kind(rules, i)]);
        tc_text_rows_add(&rows, tc_rules_pattern(rules, i));
        tc_text_rows_add(&rows, tc_rules_reader(rules, i));
        tc_text_rows_add(&rows, tc_rules_description(rules, i));
    }
    return tc_text_rows_print(call, columns, TC_COUNT(columns), &rows);
}

static tc_status remove_rule(tc_rules *rules, const char *text)
{
    tc_value number;
    if (!tc_number_parse(tc_bytes_text(text), '.', &number) || number.type != TC_TYPE_INT ||
        number.as.i < 1 || (uint64_t)number.as.i > tc_rules_count(rules)) {
        return TC_FAIL(TC_ERR_INVALID, "there is no rule '%s'; timecrypt rules lists them", text);
    }
    size_t index = (size_t)number.as.i - 1;
    TC_TRY(tc_rules_remove(rules, index));
    printf("Removed the rule for %s. Streams that exist stay as they are.\n",
           tc_rules_pattern(rules, index));
    return TC_OK;
}

static tc_status run_rules(tc_invocation *call)
{
    const tc_names *words = &call->arguments.operands;
    if (words->count > 0 && strcmp(words->items[0], words->count == 2 ? "remove" : "list") != 0) {
        return TC_FAIL(TC_ERR_INVALID, "rules takes list or remove N");
    }
    tc_rules *rules;
    TC_TRY(tc_cli_connect(call));
    TC_TRY(tc_rules_open(call->client, &rules));
    tc_status status =
        words->count == 2 ? remove_rule(rules, words->items[1]) : list_rules(call, rules);
    tc_rules_close(rules);
    return status;
}

static const tc_subcommand subcommands[] = {
    {"list", "", "show them all", NULL},
    {"remove", "N", "remove one; those after it move up", NULL},
    {0},
};

const tc_command tc_rules_command = {
    .run = run_rules,
    .min_operands = 0,
    .max_operands = 2,
    .syntax =
        {
            .name = "rules",
            .operands = "[list|remove N]",
            .summary = "list or remove the standing grants, policies and drops",
            .details = "A rule applies to the streams that are made after it. grant --future, "
                       "retention --future and\ndrop add one.",
            .subcommands = subcommands,
            .flags =
                {
                    {"format", TC_LISTING_STYLES, "the output of list (default: table)"},
                },
        },
};
