/* flags: the command lines of all the programs, read with getopt_long.
 *
 * A tc_syntax describes one program or command. Its --help, its man page and the shells' completion
 * are all made from that. */
#ifndef TC_BASE_FLAGS_H
#define TC_BASE_FLAGS_H

#include "base/bytes.h"
#include "base/vec.h"

enum {
    TC_MAX_FLAGS = 40
};

/* One with help and no name is a heading. */
typedef struct {
    const char *name;
    const char *value; /* its placeholder, or its choices as "csv|line"; NULL for a switch */
    const char *help;
} tc_flag;

/* A first operand that chooses what to do. */
typedef struct {
    const char *name, *operands, *help;
    const char *flags; /* the names of those that it takes, between spaces; NULL for all */
} tc_subcommand;

typedef struct {
    const char *name;
    const char *operands;             /* a line for each form */
    const char *summary;              /* of a command, in its program's list */
    const char *details, *epilogue;   /* before and after the flags; indented lines are examples */
    const char *exit_codes;           /* a man page has a section for these instead */
    const char *list_items;           /* what its flag with a list takes, between spaces */
    const tc_subcommand *subcommands; /* NULL, or ended by a zeroed one */
    tc_flag flags[TC_MAX_FLAGS];      /* ended by a zeroed one */
} tc_syntax;

#define TC_EACH_FLAG(flag, syntax)                                                                 \
    for (const tc_flag *flag = (syntax)->flags; (flag)->help != NULL; (flag)++)
#define TC_EACH_SUBCOMMAND(each, syntax)                                                           \
    for (const tc_subcommand *each = (syntax)->subcommands;                                        \
         (each) != NULL && (each)->name != NULL; (each)++)

typedef TC_VEC(const char *) tc_names;

/* It borrows the syntaxes and the words. */
typedef struct {
    const tc_syntax *program, *command;
    tc_names operands, values[2 * TC_MAX_FLAGS];
} tc_arguments;

/* Reads the words after argv[0], among which flags may come anywhere: the program's, and the
 * command's unless that is NULL. -h is --help. An abbreviation is refused, since it would stop
 * working once a later release adds a flag like it. Free the arguments whatever this returns. */
TC_MUST_CHECK tc_status tc_flags_parse(const tc_syntax *program, const tc_syntax *command, int argc,
                                       char **argv, tc_arguments *arguments);
void tc_flags_free(tc_arguments *arguments);

/* Adds to the thread's message where the help is, and returns TC_ERR_INVALID. */
tc_status tc_flags_usage_error(const tc_arguments *arguments);

void tc_flags_print_help(const tc_syntax *program, const tc_syntax *command);

bool tc_subcommand_takes(const tc_subcommand *subcommand, const tc_flag *flag);

/* Every value of a flag; and its last, or NULL. A switch's value is empty. */
const tc_names *tc_flags_values(const tc_arguments *arguments, const char *flag);
const char *tc_flags_value(const tc_arguments *arguments, const char *flag);

/* The same with a default. */
const char *tc_flags_text(const tc_arguments *arguments, const char *flag, const char *otherwise);

/* For a flag with choices: the choice from 1, or 0 if it is absent. */
TC_MUST_CHECK tc_status tc_flags_choice(const tc_arguments *arguments, const char *flag,
                                        unsigned *choice);

/* These leave the result alone if the flag is absent. Sizes are as in base/size.h. */
TC_MUST_CHECK tc_status tc_flags_count(const tc_arguments *arguments, const char *flag,
                                       uint64_t min, uint64_t max, uint64_t *count);
TC_MUST_CHECK tc_status tc_flags_size(const tc_arguments *arguments, const char *flag,
                                      int64_t *bytes);

/* Whether the command has such a flag at all. */
bool tc_flags_takes(const tc_arguments *arguments, const char *flag);

#endif
