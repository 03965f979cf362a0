/* A reader of a table, in league with the server, forges what its open window holds. */
#include "client/core/stream/cipher.h"
#include "tests/sdk/fixture.h"

#include <stdio.h>

enum {
    /* Enough writes for one block and some segments. */
    WRITES = TC_MAX_WINDOW_SEGMENTS + 3,
    TRUE_SUM = WRITES,
    ADDED = 1000
};

static person forger, other_reader;
static tc_stream *streams[2];

/* The window's last piece and its last segment, as they were committed. */
static tc_buf piece, segment;

static void observe(const tc_commit *commit)
{
    TC_EACH (each, &commit->pieces) {
        tc_buf *kept = each->block > 0 ? &piece : &segment;
        if (each->content.len > 0) {
            kept->len = 0;
            tc_buf_put(kept, each->content);
        }
    }
}

/* ---- The server's part: a session that gives one item in place of another ---- */

static tc_buf forgery;
static const tc_buf *replaced;

typedef struct {
    tc_sink interface, *next;
} replacing_sink;

static tc_status put_replaced(tc_sink *sink, const tc_item *item)
{
    tc_sink *next = ((replacing_sink *)sink)->next;
    tc_item sent = *item;
    if (item->kind == TC_ITEM_SEGMENT && tc_bytes_equal(item->bytes, tc_buf_view(replaced))) {
        sent.bytes = tc_buf_view(&forgery);
    }
    return next->put(next, &sent);
}

static tc_status read_replaced(tc_session *self, const tc_read *reads, size_t count, tc_sink *sink)
{
    (void)self;
    tc_backend *node = server.faulty.honest;
    tc_session *honest;
    TC_TRY(node->open_session(node, &owner.client->keys.public_key, &honest));
    tc_status status = honest->read(honest, reads, count,
                                    &(replacing_sink){{.put = put_replaced}, sink}.interface);
    honest->close(honest);
    return status;
}

static void close_nothing(tc_session *self)
{
    (void)self;
}

static void serve_forgery_for(const tc_buf *genuine)
{
    static tc_session replacing = {.read = read_replaced, .close = close_nothing};
    replaced = genuine;
    server.faulty.past = &replacing;
    server.faulty.item = LIE_ANY_ITEM;
    server.faulty.item_kind = TC_ITEM_SEGMENT;
    server.faulty.lie = LIE_REPLAY;
}

/* ---- The reader's part ---- */

static tc_stream *open_shared(const person *reader)
{
    char name[TC_TEXT_BYTES + TC_PUBLIC_ID_BYTES];
    snprintf(name, sizeof name, "%s/a", tc_identity_id(owner.identity));
    return open_stream(reader, name);
}

/* Opens it with the forger's keys, adds to the first value of "a", and seals it again. */
static void forge(const tc_buf *genuine)
{
    tc_stream *shared = open_shared(&forger);
    tc_state *state = tc_stream_state(shared);
    cr_assert(tc_state_is_table(state) && !state->definition->keyring.has_secrets);
    cr_assert(state->open.count == 1 && state->open.items[0].block_count == 1);
    int64_t window = state->open.items[0].window;
    const tc_window_block *block = &state->open.items[0].blocks[0];
    tc_cipher cipher = {.state = state};
    tc_columnar points = {0};
    tc_bytes sealed = tc_buf_view(genuine);
    OK(genuine == &piece ? tc_cipher_open_piece(&cipher, window, block, 0, sealed, &points)
                         : tc_cipher_open_segment(&cipher, window, sealed, &points));
    points.columns[tc_resident_find_column(state, 0, "v")].values[0] += ADDED;
    OK(genuine == &piece ? tc_cipher_seal_piece(&cipher, &points, window, block, 0, &sealed)
                         : tc_cipher_seal_segment(&cipher, &points, window, &sealed));
    forgery.len = 0;
    tc_buf_put(&forgery, sealed);
    tc_columnar_free(&points);
    tc_cipher_free(&cipher);
    tc_state_release(state);
    tc_stream_close(shared);
}

/* ---- Tests ---- */

