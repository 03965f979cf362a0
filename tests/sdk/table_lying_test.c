/* A server that lies about the catalog and about tables, item by item. */
#include "client/core/stream/cipher.h"
#include "client/sdk/session/catalog_cache.h"
#include "tests/support/service.h"

#include <stdio.h>

enum {
    STREAMS = 18
};

static service server;
static faulty *const liar = &server.faulty;
static person owner;
static char texts[STREAMS][TC_TEXT_BYTES];
static tc_stream_id table_id;

static void write_live(tc_stream **streams, size_t count, int64_t from_ns, int64_t rounds)
{
    tc_writer *writer;
    OK(tc_writer_new(owner.client, &writer));
    for (int64_t round = 0; round < rounds; round++) {
        for (size_t i = 0; i < count; i++) {
            OK(append_ramp(
                writer, streams[i],
                (ramp){"v", from_ns + round * 15 * TC_NS_PER_S, 1, 1, round + (int64_t)i}));
        }
        OK(tc_writer_flush(writer, 0));
    }
    tc_writer_free(writer);
}

/* A table with closed windows, a block and segments. Since the past that the server can replay, it
 * has got more names, one has been renamed and one has left, and there is a rule. */
static void set_up(void)
{
    const char *names[STREAMS];
    tc_stream *streams[STREAMS];
    service_start(&server);
    person_new(&server, &owner);
    for (size_t i = 0; i < STREAMS; i++) {
        snprintf(texts[i], sizeof texts[i], "s,k=%02zu", i);
        names[i] = texts[i];
    }
    OK(create_streams(&owner, names, STREAMS - 2, true, streams));
    write_live(streams, STREAMS - 2, START, 2);
    OK(liar->honest->open_session(liar->honest, &owner.client->keys.public_key, &liar->past));
    OK(create_streams(&owner, names + STREAMS - 2, 2, true, streams + STREAMS - 2));

    OK(tc_stream_rename(streams[1], "renamed"));
    OK(tc_stream_stand_alone(streams[2]));
    write_live(streams, STREAMS, START + 40 * DAY, 35);
    OK(tc_client_add_drop_rule(owner.client, "junk*"));
    liar->other_stream = streams[2]->id;
    cr_assert(tc_stream_is_in_table(streams[0]));
    tc_stream_copy_id(streams[0], table_id.bytes);
    tc_streams_close(streams, STREAMS);
}

static void tear_down(void)
{

    person_free(&owner);
    service_stop(&server);
}

TestSuite(table_lying, .init = set_up, .fini = tear_down);

typedef tc_status question(tc_client *client, tc_buf *answer);

static tc_status ask_list(tc_client *client, tc_buf *answer)
{
    tc_stream_list *list;
    TC_TRY(tc_stream_list_open(client, "*", &list));
    for (size_t i = 0; i < tc_stream_list_count(list); i++) {
        tc_buf_printf(answer, "%s ", tc_stream_name(tc_stream_list_get(list, i)));
    }
    tc_stream_list_close(list);
    return TC_OK;
}

static tc_status ask_sum(tc_client *client, const char *name, tc_buf *answer)
{
    tc_stream *stream;
    double sum = 0;
    TC_TRY(tc_stream_open(client, name, &stream));
    tc_status status = ask_stat(stream, "v", TC_STAT_SUM, ALL_TIME, &sum);
    tc_buf_printf(answer, "%g", sum);
    tc_stream_close(stream);
    return status;
}

static tc_status ask_renamed(tc_client *client, tc_buf *answer)
{
    return ask_sum(client, "renamed", answer);
}

static tc_status ask_newest(tc_client *client, tc_buf *answer)
{
    return ask_sum(client, texts[STREAMS - 1], answer);
}

static tc_status ask_rules(tc_client *client, tc_buf *answer)
{
    tc_rules *rules;
    TC_TRY(tc_rules_open(client, &rules));
    tc_buf_printf(answer, "%d", tc_rules_is_dropped(rules, "junk"));
    tc_rules_close(rules);
    return TC_OK;
}

static question *const questions[] = {ask_list, ask_renamed, ask_newest, ask_rules};

/* In a new process of the owner's home. Returns whether it was refused; else it must be right. */
static bool is_refused(question *ask, lie_kind lie, int64_t item, size_t field, tc_buf *truth)
{
    person twin;
    tc_buf answer = {0};
    person_twin(&server, &owner, &twin);
    liar->lie = lie;
    liar->item = item;
    liar->field = field;
    liar->items_seen = liar->lies_told = 0;
    tc_status status = ask(twin.client, lie == LIE_NONE ? truth : &answer);
    liar->lie = LIE_NONE;
    bool is_right = status == TC_OK &&
                    (lie == LIE_NONE || tc_bytes_equal(tc_buf_view(&answer), tc_buf_view(truth)));
    cr_assert(is_right || (status == TC_ERR_VERIFY && liar->lies_told > 0),
              "%s of item %d, field %zu: status %d, '%s': %s", lie_name(lie), (int)item, field,
              status, tc_buf_text(&answer), tc_last_error());
    tc_buf_free(&answer);
    person_free(&twin);
    return !is_right;
}

