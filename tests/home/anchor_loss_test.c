/* That the logs of anchors notice each loss, and take neither a crash nor release 0.1.0 for one. */
#include "base/checksum.h"
#include "client/sdk/home/anchor_store.h"
#include "tests/home/homes.h"

enum {
    SEEN_ENTRY_BYTES = 112,
    SEEN2_ENTRY_BYTES = 472,
    STREAMS = 3
};

static char home[SCRATCH_PATH_BYTES];
static tc_buf warnings, file;

static void set_up(void)
{
    scratch_directory(home);
}

static void tear_down(void)
{
    tc_buf_free(&warnings);
    tc_buf_free(&file);
}

TestSuite(anchor_loss, .init = set_up, .fini = tear_down);

static tc_anchor_store *open_store(const char *directory)
{
    tc_anchor_store *anchors;
    warnings.len = 0;
    OK(tc_anchor_store_open(directory, &anchors));
    tc_warnings_set_handler(tc_anchor_store_warnings(anchors), keep_warning, &warnings);
    return anchors;
}

static bool warns(const char *directory)
{
    tc_anchor_store_close(open_store(directory));
    return warnings.len > 0;
}

static void store(tc_anchor_store *anchors, unsigned format, uint8_t stream, uint64_t version)
{
    tc_definition definition = {.stream = {{stream}}, .config.format = format};
    tc_state state = {.version = version, .hash = {{(uint8_t)version}}, .definition = &definition};
    OK(tc_anchor_store_put(anchors, true, &state, &(tc_anchor){0}));
}

static uint64_t version_of(tc_anchor_store *anchors, uint8_t stream)
{
    return tc_anchor_store_get(anchors, &(tc_stream_id){{stream}}).version;
}

/* Each stream gets these versions. */
static void fill(tc_anchor_store *anchors, unsigned format, uint64_t first, uint64_t last)
{
    for (uint64_t version = first; version <= last; version++) {
        for (int stream = 0; stream < STREAMS; stream++) {
            store(anchors, format, (uint8_t)stream, version);
        }
    }
}

static void use_home(unsigned format)
{
    tc_anchor_store *anchors = open_store(home);
    fill(anchors, format, 1, 2);
    tc_anchor_store_close(anchors);
}

/* Gives the check's second record another boot. */
static void restart_machine(const char *directory, const char *check_name)
{
    tc_buf check = {0};
    read_file(directory, check_name, &check);
    cr_assert_eq(check.len, 48);
    check.data[32] ^= 1;
    tc_store_u64(check.data + 40, tc_checksum(tc_bytes_at(check.data + 24, 16)));
    write_file(directory, check_name, tc_buf_view(&check));
    tc_buf_free(&check);
}

static void cut(const char *directory, const char *name, size_t lost_bytes)
{
    read_file(directory, name, &file);
    file.len -= lost_bytes;
    write_file(directory, name, tc_buf_view(&file));
}

static void check_each_entry(const char *name, const char *check_name, size_t entry_bytes)
{
    for (size_t entries = 1; entries <= 2 * STREAMS + 1; entries++) {
        for (int kind = 0; kind < 3; kind++) {
            char copy[SCRATCH_PATH_BYTES];
            copy_files(home, copy);
            if (entries % 2 == 0) {
                restart_machine(copy, check_name);
            }
            if (kind < 2) {
                cut(copy, name, entries * entry_bytes - (size_t)kind * 40);
            } else {
                read_file(copy, name, &file);
                file.data[file.len - entries * entry_bytes + 40] ^= 4;
                write_file(copy, name, tc_buf_view(&file));
            }
            cr_assert(warns(copy), "%s, entry %zu from the end, kind %d", name, entries, kind);
        }
    }
}

Test(anchor_loss, a_cut_or_a_flip_at_any_entry_is_noticed_also_after_a_restart)
{
    use_home(1);
    cr_assert(!warns(home));
    check_each_entry("seen", "seen.check", SEEN_ENTRY_BYTES);
    check_each_entry("seen2", "seen2.check", SEEN2_ENTRY_BYTES);
}

Test(anchor_loss, the_warning_stands_until_the_loss_is_accepted)
{
    use_home(2);
    cut(home, "seen2", SEEN2_ENTRY_BYTES);
    cr_assert(warns(home) && warns(home));
    tc_anchor_store *running = open_store(home), *anchors = open_store(home);
    cr_assert(version_of(anchors, 1) == 2 && version_of(anchors, 2) == 1);
    OK(tc_anchor_store_accept_loss(anchors));
    OK(tc_anchor_store_refresh(running));
    cr_assert(!tc_anchor_store_has_loss(running) && !warns(home));
    tc_anchor_store_close(anchors);
    tc_anchor_store_close(running);
}

