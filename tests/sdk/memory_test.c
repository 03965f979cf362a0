#include "client/sdk/home/memory.h"
#include "tests/support/check.h"

#include <stdio.h>

static tc_anchor anchor_at(uint64_t version)
{
    return (tc_anchor){.version = version, .manifest = {{(uint8_t)version}}};
}

Test(memory, is_shared_and_monotonic_through_compactions_and_torn_entries)
{
    char home[SCRATCH_PATH_BYTES], path[SCRATCH_PATH_BYTES + 8];
    scratch_directory(home);
    snprintf(path, sizeof path, "%s/seen", home);
    const tc_stream_id stream = {{1}};
    tc_memory *memories[2];
    tc_anchor known;
    OK(tc_memory_open(home, &memories[0]));
    OK(tc_memory_open(home, &memories[1]));
    for (uint64_t version = 1; version <= 3000; version++) {
        tc_anchor newer = anchor_at(version), older = anchor_at(version / 2 + 1);
        OK(tc_memory_store(memories[version % 2], &stream, true, &newer, &known));
        OK(tc_memory_store(memories[1 - version % 2], &stream, true, &older, &known));
        cr_assert_eq(tc_memory_recall(memories[1 - version % 2], &stream).version, version);
    }
    EXPECT_STATUS(TC_ERR_VERIFY, tc_memory_store(memories[0], &stream, true,
                                                 &(tc_anchor){.version = 3000}, &known));

    FILE *file = fopen(path, "a");
    cr_assert_not_null(file);
    fprintf(file, "%150s", "torn");
    cr_assert_lt(ftell(file), 1100 * 112);
    fclose(file);
    tc_anchor last = anchor_at(3001);
    OK(tc_memory_store(memories[0], &stream, true, &last, &known));
    OK(tc_memory_refresh(memories[1]));
    cr_assert_eq(tc_memory_recall(memories[1], &stream).version, 3001);
    tc_memory_close(memories[0]);
    tc_memory_close(memories[1]);
}
