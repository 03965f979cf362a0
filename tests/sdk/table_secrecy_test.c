/* What a reader of some streams of a table learns of their neighbours, from every ciphertext. */
#include "client/core/stream/resident.h"
#include "tests/sdk/eavesdropper.h"
#include "tests/sdk/fixture.h"

#include <stdio.h>

enum {
    EACH = 12 /* shared streams, and as many private ones */
};

static int names_seen;

static void observe(const tc_commit *commit)
{
    TC_EACH (page, &commit->pages) {
        TC_ASSERT(page->content.len == 0 ||
                  memmem(page->content.data, page->content.len, "private", 7) == NULL);
    }
    eavesdropper_observe(commit);
}

static bool has_private(const tc_state *state)
{
    bool has = false;
    for (uint32_t i = 0; i < 4 * EACH; i++) {
        has |= strstr(tc_state_resident(state, i).name, "private") != NULL;
    }
    for (size_t i = 0; i < tc_state_column_count(state); i++) {
        has |= strstr(tc_state_column_name(state, i), "private") != NULL;
    }
    return has;
}

static void expect_nothing_private(const tc_state *state)
{
    cr_assert(!has_private(state));
    names_seen += tc_state_is_table(state) && tc_state_resident(state, 0).name[0] != '\0';
}

static void write_all(tc_stream **streams, size_t count, int64_t day)
{
    tc_writer *writer;
    OK(tc_writer_new(owner.client, &writer));
    for (int64_t round = 0; round < 2; round++) {
        for (size_t i = 0; i < count; i++) {
            const char *column = strstr(tc_stream_name(streams[i]), "private") ? "private" : "v";
            OK(append_ramp(writer, streams[i],
                           (ramp){column, START + day * DAY + round * MINUTE, 1, 1, 7}));
        }
        OK(tc_writer_flush(writer, 0));
    }
    tc_writer_free(writer);
}

/* Shared and private names arrive in turn. */
static void create_some(const char *age, tc_stream **streams)
{
    char texts[2 * EACH][TC_TEXT_BYTES];
    const char *names[2 * EACH];
    for (size_t i = 0; i < TC_COUNT(names); i++) {
        snprintf(texts[i], sizeof texts[i], "%s.%s%zu", i % 2 == 0 ? "shared" : "private", age, i);
        names[i] = texts[i];
    }
    OK(create_streams(&owner, names, TC_COUNT(names), true, streams));
}

Test(table_secrecy, a_reader_learns_no_name_and_no_value_of_a_neighbour, .init = start_fixture,
     .fini = stop_fixture)
{
    person reader;
    person_new(&server, &reader);
    const char *id = tc_identity_id(reader.identity);
    eavesdropper_begin(&owner.client->keys, &reader.client->keys);
    server.faulty.observe = observe;
    tc_stream *streams[4 * EACH], *shared[EACH];
    tc_grant *grant = new_grant(TC_GRANT_RANGE, ALL_TIME, NULL);

    create_some("old", streams);
    write_all(streams, TC_COUNT(streams) / 2, 0);
    write_all(streams, TC_COUNT(streams) / 2, 40);
    for (size_t i = 0; i < EACH; i++) {
        shared[i] = streams[2 * i];
    }
    OK(tc_stream_grant(shared[0], id, grant));
    OK(tc_client_add_grant_rule(owner.client, "shared.*", id, grant));
    OK(tc_stream_grant_many(shared, EACH, id, grant, NULL, NULL));
    create_some("new", streams + TC_COUNT(streams) / 2);
    write_all(streams, TC_COUNT(streams), 80);
    cr_assert(tc_stream_is_in_table(shared[1]));
    /* One that is taken back has a private future. */
    OK(tc_stream_revoke(shared[1], id));
    OK(tc_stream_rename(shared[1], "private.now"));
    write_all(streams, TC_COUNT(streams), 120);
    server.faulty.observe = NULL;

    eavesdropper_each_opened(expect_nothing_private);
    int kept = 0, opened = 0;
    TC_EACH (item, eavesdropper_all()) {
        tc_aggregate aggregates[TC_GROUP_COLUMNS];
        bool unseals = eavesdropper_unseals(item, aggregates);
        cr_assert(!has_private(item->state) ||
                  (!unseals && (item->is_segment || !eavesdropper_decrypts(item))));
        kept += has_private(item->state);
        opened += unseals && tc_state_is_table(item->state);
    }
    cr_assert(names_seen > 0 && kept > 10 && opened > 2, "%d %d %d", names_seen, kept, opened);
    eavesdropper_end();
    tc_grant_free(grant);
    tc_streams_close(streams, TC_COUNT(streams));
    person_free(&reader);
}
