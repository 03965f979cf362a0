/* flags: reads a command's arguments, and prints its help. */
#include "client/cli/command.h"

#include <stdio.h>

static const tc_flag common_flags[] = {
    {"server", "HOST:PORT[,...]", "the service (default: $TIMECRYPT_SERVER, else 127.0.0.1:7410)"},
    {"home", "DIR",
     "the identity's home (default: $TIMECRYPT_HOME, else ~/.local/share/timecrypt)"},
    {"ca", "FILE",
     "use TLS and trust this authority (default: $TIMECRYPT_CA, else the home's ca.pem)"},
    {"help", NULL, "print this"},
};

enum {
    FLAG_SLOTS = TC_MAX_FLAGS + TC_COUNT(common_flags),
    NO_FLAG = FLAG_SLOTS
};

static const tc_flag *flag_at(const tc_command *command, size_t slot)
{
    return slot < TC_MAX_FLAGS ? &command->flags[slot] : &common_flags[slot - TC_MAX_FLAGS];
}

static size_t find_flag(const tc_command *command, tc_bytes name)
{
    size_t slot = 0;
    while (slot < FLAG_SLOTS &&
           (flag_at(command, slot)->name == NULL ||
            !tc_bytes_equal(tc_bytes_text(flag_at(command, slot)->name), name))) {
        slot++;
    }
    return slot;
}

static tc_status usage_error(const tc_command *command)
{
    return TC_FAIL(TC_ERR_INVALID, "%s; see timecrypt %s --help", tc_last_error(), command->name);
}

/* Takes the flag at `*at`, and its value. */
static tc_status parse_flag(tc_invocation *call, int argc, char **argv, int *at)
{
    const char *word = strcmp(argv[*at], "-h") == 0 ? "--help" : argv[*at];
    size_t len = strcspn(word, "=");
    size_t slot =
        word[1] == '-' ? find_flag(call->command, tc_bytes_at(word + 2, len - 2)) : NO_FLAG;
    if (slot == NO_FLAG) {
        return TC_FAIL(TC_ERR_INVALID, "%.*s is not a flag of this command", (int)len, word);
    }
    bool takes_value = flag_at(call->command, slot)->value != NULL, joined = word[len] == '=';
    if (takes_value ? !joined && *at + 1 == argc : joined) {
        return TC_FAIL(TC_ERR_INVALID, "%.*s takes %s value", (int)len, word,
                       takes_value ? "a" : "no");
    }
    const char *value = !takes_value ? "" : joined ? word + len + 1 : argv[++*at];
    return TC_PUSH(&call->values[slot], value);
}

tc_status tc_cli_parse(const tc_command *command, int argc, char **argv, tc_invocation *call)
{
    *call = (tc_invocation){.command = command};
    bool flags_ended = false;
    for (int at = 0; at < argc; at++) {
        if (flags_ended || argv[at][0] != '-' || argv[at][1] == '\0') {
            TC_TRY(TC_PUSH(&call->operands, argv[at]));
        } else if (strcmp(argv[at], "--") == 0) {
            flags_ended = true;
        } else if (parse_flag(call, argc, argv, &at) != TC_OK) {
            return usage_error(command);
        }
    }
    size_t count = call->operands.count;
    if (tc_cli_value(call, "help") == NULL &&
        (count < command->min_operands || count > command->max_operands)) {
        tc_error_set("%s takes %s", command->name,
                     command->max_operands > 0 ? command->operands : "no operands");
        return usage_error(command);
    }
    return TC_OK;
}

void tc_cli_free(tc_invocation *call)
{
    TC_VEC_FREE(&call->operands);
    for (size_t slot = 0; slot < FLAG_SLOTS; slot++) {
        TC_VEC_FREE(&call->values[slot]);
    }
    tc_client_close(call->client);
    tc_identity_free(call->identity);
}

void tc_cli_print_help(const tc_command *command)
{
    enum {
        HELP_COLUMN = 28
    };
    printf("Usage: timecrypt %s%s%s [FLAG]...\n\n%s\n\n", command->name,
           command->max_operands > 0 ? " " : "", command->operands, command->details);
    for (size_t slot = 0; slot < FLAG_SLOTS; slot++) {
        const tc_flag *flag = flag_at(command, slot);
        if (flag->name != NULL) {
            int width = printf("  --%s %s", flag->name, flag->value != NULL ? flag->value : "");
            printf("%s%*s%s\n", width < HELP_COLUMN ? "" : "\n",
                   width < HELP_COLUMN ? HELP_COLUMN - width : HELP_COLUMN, "", flag->help);
        }
    }
}

const tc_names *tc_cli_values(const tc_invocation *call, const char *flag)
{
    size_t slot = find_flag(call->command, tc_bytes_text(flag));
    TC_ASSERT(slot != NO_FLAG);
    return &call->values[slot];
}

const char *tc_cli_value(const tc_invocation *call, const char *flag)
{
    const tc_names *values = tc_cli_values(call, flag);
    return values->count > 0 ? values->items[values->count - 1] : NULL;
}

tc_status tc_cli_choice(const tc_invocation *call, const char *flag, unsigned *choice)
{
    const char *value = tc_cli_value(call, flag);
    const char *choices =
        flag_at(call->command, find_flag(call->command, tc_bytes_text(flag)))->value;
    *choice = 0;
    for (const char *at = choices; value != NULL; at++) {
        tc_bytes one = tc_bytes_at(at, strcspn(at, "|"));
        ++*choice;
        if (tc_text_is(one, value)) {
            break;
        }
        at += one.len;
        if (*at == '\0') {
            return TC_FAIL(TC_ERR_INVALID, "--%s takes %s, not '%s'", flag, choices, value);
        }
    }
    return TC_OK;
}

tc_status tc_cli_count(const tc_invocation *call, const char *flag, uint64_t *count)
{
    const char *text = tc_cli_value(call, flag);
    if (text == NULL) {
        return TC_OK;
    }
    tc_cursor in = tc_cursor_over(tc_bytes_text(text));
    *count = (uint64_t)tc_text_digits(&in, 1, 9);
    return tc_cursor_done(&in)
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "--%s takes a whole number, not '%.80s'", flag, text);
}
