#include "deploy/packaging/describe/describe.h"

#include <stdio.h>

/* One line of text. What is typed has to stay ASCII. */
static void print_escaped(const char *text)
{
    static const char special[] = "-'~^\\";
    static const char *const escapes[] = {"\\-", "\\(aq", "\\(ti", "\\(ha", "\\e"};
    fputs("\\&", stdout);
    for (; *text != '\0' && *text != '\n'; text++) {
        const char *found = strchr(special, *text);
        if (found != NULL) {
            fputs(escapes[found - special], stdout);
        } else {
            putchar(*text);
        }
    }
}

static const char *next_line(const char *line)
{
    const char *end = strchr(line, '\n');
    return end != NULL ? end + 1 : NULL;
}

static void print_text(const char *text)
{
    bool in_example = false, in_paragraph = false;
    for (const char *line = text; line != NULL; line = next_line(line)) {
        bool is_example = *line == ' ';
        if (is_example != in_example) {
            puts(is_example ? ".PP\n.RS 4\n.EX" : ".EE\n.RE");
        }
        in_example = is_example;
        if (*line != '\n' && !is_example && !in_paragraph) {
            puts(".PP");
        }
        in_paragraph = *line != '\n' && !is_example;
        if (*line != '\n') {
            print_escaped(line + strspn(line, " "));
            putchar('\n');
        }
    }
    if (in_example) {
        puts(".EE\n.RE");
    }
}

static void print_row(const char *dashes, const char *name, const char *value, const char *help)
{
    printf(".TP\n\\fB%s", dashes);
    print_escaped(name);
    fputs("\\fR \\fI", stdout);
    print_escaped(value != NULL ? value : "");
    puts("\\fR");
    print_escaped(help);
    putchar('\n');
}

static void print_flags(const tc_syntax *syntax)
{
    TC_EACH_FLAG (flag, syntax) {
        if (flag->name != NULL) {
            print_row("\\-\\-", flag->name, flag->value, flag->help);
        } else {
            printf(".SS %s\n", flag->help);
        }
    }
}

static void print_subcommands(const tc_syntax *syntax)
{
    TC_EACH_SUBCOMMAND (each, syntax) {
        print_row("", each->name, each->operands, each->help);
    }
}

static void print_synopsis(const tc_syntax *program, const tc_syntax *syntax)
{
    for (const char *form = syntax->operands; form != NULL; form = next_line(form)) {
        fputs(".SY \"", stdout);
        print_escaped(program->name);
        printf("%s%s\"\n", syntax != program ? " " : "", syntax != program ? syntax->name : "");
        print_escaped(form);
        puts(*form != '\0' ? " [FLAG]...\n.YS" : "[FLAG]...\n.YS");
    }
}

/* Commands with a section each are first listed, closely. */
static void print_commands(const tc_program *program)
{
    print_subcommands(program->syntax);
    puts(".PD 0");
    for (const tc_command *const *each = program->commands; *each != NULL; each++) {
        printf(".TP 13\n.B %s\n", (*each)->syntax.name);
        print_escaped((*each)->syntax.summary);
        putchar('\n');
    }
    puts(".PD");
    for (const tc_command *const *each = program->commands; *each != NULL; each++) {
        const tc_syntax *syntax = &(*each)->syntax;
        printf(".SS %s\n", syntax->name);
        print_synopsis(program->syntax, syntax);
        print_text(syntax->details);
        print_subcommands(syntax);
        print_flags(syntax);
    }
}

void tc_describe_section(const tc_program *program, const char *section)
{
    const tc_syntax *syntax = program->syntax;
    if (strcmp(section, "SYNOPSIS") == 0) {
        print_synopsis(syntax, syntax);
    } else if (strcmp(section, "DESCRIPTION") == 0) {
        print_text(syntax->details);
        print_text(syntax->epilogue);
    } else if (strcmp(section, "OPTIONS") == 0) {
        print_flags(syntax);
    } else {
        print_commands(program);
    }
}
