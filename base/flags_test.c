#include "base/flags.h"

#include "tests/support/check.h"

static const tc_syntax program = {"tool", .flags = {{"help", NULL, ""}, {"home", "DIR", ""}}};
static const tc_syntax command = {"run", .flags = {{"format", "csv|line", ""}, {"from", "T", ""}}};

#define PARSE(arguments, ...) parse((const char *[]){"run", __VA_ARGS__, NULL}, arguments)

static tc_status parse(const char **words, tc_arguments *arguments)
{
    int count = 0;
    while (words[count] != NULL) {
        count++;
    }
    return tc_flags_parse(&program, &command, count, (char **)words, arguments);
}

Test(flags, may_come_anywhere_among_operands)
{
    tc_arguments arguments;
    unsigned choice;
    OK(PARSE(&arguments, "a", "--from", "-7d", "-", "--format=line", "--from=", "-h", "--",
             "--home"));
    cr_assert_eq(arguments.operands.count, 3);
    cr_expect_str_eq(arguments.operands.items[2], "--home");
    cr_expect_str_eq(tc_flags_values(&arguments, "from")->items[0], "-7d");
    cr_expect_str_eq(tc_flags_value(&arguments, "from"), "");
    cr_expect(tc_flags_value(&arguments, "help") != NULL &&
              tc_flags_value(&arguments, "home") == NULL);
    OK(tc_flags_choice(&arguments, "format", &choice));
    cr_expect_eq(choice, 2);
    tc_flags_free(&arguments);
}

Test(flags, a_mistake_is_named)
{
    static const char *const cases[][2] = {{"--form=csv", "--form is not a flag"},
                                           {"--f", "--f is not a flag"},
                                           {"-x", "-x is not a flag"},
                                           {"-hx", "-hx is not a flag"},
                                           {"--from", "--from needs a value"},
                                           {"--help=1", "--help takes no value"}};
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        tc_arguments arguments;
        EXPECT_STATUS(TC_ERR_INVALID, PARSE(&arguments, "a", cases[i][0]));
        cr_expect(strncmp(tc_last_error(), cases[i][1], strlen(cases[i][1])) == 0, "%s",
                  tc_last_error());
        cr_expect_not_null(strstr(tc_last_error(), "; see tool run --help"));
        tc_flags_free(&arguments);
    }
}
