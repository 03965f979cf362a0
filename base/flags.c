#include "base/flags.h"

#include "base/number.h"
#include "base/size.h"
#include "base/text_cursor.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    SLOTS = 2 * TC_MAX_FLAGS,
    /* What getopt_long returns for an operand, and for the flag in slot 0. */
    OPERAND = 1,
    FIRST_SLOT = 256,
    HELP_COLUMN = 28
};

/* The command's flags come first. NULL for a slot that has none. */
static const tc_flag *flag_at(const tc_arguments *arguments, size_t slot)
{
    const tc_syntax *syntax = slot < TC_MAX_FLAGS ? arguments->command : arguments->program;
    const tc_flag *flag = syntax != NULL ? &syntax->flags[slot % TC_MAX_FLAGS] : NULL;
    return flag != NULL && flag->name != NULL ? flag : NULL;
}

/* SLOTS for none. */
static size_t find_slot(const tc_arguments *arguments, tc_bytes name)
{
    size_t slot = 0;
    while (slot < SLOTS && (flag_at(arguments, slot) == NULL ||
                            !tc_bytes_equal(name, tc_bytes_text(flag_at(arguments, slot)->name)))) {
        slot++;
    }
    return slot;
}

static size_t slot_of(const tc_arguments *arguments, const char *name)
{
    size_t slot = find_slot(arguments, tc_bytes_text(name));
    TC_ASSERT(slot < SLOTS);
    return slot;
}

tc_status tc_flags_usage_error(const tc_arguments *arguments)
{
    const tc_syntax *command = arguments->command;
    return TC_FAIL(TC_ERR_INVALID, "%s; see %s%s%s --help", tc_last_error(),
                   arguments->program->name, command != NULL ? " " : "",
                   command != NULL ? command->name : "");
}

/* `found` is what getopt_long made of the word. */
static tc_status take_word(tc_arguments *arguments, const char *word, int found)
{
    if (found == OPERAND) {
        return TC_PUSH(&arguments->operands, word);
    }
    word = strcmp(word, "-h") == 0 ? "--help" : word;
    size_t len = strcspn(word, "="),
           slot = word[1] == '-' ? find_slot(arguments, tc_bytes_at(word + 2, len - 2)) : SLOTS;
    if (slot == SLOTS || found == ':' || found == '?') {
        tc_error_set("%.*s %s", (int)len, word,
                     slot == SLOTS  ? "is not a flag"
                     : found == ':' ? "needs a value"
                                    : "takes no value");
        return tc_flags_usage_error(arguments);
    }
    return TC_PUSH(&arguments->values[slot], flag_at(arguments, slot)->value != NULL ? optarg : "");
}

tc_status tc_flags_parse(const tc_syntax *program, const tc_syntax *command, int argc, char **argv,
                         tc_arguments *arguments)
{
    *arguments = (tc_arguments){program, .command = command};
    struct option options[SLOTS + 1] = {{0}}, *next = options;
    for (size_t slot = 0; slot < SLOTS; slot++) {
        const tc_flag *flag = flag_at(arguments, slot);
        if (flag != NULL) {
            *next++ =
                (struct option){flag->name, flag->value != NULL ? required_argument : no_argument,
                                NULL, FIRST_SLOT + (int)slot};
        }
    }
    optind = 0; /* which starts afresh */
    for (int at = 1, found; (found = getopt_long(argc, argv, "-:h", options, NULL)) != -1;
         at = optind) {
        TC_TRY(take_word(arguments, argv[at], found));
    }
    for (int at = optind; at < argc; at++) {
        TC_TRY(TC_PUSH(&arguments->operands, argv[at]));
    }
    return TC_OK;
}

void tc_flags_free(tc_arguments *arguments)
{
    TC_VEC_FREE(&arguments->operands);
    for (size_t slot = 0; slot < SLOTS; slot++) {
        TC_VEC_FREE(&arguments->values[slot]);
    }
}

/* ---- Help ---- */

static void print_row(const char *dashes, const char *name, const char *value, const char *help)
{
    int width = printf("  %s%s %s", dashes, name, value != NULL ? value : "");
    bool fits = width < HELP_COLUMN - 1;
    printf("%s%*s%s\n", fits ? "" : "\n", fits ? HELP_COLUMN - width : HELP_COLUMN, "", help);
}

