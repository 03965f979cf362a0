/* The vector of a dump opens to the page's parts. tests/python/dump_vectors_test.py loads it. */
#include "base/file.h"
#include "client/sdk/dump/dump_file.h"
#include "client/sdk/dump/dump_set.h"
#include "client/sdk/home/identity_file.h"
#include "tests/spec/page.h"
#include "tests/support/check.h"

#include <stdio.h>

TestSuite(dumps, .init = page_open, .fini = page_close);

static void check_description(tc_cursor *in)
{
    tc_dump_set set;
    expect_vector("description", in->rest);
    OK(tc_dump_set_decode(in, &set));
    cr_assert(tc_cursor_done(in) && set.names.count == 1 && set.columns.count == 1);
    cr_expect_str_eq(set.names.items[0], "a");
    cr_expect_str_eq(set.columns.items[0].name, "v");
    cr_expect_str_eq(set.columns.items[0].unit, "kWh");
    cr_expect_eq(set.options.window.count, 3600 * TC_NS_PER_S);
    cr_expect_eq(set.decay.points_ns, 86400 * TC_NS_PER_S);
    tc_dump_set_free(&set);
}

static void check_parts(tc_client *client, const char *path)
{
    static const tc_dump_kind kinds[] = {TC_DUMP_START,   TC_DUMP_SET,     TC_DUMP_POINTS,
                                         TC_DUMP_RECORDS, TC_DUMP_RECORDS, TC_DUMP_SET_END,
                                         TC_DUMP_END};
    tc_dump_file file;
    OK(tc_dump_file_open(client, path, false, &file));
    for (size_t i = 0; i < TC_COUNT(kinds); i++) {
        tc_dump_kind kind;
        tc_cursor in;
        OK(tc_dump_file_read(&file, &kind, &in));
        cr_assert_eq(kind, kinds[i]);
        if (kind == TC_DUMP_SET) {
            check_description(&in);
        }
    }
    cr_expect_eq(file.at, file.size);
    tc_dump_file_close(&file);
}

Test(dumps, every_vector_agrees_with_the_code)
{
    char home[SCRATCH_PATH_BYTES], path[SCRATCH_PATH_BYTES + 16];
    tc_identity_file file = {0};
    tc_identity *identity;
    tc_client *client;
    scratch_directory(home);
    snprintf(file.id, sizeof file.id, "%s", given_text("public_id"));
    GIVEN("seed", file.seed);
    snprintf(path, sizeof path, "%s/identity", home);
    OK(tc_identity_file_write(&file, path, false));
    OK(tc_identity_open(home, &identity));
    OK(tc_client_open(identity, "127.0.0.1:1", &client)); /* it makes no call */

    snprintf(path, sizeof path, "%s/dump", home);
    OK(tc_file_write(path, given("dump"), false));
    check_parts(client, path);
    expect_every_vector_used(TOPIC_DUMPS);
    tc_client_close(client);
    tc_identity_free(identity);
}
