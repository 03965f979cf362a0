/* The same random operations on streams in tables and on streams alone, by two homes, with races
 * for new names and with a crash after each commit. Both must match a plain model, and each other.
 */
#include "tests/sdk/pad_watch.h"
#include "tests/sdk/table_model.h"

enum {
    STEPS = 70,
    ACTORS = 2
};

/* Some streams, by number. */
typedef struct {
    size_t count, numbers[NAMES];
    const char *names[NAMES];
} choice;

static struct {
    uint64_t random;
    bool in_tables;
    service server;
    person actors[ACTORS], reader;
    int64_t newest_slot;
    bool grants_later, drops_later; /* "s,k=1*", and "s,k=3*" */
    tc_buf transcript;

    /* The present step. */
    choice chosen;
    tc_range slots;
    size_t column, new_number;
    int32_t value;
    person *rival;
    _Atomic int commits_left; /* before the crash; negative for none */
    int races, crashes, in_table_checks;
} run;

static int64_t below(int64_t bound)
{
    return random_below(&run.random, bound);
}

static bool is_dropped(size_t number)
{
    return run.drops_later && number / 10 == 3 && !model_streams[number].exists;
}

/* A stretch of numbers, as a pattern would match. */
static void choose(size_t most, bool existing)
{
    size_t first = (size_t)below(NAMES), count = 1 + (size_t)below((int64_t)most);
    run.chosen.count = 0;
    for (size_t i = 0; i < count; i++) {
        size_t number = (first + i) % NAMES;
        if (existing ? model_streams[number].exists : !is_dropped(number)) {
            run.chosen.numbers[run.chosen.count] = number;
            run.chosen.names[run.chosen.count++] = model_name(number);
        }
    }
}

/* ---- Operations, each of which can be repeated ---- */

typedef tc_status operation(person *by, tc_stream **streams, size_t count);

static tc_status write_slots(person *by, tc_range slots)
{
    tc_stream *streams[NAMES];
    tc_writer *writer = NULL;
    TC_TRY(create_streams(by, run.chosen.names, run.chosen.count, run.in_tables, streams));
    tc_status status = tc_writer_new(by->client, &writer);
    /* As a live source writes, and now and then as an import does. */
    int64_t stride = run.value % 4 == 0 ? SLOTS : 1;
    for (int64_t slot = slots.from; slot < slots.to; slot += stride) {
        for (size_t i = 0; i < run.chosen.count; i++) {
            TC_THEN(status,
                    append_ramp(writer, streams[i],
                                (ramp){model_columns[run.column], slot_time(slot), STEP_NS,
                                       TC_MIN(stride, slots.to - slot),
                                       run.value + slot + (int64_t)run.chosen.numbers[i] * SLOTS}));
        }
        TC_THEN(status,
                run.value % 8 == 0 ? tc_writer_finish(writer, 0) : tc_writer_flush(writer, 0));
    }
    tc_writer_free(writer);
    tc_streams_close(streams, run.chosen.count);
    return status;
}

static tc_status write_points(person *by, tc_stream **streams, size_t count)
{
    (void)streams, (void)count;
    return write_slots(by, run.slots);
}

static tc_status delete_range(person *by, tc_stream **streams, size_t count)
{
    (void)by;
    return tc_stream_delete_range_many(streams, count, slot_time(run.slots.from),
                                       slot_time(run.slots.to), NULL, NULL);
}

static tc_status delete_streams(person *by, tc_stream **streams, size_t count)
{
    (void)by;
    return tc_stream_delete_many(streams, count, NULL, NULL);
}

static tc_status delete_column(person *by, tc_stream **streams, size_t count)
{
    (void)by;
    const char *name = model_columns[run.column];
    return count > 0 && tc_stream_has_column(streams[0], name)
               ? tc_stream_delete_column(streams[0], name)
               : TC_OK;
}

static tc_status rename_one(person *by, tc_stream **streams, size_t count)
{
    (void)by;
    return count > 0 ? tc_stream_rename(streams[0], model_name(run.new_number)) : TC_OK;
}