static void print_flags(const tc_syntax *syntax)
{
    TC_EACH_FLAG (flag, syntax) {
        if (flag->name != NULL) {
            print_row("--", flag->name, flag->value, flag->help);
        } else {
            printf("\n%s:\n", flag->help);
        }
    }
}

void tc_flags_print_help(const tc_syntax *program, const tc_syntax *command)
{
    const tc_syntax *syntax = command != NULL ? command : program;
    for (const char *form = syntax->operands, *lead = "Usage:"; form != NULL; lead = "") {
        int len = (int)strcspn(form, "\n");
        printf("%6s %s%s%s%s%.*s [FLAG]...\n", lead, program->name, command != NULL ? " " : "",
               command != NULL ? command->name : "", len > 0 ? " " : "", len, form);
        form = form[len] != '\0' ? form + len + 1 : NULL;
    }
    printf("\n%s\n\n", syntax->details);
    TC_EACH_SUBCOMMAND (each, syntax) {
        print_row("", each->name, each->operands, each->help);
    }
    if (syntax->subcommands != NULL) {
        putchar('\n');
    }
    print_flags(syntax);
    if (command != NULL) {
        print_flags(program);
    }
    const char *const endings[] = {syntax->epilogue, syntax->exit_codes};
    for (size_t i = 0; i < TC_COUNT(endings); i++) {
        if (endings[i] != NULL) {
            printf("\n%s\n", endings[i]);
        }
    }
}

/* ---- Values ---- */

/* The word's place in a list, from 1; or 0. */
static unsigned place_in(const char *list, const char *separator, const char *word)
{
    for (unsigned place = 1;; place++) {
        tc_bytes item = tc_bytes_at(list, strcspn(list, separator));
        if (tc_text_is(item, word)) {
            return place;
        }
        if (list[item.len] == '\0') {
            return 0;
        }
        list += item.len + 1;
    }
}

bool tc_subcommand_takes(const tc_subcommand *subcommand, const tc_flag *flag)
{
    return subcommand->flags == NULL || place_in(subcommand->flags, " ", flag->name) > 0;
}

bool tc_flags_takes(const tc_arguments *arguments, const char *flag)
{
    return find_slot(arguments, tc_bytes_text(flag)) < SLOTS;
}

const tc_names *tc_flags_values(const tc_arguments *arguments, const char *flag)
{
    return &arguments->values[slot_of(arguments, flag)];
}

const char *tc_flags_text(const tc_arguments *arguments, const char *flag, const char *otherwise)
{
    const tc_names *values = tc_flags_values(arguments, flag);
    return values->count > 0 ? values->items[values->count - 1] : otherwise;
}

const char *tc_flags_value(const tc_arguments *arguments, const char *flag)
{
    return tc_flags_text(arguments, flag, NULL);
}

tc_status tc_flags_choice(const tc_arguments *arguments, const char *flag, unsigned *choice)
{
    const char *value = tc_flags_value(arguments, flag);
    const tc_flag *described = flag_at(arguments, slot_of(arguments, flag));
    *choice = value != NULL ? place_in(described->value, "|", value) : 0;
    return value == NULL || *choice > 0
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "--%s takes %s, not '%s'", flag, described->value, value);
}

tc_status tc_flags_count(const tc_arguments *arguments, const char *flag, uint64_t min,
                         uint64_t max, uint64_t *count)
{
    const char *text = tc_flags_value(arguments, flag);
    tc_value value;
    if (text == NULL) {
        return TC_OK;
    }
    if (!tc_number_parse(tc_bytes_text(text), '.', &value) || value.type != TC_TYPE_INT ||
        value.as.i < 0 || (uint64_t)value.as.i < min || (uint64_t)value.as.i > max) {
        return TC_FAIL(TC_ERR_INVALID,
                       "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%.80s'",
                       flag, min, max, text);
    }
    *count = (uint64_t)value.as.i;
    return TC_OK;
}

tc_status tc_flags_size(const tc_arguments *arguments, const char *flag, int64_t *bytes)
{
    const char *text = tc_flags_value(arguments, flag);
    char name[TC_TEXT_BYTES];
    snprintf(name, sizeof name, "--%s", flag);
    return text != NULL ? tc_size_parse(name, tc_bytes_text(text), bytes) : TC_OK;
}
