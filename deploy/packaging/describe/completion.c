#include "deploy/packaging/describe/describe.h"

#include <ctype.h>
#include <stdio.h>

enum {
    PATH_BYTES = 128
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static void print_takes(const tc_syntax *syntax, const char *placeholder)
{
    placeholder += *placeholder == '[';
    if (starts_with(placeholder, "FILE") || starts_with(placeholder, "IMAGE")) {
        fputs("file", stdout);
    } else if (starts_with(placeholder, "DIR")) {
        fputs("directory", stdout);
    } else if (starts_with(placeholder, "ZONE")) {
        fputs("zone", stdout);
    } else if (syntax->list_items != NULL &&
               (starts_with(placeholder, "LIST") || starts_with(placeholder, "KIND"))) {
        printf("some %s", syntax->list_items);
    } else if (!isupper((unsigned char)*placeholder) && strchr(placeholder, '|') != NULL) {
        for (fputs("one ", stdout); *placeholder != '\0'; placeholder++) {
            putchar(*placeholder == '|' ? ' ' : *placeholder);
        }
    } else {
        fputs("text", stdout);
    }
}

/* The table goes between single quotes, in which the shells differ about quotes and backslashes. */
static void end_row(const char *help)
{
    for (putchar('|'); *help != '\0'; help++) {
        if (*help == '\'') {
            fputs("’", stdout);
        } else if (*help != '\\') {
            putchar(*help);
        }
    }
    putchar('\n');
}

static void print_flag(const char *path, const tc_syntax *syntax, const tc_flag *flag)
{
    printf("%s|--%s|", path, flag->name);
    if (flag->value != NULL) {
        print_takes(syntax, flag->value);
    }
    end_row(flag->help);
}

static void print_operands(const char *path, const tc_syntax *syntax, const char *operands)
{
    for (unsigned number = 1; *operands != '\0'; number++) {
        printf("%s|%u|", path, number);
        print_takes(syntax, operands);
        end_row("");
        operands += strcspn(operands, " ");
        operands += *operands == ' ';
    }
}

static void print_command(const char *path, const char *name, const char *help,
                          char below[PATH_BYTES])
{
    printf("%s|%s|", path, name);
    end_row(help);
    snprintf(below, PATH_BYTES, "%.60s %.60s", path, name);
}

static void print_syntax(const char *path, const tc_syntax *syntax)
{
    bool shares_flags = true;
    TC_EACH_SUBCOMMAND (each, syntax) {
        char below[PATH_BYTES];
        print_command(path, each->name, each->help, below);
        print_operands(below, syntax, each->operands);
        shares_flags = each->flags == NULL;
        TC_EACH_FLAG (flag, syntax) {
            if (!shares_flags && tc_subcommand_takes(each, flag)) {
                print_flag(below, syntax, flag);
            }
        }
    }
    TC_EACH_FLAG (flag, syntax) {
        if (shares_flags && flag->name != NULL) {
            print_flag(path, syntax, flag);
        }
    }
}

void tc_describe_completion(const tc_program *program)
{
    print_syntax(program->syntax->name, program->syntax);
    for (const tc_command *const *each = program->commands; *each != NULL; each++) {
        const tc_syntax *syntax = &(*each)->syntax;
        char path[PATH_BYTES];
        print_command(program->syntax->name, syntax->name, syntax->summary, path);
        if (syntax->subcommands == NULL) {
            print_operands(path, syntax, syntax->operands);
        }
        print_syntax(path, syntax);
    }
}