static tc_status stand_alone(person *by, tc_stream **streams, size_t count)
{
    (void)by;
    return count > 0 ? tc_stream_stand_alone(streams[0]) : TC_OK;
}

static tc_status upgrade(person *by, tc_stream **streams, size_t count)
{
    (void)by;
    return tc_stream_upgrade_many(streams, count, run.in_tables ? TC_UPGRADE_INTO_TABLES : 0, NULL,
                                  NULL);
}

static tc_status keep_for_a_century(person *by, tc_stream **streams, size_t count)
{
    TC_TRY(tc_stream_change_retention_many(
        streams, count, "100y", run.value % 2 == 0 ? "100y" : "forever", NULL, NULL, NULL));
    return tc_client_tidy(by->client);
}

static tc_status grant(person *by, tc_stream **streams, size_t count)
{
    (void)by;
    tc_grant *all = new_grant(TC_GRANT_RANGE, ALL_TIME, NULL);
    tc_status status =
        tc_stream_grant_many(streams, count, tc_identity_id(run.reader.identity), all, NULL, NULL);
    tc_grant_free(all);
    return status;
}

static tc_status unless_without_grant(void *context, tc_stream *stream, tc_status outcome)
{
    (void)context, (void)stream;
    return outcome == TC_ERR_INVALID && tc_last_cause() == TC_CAUSE_NO_GRANT ? TC_OK : outcome;
}

static tc_status revoke_reader(person *by, tc_stream **streams, size_t count)
{
    (void)by;
    return tc_stream_revoke_many(streams, count, tc_identity_id(run.reader.identity),
                                 unless_without_grant, NULL);
}

static tc_status change_rules(person *by, tc_stream **streams, size_t count)
{
    (void)streams, (void)count;
    tc_rules *rules;
    TC_TRY(tc_rules_open(by->client, &rules));
    tc_status status = TC_OK;
    for (size_t i = 0; i < tc_rules_count(rules); i++) {
        TC_THEN(status, tc_rules_remove(rules, i));
    }
    tc_rules_close(rules);
    tc_grant *all = new_grant(TC_GRANT_RANGE, ALL_TIME, NULL);
    if (run.grants_later) {
        TC_THEN(status, tc_client_add_grant_rule(by->client, "s,k=1*",
                                                 tc_identity_id(run.reader.identity), all));
    }
    if (run.drops_later) {
        TC_THEN(status, tc_client_add_drop_rule(by->client, "s,k=3*"));
    }
    tc_grant_free(all);
    return status;
}

/* ---- Faults ---- */

static tc_status before_commit(faulty *self)
{
    (void)self;
    if (run.commits_left == 0) {
        return TC_FAIL(TC_ERR_IO, "the process has crashed");
    }
    run.commits_left -= run.commits_left > 0;
    return TC_OK;
}

/* The rival meets the same new names, after some of the first writer's commits. */
static tc_status race_before_commit(faulty *self)
{
    person *rival = run.rival;
    if (rival != NULL && run.commits_left-- == 0) {
        run.rival = NULL;
        run.races++;
        TC_TRY(write_slots(rival, (tc_range){run.slots.to, run.slots.to + 1}));
    }
    (void)self;
    return TC_OK;
}

static void restart(person *who)
{
    person before = *who;
    person_twin(&run.server, &before, who);
    person_free(&before);
    who->client->mover_silence_ms = 1;
}

static tc_status try_once(operation *act, person *by)
{
    tc_stream *streams[NAMES];
    size_t count = 0;
    TC_TRY(tc_stream_open_many(by->client, run.chosen.names, run.chosen.count, streams));
    for (size_t i = 0; i < run.chosen.count; i++) {
        streams[count] = streams[i];
        count += streams[i] != NULL;
    }
    tc_status status = act(by, streams, count);
    tc_streams_close(streams, count);
    return status;
}