static int refuse_each(question *ask, lie_kind lie)
{
    tc_buf truth = {0};
    int refused = is_refused(ask, LIE_NONE, 0, 0, &truth);
    for (int64_t item = 0, items = lie >= LIE_ROLL_BACK ? 1 : liar->items_seen; item < items;
         item++) {
        /* Only a head has more than one field that is always there. */
        for (size_t field = 0; field < (lie == LIE_FLIP ? LIE_FIELDS : 1); field++) {
            refused += is_refused(ask, lie, item, field, &truth);
        }
    }
    tc_buf_free(&truth);
    return refused;
}

Test(table_lying, no_lie_about_any_item_changes_an_answer)
{
    static const lie_kind lies[] = {LIE_FLIP,    LIE_BLANK,     LIE_DROP,   LIE_REPEAT,
                                    LIE_REORDER, LIE_END_EARLY, LIE_REPLAY, LIE_SWAP};
    for (size_t lie = 0; lie < TC_COUNT(lies); lie++) {
        int refused = 0;
        for (size_t i = 0; i < TC_COUNT(questions); i++) {
            refused += refuse_each(questions[i], lies[lie]);
        }
        cr_assert_gt(refused, 2, "%s", lie_name(lies[lie]));
    }
}

Test(table_lying, a_catalog_that_is_rolled_back_or_gone_is_refused)
{
    for (size_t i = 0; i < TC_COUNT(questions); i++) {
        cr_assert_eq(refuse_each(questions[i], LIE_ROLL_BACK), 1);
        cr_assert_eq(refuse_each(questions[i], LIE_VANISH), 1);
    }
}

/* By a home that has read nothing yet, and is shown the true catalog. */
static void expect_refused_elsewhere(lie_kind lie, tc_stream_id about, const char *name)
{
    person elsewhere;
    tc_stream_list *list;
    person_elsewhere(&server, &owner, &elsewhere);
    liar->lie = lie;
    liar->only_stream = about;
    EXPECT_STATUS(TC_ERR_VERIFY, tc_stream_open(elsewhere.client, name, &(tc_stream *){NULL}));
    EXPECT_STATUS(TC_ERR_VERIFY, tc_stream_list_open(elsewhere.client, "*", &list));
    liar->lie = LIE_NONE;
    person_free(&elsewhere);
}

static void remember_the_present(void)
{
    liar->past->close(liar->past);
    OK(liar->honest->open_session(liar->honest, &owner.client->keys.public_key, &liar->past));
}

Test(table_lying, a_stream_that_has_left_its_table_cannot_be_hidden_or_put_back)
{
    expect_refused_elsewhere(LIE_VANISH, liar->other_stream, texts[2]);
    remember_the_present();
    tc_stream *stream = open_stream(&owner, texts[3]);
    OK(tc_stream_stand_alone(stream));
    tc_stream_close(stream);
    expect_refused_elsewhere(LIE_ROLL_BACK, table_id, texts[3]);
}

Test(table_lying, the_newest_name_cannot_be_hidden)
{
    tc_stream *stream;
    remember_the_present();
    OK(create_streams(&owner, &(const char *){"newest"}, 1, true, &stream));
    tc_stream_close(stream);
    expect_refused_elsewhere(LIE_ROLL_BACK, table_id, "newest");
}

static void note_gone(void *report, const char *name, tc_recovery outcome, const char *text)
{
    if (outcome == TC_RECOVERY_GONE) {
        tc_buf_printf(report, "%s: %s", name, text);
    }
}

static void recover_and_expect(const char *name, const char *reported, tc_status listing,
                               const char *listed)
{
    person twin;
    tc_buf report = {0}, answer = {0};
    person_twin(&server, &owner, &twin);
    tc_status status = tc_client_recover(twin.client, name, note_gone, &report);
    cr_assert(status == TC_OK || status == listing, "%s", tc_last_error());
    cr_assert(reported != NULL ? strstr(tc_buf_text(&report), reported) != NULL : report.len == 0,
              "%s", tc_buf_text(&report));
    EXPECT_STATUS(listing, ask_list(twin.client, &answer));
    const char *text = listing == TC_OK ? tc_buf_text(&answer) : tc_last_error();
    cr_assert_not_null(strstr(text, listed), "%s", text);
    tc_buf_free(&report);
    tc_buf_free(&answer);
    person_free(&twin);
}

