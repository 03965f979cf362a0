#include "client/sdk/home/anchor_store.h"
#include "tests/support/check.h"

#include <stdio.h>

static tc_definition definition = {.stream = {{1}}};

static tc_status store(tc_anchor_store *anchors, uint64_t version, uint8_t hash)
{
    tc_state state = {.version = version, .hash = {{hash}}, .definition = &definition};
    return tc_anchor_store_put(anchors, true, &state, &(tc_anchor){0});
}

static void check_log(unsigned format, const char *name, long entry_bytes)
{
    char home[SCRATCH_PATH_BYTES], path[SCRATCH_PATH_BYTES + 16];
    scratch_directory(home);
    snprintf(path, sizeof path, "%s/%s", home, name);
    definition.config.format = format;
    tc_anchor_store *memories[2];
    OK(tc_anchor_store_open(home, &memories[0]));
    OK(tc_anchor_store_open(home, &memories[1]));
    for (uint64_t version = 1; version <= 3000; version++) {
        uint64_t older = version / 2 + 1;
        OK(store(memories[version % 2], version, (uint8_t)version));
        OK(store(memories[1 - version % 2], older, (uint8_t)older));
        cr_assert_eq(tc_anchor_store_get(memories[1 - version % 2], &definition.stream).version,
                     version);
    }
    EXPECT_STATUS(TC_ERR_VERIFY, store(memories[0], 3000, 0));

    FILE *file = fopen(path, "a");
    cr_assert_not_null(file);
    fprintf(file, "%*s", (int)entry_bytes + 38, "torn");
    cr_assert_lt(ftell(file), 1100 * entry_bytes);
    fclose(file);
    OK(store(memories[0], 3001, 0));
    OK(tc_anchor_store_refresh(memories[1]));
    cr_assert_eq(tc_anchor_store_get(memories[1], &definition.stream).version, 3001);
    tc_anchor_store_close(memories[0]);
    tc_anchor_store_close(memories[1]);
}

Test(anchor_store, is_shared_and_monotonic_through_compactions_and_torn_entries)
{
    check_log(1, "seen", 112);
    check_log(2, "seen2", 472);
}