static void check_one(const person *by, size_t number)
{
    if (model_streams[number].exists) {
        tc_stream *stream = open_stream(by, model_name(number));
        check_points(stream, &model_streams[number]);
        run.in_table_checks += tc_stream_is_in_table(stream);
        tc_stream_close(stream);
    }
}

/* In every other step the process dies after each commit, and either home starts over. What
 * `keeps_data` must be right at each of those moments. */
static void perform(operation *act, bool keeps_data)
{
    size_t actor = (size_t)below(ACTORS);
    bool crashes = below(2) == 0;
    uint64_t random = (uint64_t)below(INT64_MAX);
    for (int tries = 0;; tries++) {
        run.commits_left = crashes ? 1 + tries / 3 : -1;
        tc_status status = try_once(act, &run.actors[actor]);
        bool has_crashed = run.commits_left == 0;
        run.commits_left = -1;
        if (status == TC_OK) {
            return;
        }
        cr_assert(has_crashed, "status %d: %s", status, tc_last_error());
        run.crashes++;
        restart(&run.actors[actor]);
        actor = (size_t)random_below(&random, ACTORS);
        if (keeps_data) {
            check_one(&run.actors[actor],
                      run.chosen.numbers[random_below(&random, (int64_t)run.chosen.count)]);
        }
    }
}

/* ---- Steps ---- */

static void step_write(void)
{
    choose(below(3) == 0 ? 8 : NAMES, false);
    int64_t first =
        below(4) == 0 ? below(run.newest_slot + 1) : run.newest_slot + below(3) * below(12);
    run.slots = (tc_range){first, first + 1 + below(run.value % 4 == 0 ? 30 : 4)};
    if (run.slots.to >= SLOTS || run.chosen.count == 0) {
        return;
    }
    run.newest_slot = TC_MAX(run.newest_slot, run.slots.to);
    int64_t end = run.slots.to;
    if (below(3) == 0) {
        run.rival = &run.actors[1];
        run.commits_left = (int)below(3);
        run.server.faulty.before_commit = race_before_commit;
        OK(write_slots(&run.actors[0], run.slots));
        run.server.faulty.before_commit = before_commit;
        run.commits_left = -1;
        OK(run.rival != NULL ? write_slots(run.rival, (tc_range){end, end + 1}) : TC_OK);
        end++;
    } else {
        perform(write_points, false);
    }
    for (size_t i = 0; i < run.chosen.count; i++) {
        model_stream *stream = &model_streams[run.chosen.numbers[i]];
        int64_t number = stream - model_streams;
        stream->is_granted |= !stream->exists && run.grants_later && number / 10 == 1;
        stream->exists = stream->has_column[run.column] = true;
        for (int64_t slot = run.slots.from; slot < end; slot++) {
            stream->values[slot][run.column] = (int32_t)(run.value + slot + number * SLOTS);
        }
    }
}

static void step_delete(int64_t kind)
{
    choose(kind == 0 ? 1 : kind == 1 ? 6 : NAMES, true);
    run.slots.from = below(run.newest_slot + 1);
    run.slots.to = run.slots.from + 1 + below(40);
    run.slots = kind == 0 ? (tc_range){0, SLOTS} : tc_range_clip(run.slots, (tc_range){0, SLOTS});
    perform(kind == 0 ? delete_column : kind == 1 ? delete_streams : delete_range, false);
    for (size_t i = 0; i < run.chosen.count; i++) {
        model_stream *stream = &model_streams[run.chosen.numbers[i]];
        for (int64_t slot = run.slots.from; slot < run.slots.to; slot++) {
            stream->values[slot][run.column] = 0;
            stream->values[slot][1 - run.column] *= kind == 0;
        }
        stream->has_column[run.column] &= kind != 0;
        *stream = kind == 1 ? (model_stream){0} : *stream;
    }
}

static void step_rename(void)
{
    choose(1, true);
    run.new_number = (size_t)below(NAMES);
    for (size_t i = 0; i < NAMES && model_streams[run.new_number].exists; i++) {
        run.new_number = (run.new_number + 1) % NAMES;
    }
    if (run.chosen.count > 0 && !model_streams[run.new_number].exists &&
        !is_dropped(run.new_number)) {
        perform(rename_one, false);
        model_streams[run.new_number] = model_streams[run.chosen.numbers[0]];
        model_streams[run.chosen.numbers[0]] = (model_stream){0};
    }
}