Test(table_lying, a_table_without_its_pages_is_listed_until_a_recovery_says_that_it_is_lost)
{
    recover_and_expect(NULL, NULL, TC_OK, "renamed");
    liar->lie = LIE_DROP;
    liar->item = LIE_ANY_ITEM;
    liar->item_kind = TC_ITEM_PAGE;
    liar->only_stream = table_id;
    recover_and_expect(texts[2], NULL, TC_ERR_VERIFY, "a table of your streams is broken");
    recover_and_expect(NULL, "more in its table: It is broken", TC_OK, texts[2]);
    liar->lie = LIE_NONE;
    recover_and_expect(NULL, NULL, TC_OK, "renamed");
}

static tc_status stop_lying(faulty *self)
{
    self->lie = LIE_NONE;
    return TC_OK;
}

Test(table_lying, a_catalog_without_its_page_is_made_afresh_and_keeps_its_rules)
{
    tc_stream *catalog;
    tc_buf truth[TC_COUNT(questions)] = {0}, report = {0};
    for (size_t i = 0; i < TC_COUNT(questions); i++) {
        OK(questions[i](owner.client, &truth[i]));
    }
    OK(tc_catalog_cache_catalog(owner.client, &catalog));
    liar->only_stream = catalog->id;
    tc_stream_close(catalog);
    liar->lie = LIE_DROP;
    liar->item = LIE_ANY_ITEM;
    liar->item_kind = TC_ITEM_PAGE;
    liar->before_commit = stop_lying;
    person twin;
    person_twin(&server, &owner, &twin);
    EXPECT_STATUS(TC_ERR_VERIFY, ask_list(twin.client, &report));
    OK(tc_client_recover(twin.client, NULL, NULL, NULL));
    person_free(&twin);
    cr_assert_eq(liar->lie, LIE_NONE);
    for (size_t i = 0; i < TC_COUNT(questions); i++) {
        person_twin(&server, &owner, &twin);
        report.len = 0;
        OK(questions[i](twin.client, &report));
        cr_assert_str_eq(tc_buf_text(&report), tc_buf_text(&truth[i]));
        tc_buf_free(&truth[i]);
        person_free(&twin);
    }
    tc_buf_free(&report);
}

Test(table_lying, the_server_sees_no_time_within_a_window)
{
    tc_stream *stream = open_stream(&owner, texts[0]);
    tc_state *state = tc_stream_state(stream);
    cr_assert(state->open.count == 1 && state->open.items[0].block_count > 0);
    tc_range times = tc_open_window_extent(&state->open.items[0]).times;
    cr_assert(times.from == START + 40 * DAY && times.to == times.from + HOUR);
    tc_state_release(state);
    tc_stream_close(stream);
}

/* A reader has the key that seals a piece, and not the secret of its MAC. */
Test(table_lying, a_readers_piece_passes_with_readers_and_not_with_the_owner)
{
    person reader;
    tc_stream_list *list;
    person_new(&server, &reader);
    tc_grant *grant = new_grant(TC_GRANT_RANGE, ALL_TIME, NULL);
    tc_stream *streams[STREAMS - 3];
    for (size_t i = 0; i < TC_COUNT(streams); i++) {
        streams[i] = open_stream(&owner, texts[i + 3]);
    }
    OK(tc_stream_grant_many(streams, TC_COUNT(streams), tc_identity_id(reader.identity), grant,
                            NULL, NULL));
    OK(tc_stream_list_open(reader.client, NULL, &list));
    tc_state *states[] = {tc_stream_state(streams[0]),
                          tc_stream_state(tc_stream_list_get(list, 0))};
    tc_cipher owners = {.state = states[0]}, readers = {.state = states[1]};
    int64_t time_ns = START, window = tc_grid_cell(tc_state_grid(states[0], TC_BASE_SERIES), START);
    tc_points point = {&time_ns, &(int64_t){7}, &(uint8_t){TC_TYPE_INT}, .count = 1};
    tc_window_block block = {1, .extent = {1, {START, START + HOUR}}};
    tc_columnar read = {0};
    tc_bytes piece;
    tc_buf forged = {0};
    OK(tc_cipher_seal_piece(&owners, &(tc_columnar){&point, 1}, window, &block, 0, &piece));
    tc_buf_put(&forged, piece);
    OK(tc_cipher_open_piece(&owners, window, &block, 0, tc_buf_view(&forged), &read));
    memset(forged.data + forged.len - sizeof(tc_block), 0, sizeof(tc_block));
    OK(tc_cipher_open_piece(&readers, window, &block, 0, tc_buf_view(&forged), &read));
    EXPECT_STATUS(TC_ERR_VERIFY,
                  tc_cipher_open_piece(&owners, window, &block, 0, tc_buf_view(&forged), &read));
    tc_buf_free(&forged);
    tc_columnar_free(&read);
    tc_cipher_free(&owners);
    tc_cipher_free(&readers);
    tc_state_release(states[0]);
    tc_state_release(states[1]);
    tc_stream_list_close(list);
    tc_streams_close(streams, TC_COUNT(streams));
    tc_grant_free(grant);
    person_free(&reader);
}
