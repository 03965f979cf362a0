/* Each role achieves all that the threat model's table says that it can, and no more. */
#include "base/file.h"
#include "tests/sdk/role_play.h"
#include "tests/support/check.h"

#include <stdio.h>

enum {
    BOTH_FORMATS = 0,
    SEEDS = 6
};

static const char *const reaches[] = {"nothing", "what it was granted", "anything"};

/* Writes the table's row from what the plays achieved, and looks for it. */
static void check_row(const char *holder, role played, unsigned format)
{
    achievements alone = {0}, helped = {0};
    const char *more = getenv("TIMECRYPT_TEST_SEEDS");
    uint64_t seeds = more != NULL ? strtoull(more, NULL, 10) : SEEDS;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        unsigned each = format != BOTH_FORMATS ? format : 1 + seed % 2;
        play_role(played, each, false, seed, &alone);
        play_role(played, each, true, seed, &helped);
    }
    tc_buf page = {0}, row = {0};
    tc_buf_printf(&row, "\n| %s | %s | %s | %s | %s | %s |\n", holder,
                  reaches[TC_MAX(alone.decrypts, helped.decrypts)],
                  alone.spoils != REACH_NOTHING ? "yes" : "no",
                  reaches[TC_MAX(alone.fools_owner, alone.fools_reader)],
                  reaches[helped.fools_owner], reaches[helped.fools_reader]);
    OK(tc_file_read("docs/scheme.md", 1 << 20, &page));
    cr_expect_not_null(strstr(tc_buf_text(&page), tc_buf_text(&row)), "the table lacks%s",
                       tc_buf_text(&row));
    tc_buf_free(&page);
    tc_buf_free(&row);
}

Test(roles, writer)
{
    check_row("writer", ROLE_WRITER, BOTH_FORMATS);
}

Test(roles, revoked_writer)
{
    check_row("revoked writer", ROLE_REVOKED_WRITER, 2);
}

Test(roles, revoked_writer_in_format_1)
{
    check_row("revoked writer, in format 1", ROLE_REVOKED_WRITER, 1);
}

Test(roles, relay)
{
    check_row("relay", ROLE_RELAY, 2);
}

Test(roles, relay_in_format_1)
{
    check_row("relay, in format 1", ROLE_RELAY, 1);
}

Test(roles, reader)
{
    check_row("reader", ROLE_READER, BOTH_FORMATS);
}

Test(roles, cohort_member)
{
    check_row("member of the owner's cohort", ROLE_COHORT_MEMBER, BOTH_FORMATS);
}

Test(roles, token_holder)
{
    check_row("holder of the owner's token", ROLE_TOKEN_HOLDER, BOTH_FORMATS);
}

Test(roles, timed_writer)
{
    check_row("writer from a time", ROLE_TIMED_WRITER, BOTH_FORMATS);
}

Test(roles, removed_member)
{
    check_row("removed member of a group", ROLE_REMOVED_MEMBER, BOTH_FORMATS);
}

Test(roles, thief)
{
    check_row("thief, after a rotation", ROLE_THIEF, BOTH_FORMATS);
}