static void step_amend(int64_t kind)
{
    static operation *const operations[] = {grant, revoke_reader, stand_alone, upgrade,
                                            keep_for_a_century};
    choose(NAMES, true);
    perform(operations[kind], run.chosen.count > 0);
    for (size_t i = 0; i < run.chosen.count; i++) {
        model_stream *stream = &model_streams[run.chosen.numbers[i]];
        stream->is_granted = kind == 0 || (kind != 1 && stream->is_granted);
    }
}

static void step_rules(void)
{
    run.grants_later = below(3) > 0;
    run.drops_later = below(2) == 0;
    perform(change_rules, false);
    if (is_dropped(NAMES - 1)) {
        EXPECT_STATUS(TC_ERR_DENIED,
                      create_streams(&run.actors[0], &(const char *){model_name(NAMES - 1)}, 1,
                                     run.in_tables, &(tc_stream *){NULL}));
    }
}

static void take_step(void)
{
    static const char *const lengths[] = {NULL, "1d", "5h"};
    int64_t kind = below(22);
    run.column = below(4) == 0;
    run.value = 1 + (int32_t)below(1000);
    if (kind < 5) {
        step_amend(kind);
    } else if (kind < 8) {
        step_delete(kind - 5);
    } else if (kind < 10) {
        step_rename();
    } else if (kind == 10) {
        step_rules();
    } else {
        step_write();
    }
    tc_range slots = {below(run.newest_slot + 1), 0};
    slots.to = below(3) == 0 ? slots.from : slots.from + below(100);
    bool is_reader = below(3) == 0;
    const person *by = &run.actors[below(ACTORS)];
    check_all(is_reader ? &run.reader : by, is_reader, slots, lengths[below(TC_COUNT(lengths))],
              &run.transcript);
    check_one(by, (size_t)below(NAMES));
}

static tc_buf run_model(uint64_t seed, bool in_tables)
{
    memset(&run, 0, sizeof run);
    memset(model_streams, 0, sizeof model_streams);
    run.random = seed;
    run.in_tables = in_tables;
    run.commits_left = -1;
    service_start(&run.server);
    person_new(&run.server, &run.actors[0]);
    person_elsewhere(&run.server, &run.actors[0], &run.actors[1]);
    person_new(&run.server, &run.reader);
    run.actors[0].client->mover_silence_ms = run.actors[1].client->mover_silence_ms = 1;
    run.server.faulty.before_commit = before_commit;
    for (int step = 0; step < STEPS; step++) {
        take_step();
    }
    for (size_t number = 0; number < NAMES; number++) {
        check_one(&run.actors[number % ACTORS], number);
    }
    cr_assert(run.races > 0 && run.crashes > 10);
    cr_assert_eq(run.in_table_checks > 10, in_tables);
    cr_assert_eq(pad_watch_reuses(), 0);
    person_free(&run.actors[0]);
    person_free(&run.actors[1]);
    person_free(&run.reader);
    service_stop(&run.server);
    return run.transcript;
}

static void compare_runs(uint64_t seed)
{
    const char *more = getenv("TIMECRYPT_TEST_SEED");
    seed += more != NULL ? 100 * strtoull(more, NULL, 10) : 0;
    tc_buf in_tables = run_model(seed, true), alone = run_model(seed, false);
    cr_assert(in_tables.len > 0 && tc_bytes_equal(tc_buf_view(&in_tables), tc_buf_view(&alone)),
              "the answers differ");
    tc_buf_free(&in_tables);
    tc_buf_free(&alone);
}

Test(table_model, streams_in_tables_give_the_answers_of_streams_alone)
{
    compare_runs(1);
}

Test(table_model, they_do_with_other_operations_too)
{
    compare_runs(2);
}