Test(anchor_loss, a_cut_is_noticed_although_the_writer_was_killed_before_it_synced)
{
    char killed[SCRATCH_PATH_BYTES];
    tc_anchor_store *anchors = open_store(home);
    fill(anchors, 2, 1, 2);
    copy_files(home, killed);
    cut(killed, "seen2", SEEN2_ENTRY_BYTES);
    tc_anchor_store_close(anchors);
    cr_assert(warns(killed));
}

Test(anchor_loss, what_a_crash_or_a_power_cut_tears_is_no_alarm)
{
    use_home(2);
    tc_anchor_store *anchors = open_store(home);
    fill(anchors, 2, 3, 3);
    for (int kind = 0; kind < 5; kind++) {
        char crashed[SCRATCH_PATH_BYTES];
        copy_files(home, crashed);
        read_file(crashed, "seen2", &file);
        size_t unsynced = file.len - (size_t)STREAMS * SEEN2_ENTRY_BYTES;
        if (kind == 0) {
            tc_buf_put(&file, tc_bytes_text("the process died within an append"));
        } else if (kind == 1) {
            file.len = unsynced;
        } else if (kind == 2) {
            file.len -= 100;
        } else {
            memset(file.data + unsynced + 100, 0, kind == 3 ? 10 : file.len - unsynced - 100);
        }
        write_file(crashed, "seen2", tc_buf_view(&file));
        if (kind > 0) {
            restart_machine(crashed, "seen2.check");
        }
        tc_anchor_store *after = open_store(crashed);
        cr_assert(warnings.len == 0 && version_of(after, 0) >= 2, "kind %d", kind);
        fill(after, 2, 4, 4);
        tc_anchor_store_close(after);
        cr_assert(!warns(crashed), "kind %d", kind);
        cut(crashed, "seen2", SEEN2_ENTRY_BYTES);
        cr_assert(warns(crashed), "kind %d", kind);
    }
    tc_anchor_store_close(anchors);
}

Test(anchor_loss, a_running_process_warns_and_writes_back_what_it_knows)
{
    for (int removes = 0; removes < 2; removes++) {
        scratch_directory(home);
        tc_anchor_store *anchors = open_store(home);
        fill(anchors, 2, 1, 2);
        removes ? remove_file(home, "seen2") : cut(home, "seen2", (size_t)4 * SEEN2_ENTRY_BYTES);
        store(anchors, 2, 0, 3);
        cr_assert_not_null(strstr(tc_buf_text(&warnings), "seen2 was found"));
        tc_anchor_store *other = open_store(home);
        cr_assert(warnings.len > 0 && version_of(other, 0) == 3 && version_of(other, 2) == 2);
        tc_anchor_store_close(other);
        tc_anchor_store_close(anchors);
    }
}

Test(anchor_loss, neither_replacing_the_file_nor_going_back_is_an_alarm_or_hides_a_cut)
{
    tc_anchor_store *anchors = open_store(home), *other = open_store(home);
    fill(anchors, 1, 1, 400);
    OK(tc_anchor_store_replace(other, &(tc_stream_id){{1}}, false, &(tc_anchor){0}));
    store(anchors, 1, 0, 401);
    char copy[SCRATCH_PATH_BYTES];
    copy_files(home, copy);
    cr_assert(warnings.len == 0 && !warns(home));
    tc_anchor_store_close(anchors);
    tc_anchor_store_close(other);
    cr_assert(warnings.len == 0 && !warns(home));
    cut(copy, "seen2", (size_t)2 * SEEN2_ENTRY_BYTES);
    cr_assert(warns(copy));
}

/* As release 0.1.0 writes one. */
static void put_old_entry(uint8_t stream, uint64_t version)
{
    uint8_t entry[SEEN_ENTRY_BYTES] = {stream};
    tc_store_u64(entry + sizeof(tc_stream_id), version);
    tc_store_u64(entry + sizeof entry - 8, tc_checksum(tc_bytes_at(entry, sizeof entry - 8)));
    tc_buf_put(&file, TC_BYTES_OF(entry));
}

Test(anchor_loss, release_0_1_0_may_append_forget_and_compact)
{
    use_home(1);
    read_file(home, "seen", &file);
    put_old_entry(0, 5);
    put_old_entry(1, 0);
    write_file(home, "seen", tc_buf_view(&file));
    cr_assert(!warns(home));

    file.len = SEEN_ENTRY_BYTES;
    put_old_entry(0, 6);
    put_old_entry(1, 0);
    put_old_entry(2, 2);
    remove_file(home, "seen");
    write_file(home, "seen", tc_buf_view(&file));
    cr_assert(!warns(home));
    cut(home, "seen", SEEN_ENTRY_BYTES);
    cr_assert(warns(home));
}

Test(anchor_loss, anchors_of_format_1_come_back_from_the_other_log)
{
    use_home(1);
    remove_file(home, "seen");
    remove_file(home, "seen.check");
    tc_anchor_store *anchors = open_store(home);
    cr_assert(warnings.len > 0 && version_of(anchors, 0) == 2 && version_of(anchors, 2) == 2);
    tc_anchor_store_close(anchors);
}
