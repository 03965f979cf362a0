/* describe: prints the parts of the man pages and of the completion that follow from each program's
 * syntax (base/flags.h). */
#ifndef TC_DEPLOY_PACKAGING_DESCRIBE_DESCRIBE_H
#define TC_DEPLOY_PACKAGING_DESCRIBE_DESCRIBE_H

#include "client/cli/command.h"

typedef struct {
    const tc_syntax *syntax;
    const tc_command *const *commands; /* up to a NULL; each has a syntax of its own */
} tc_program;

/* Prints roff for SYNOPSIS, DESCRIPTION, OPTIONS or COMMANDS. */
void tc_describe_section(const tc_program *program, const char *section);

/* Prints its rows of the table that every shell's completion walks:
 *
 *   PATH|WORD|TAKES|HELP
 *
 * PATH is the program and the commands so far. WORD is a command, a --flag or an operand's number.
 * A flag also belongs to the paths below its own. TAKES is empty for a command or a switch, or
 * else: text, file, directory, zone, "one A B..." or, for a list with commas, "some A B...". */
void tc_describe_completion(const tc_program *program);

#endif