static void set_up(void)
{
    start_fixture();
    person_new(&server, &forger);
    person_new(&server, &other_reader);
    OK(create_streams(&owner, (const char *const[]){"a", "b"}, 2, true, streams));
    tc_grant *grant = new_grant(TC_GRANT_RANGE, ALL_TIME, NULL);
    OK(tc_stream_grant_many(streams, 2, tc_identity_id(forger.identity), grant, NULL, NULL));
    OK(tc_stream_grant_many(streams, 2, tc_identity_id(other_reader.identity), grant, NULL, NULL));
    tc_grant_free(grant);
    server.faulty.observe = observe;
    for (int64_t i = 0; i < WRITES; i++) {
        OK(write_ramp(streams[0], (ramp){"v", START + i * 15 * TC_NS_PER_S, 1, 1, 1}, false));
    }
    server.faulty.observe = NULL;
}

static void tear_down(void)
{
    tc_streams_close(streams, 2);
    person_free(&forger);
    person_free(&other_reader);
    stop_fixture();
    tc_buf_free(&piece);
    tc_buf_free(&segment);
    tc_buf_free(&forgery);
}

TestSuite(table_forgery, .init = set_up, .fini = tear_down);

static tc_status scan_all(tc_stream *stream)
{
    tc_scan *scan;
    const tc_value *values;
    TC_TRY(tc_scan_open(stream, NULL, 0, TC_TIME_MIN, TC_TIME_MAX, &scan));
    tc_status status;
    while ((status = tc_scan_next(scan, &(int64_t){0}, &values)) == TC_OK && values != NULL) {
        cr_assert_eq(values[0].as.i, 1);
    }
    tc_scan_close(scan);
    return status;
}

/* The owner must neither show it, nor seal it again as its own by closing the window, rewriting it
 * or moving the stream. */
static void expect_owner_to_refuse(const char *why)
{
    EXPECT_STATUS(TC_ERR_VERIFY, ask_stat(streams[0], "v", TC_STAT_SUM, ALL_TIME, &(double){0}));
    cr_assert(strstr(tc_last_error(), why) != NULL, "%s", tc_last_error());
    EXPECT_STATUS(TC_ERR_VERIFY, scan_all(streams[0]));
    EXPECT_STATUS(TC_ERR_VERIFY, write_ramp(streams[1], (ramp){"v", START + DAY, 1, 1, 1}, true));
    EXPECT_STATUS(TC_ERR_VERIFY, tc_stream_delete_range(streams[0], START, START + 1));
    EXPECT_STATUS(TC_ERR_VERIFY, tc_stream_stand_alone(streams[0]));
    server.faulty.lie = LIE_NONE;
    cr_assert(tc_stream_is_in_table(streams[0]));
    cr_assert_eq(stat_of(streams[0], "v", TC_STAT_SUM, ALL_TIME), TRUE_SUM);
}

static void expect_piece_to_pass_with_readers_only(void)
{
    tc_stream *shared = open_shared(&other_reader);
    serve_forgery_for(&piece);
    cr_assert_eq(stat_of(shared, "v", TC_STAT_SUM, ALL_TIME), TRUE_SUM + ADDED);
    tc_stream_close(shared);
    expect_owner_to_refuse("piece");
}

Test(table_forgery, a_readers_piece_deceives_other_readers_and_not_the_owner)
{
    forge(&piece);
    expect_piece_to_pass_with_readers_only();
}

Test(table_forgery, the_genuine_mac_does_not_get_a_readers_piece_past_the_owner)
{
    forge(&piece);
    forgery.len -= sizeof(tc_block);
    tc_buf_put(&forgery, tc_bytes_at(piece.data + piece.len - sizeof(tc_block), sizeof(tc_block)));
    expect_piece_to_pass_with_readers_only();
}

Test(table_forgery, a_readers_segment_deceives_nobody)
{
    static const char by_the_chain[] = "is not what was written";
    tc_stream *shared = open_shared(&other_reader);
    forge(&segment);
    serve_forgery_for(&segment);
    EXPECT_STATUS(TC_ERR_VERIFY, ask_stat(shared, "v", TC_STAT_SUM, ALL_TIME, &(double){0}));
    cr_assert(strstr(tc_last_error(), by_the_chain) != NULL, "%s", tc_last_error());
    tc_stream_close(shared);
    expect_owner_to_refuse(by_the_chain);
}
