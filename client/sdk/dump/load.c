/* load: stores a dump. It opens every part, then checks each set against the streams that exist,
 * and only then writes, a set at a time. */
#include "base/clock.h"
#include "base/zone.h"
#include "client/sdk/dump/load_data.h"
#include "client/sdk/dump/load_progress.h"
#include "client/sdk/dump/load_terms.h"
#include "client/sdk/session/key_logs.h"
#include "timecrypt/rules.h"

typedef struct {
    uint64_t at, end_at; /* of its description, and of the part that ends it */
} set_place;

typedef struct {
    tc_transfer *transfer;
    tc_dump_file file;
    TC_VEC(uint64_t) key_logs;
    TC_VEC(set_place) sets;
    uint64_t end_at;
    tc_load_progress progress;
    tc_load_tally tally;
    tc_rules *rules; /* that the server has */

    /* The set under way. */
    tc_dump_set set;
    tc_stream *streams[TC_MAX_RESIDENTS];
    tc_load_data data;
} loading;

static tc_status read_part(loading *l, uint64_t at, tc_cursor *in)
{
    l->file.at = at;
    return tc_dump_file_read(&l->file, &(tc_dump_kind){0}, in);
}

static void end_set(loading *l)
{
    tc_load_data_free(&l->data);
    tc_streams_close(l->streams, l->set.names.count);
    tc_dump_set_free(&l->set);
}

static tc_status begin_set(loading *l, tc_cursor *in)
{
    end_set(l);
    TC_TRY(tc_dump_set_decode(in, &l->set));
    return tc_dump_file_check(&l->file, in);
}

/* ---- The first pass ---- */

static tc_status survey(loading *l)
{
    for (bool is_in_set = false;;) {
        uint64_t at = l->file.at;
        tc_dump_kind kind;
        tc_cursor in;
        TC_TRY(tc_dump_file_read(&l->file, &kind, &in));
        tc_cursor_require(&in, is_in_set == (kind >= TC_DUMP_POINTS && kind <= TC_DUMP_SET_END) &&
                                   (kind != TC_DUMP_END || l->file.at == l->file.size));
        TC_TRY(in.failed ? tc_dump_file_check(&l->file, &in) : TC_OK);
        if (kind == TC_DUMP_END) {
            l->end_at = at;
            return TC_OK;
        }
        if (kind == TC_DUMP_SET) {
            TC_TRY(begin_set(l, &in));
            TC_TRY(TC_PUSH(&l->sets, (set_place){.at = at}));
            l->transfer->streams += l->set.names.count;
        } else if (kind == TC_DUMP_SET_END && l->sets.count > 0) {
            l->sets.items[l->sets.count - 1].end_at = at;
            l->transfer->points += tc_cursor_varint(&in, UINT64_MAX);
        }
        TC_TRY(kind == TC_DUMP_KEY_LOG ? TC_PUSH(&l->key_logs, at) : TC_OK);
        is_in_set = kind >= TC_DUMP_SET && kind < TC_DUMP_SET_END;
    }
}

/* ---- The second ---- */

/* A stream that has decayed loses its points up to a border of the new window, so that may not be
 * much, nor reach the present. And only windows of a minute or less come with a view of hours. */
static tc_period window_for(const loading *l)
{
    const int64_t day_ns = TC_S_PER_DAY * TC_NS_PER_S;
    tc_period asked = l->transfer->window;
    bool fits = !tc_dump_set_has_decayed(&l->set) ||
                (l->set.has_hour_view == (tc_period_nominal_ns(asked) <= 60 * TC_NS_PER_S) &&
                 tc_period_nominal_ns(asked) <= day_ns &&
                 l->set.decay.points_ns < tc_clock_now_ns() - 2 * tc_period_nominal_ns(asked));
    return asked.count > 0 && fits ? asked : l->set.options.window;
}

static tc_status check_existing(const loading *l, tc_stream *stream, bool is_begun)
{
    char window[TC_TEXT_BYTES];
    const char *zone = tc_zone_name(l->set.options.zone);
    int64_t points_ns, windows_ns, from_ns, to_ns;
    tc_period_format(window_for(l), window);
    if (strcmp(tc_stream_window(stream), window) != 0 ||
        strcmp(tc_zone_name(tc_stream_zone(stream)), zone) != 0) {
        return TC_FAIL(TC_ERR_INVALID,
                       "%s exists with windows of %s in %s, and would need %s in %s; rename or "
                       "delete it first",
                       tc_stream_name(stream), tc_stream_window(stream),
                       tc_zone_name(tc_stream_zone(stream)), window, zone);
    }
    TC_EACH (column, &l->set.columns) {
        const char *unit = l->streams[column->stream] == stream && column->unit[0] != '\0'
                               ? tc_stream_column_unit(stream, column->name)
                               : "";
        if (unit[0] != '\0' && strcmp(unit, column->unit) != 0) {
            return TC_FAIL(TC_ERR_INVALID,
                           "%s exists with column '%s' in %s, and the dump has it in %s; rename or "
                           "delete it first",
                           tc_stream_name(stream), column->name, unit, column->unit);
        }
    }
    tc_stream_decayed(stream, &points_ns, &windows_ns);
    if (!tc_dump_set_has_decayed(&l->set) || is_begun) {
        return TC_OK;
    }
    TC_TRY(tc_stream_extent(stream, &from_ns, &to_ns));
    if (points_ns >= l->set.decay.points_ns) {
        return from_ns < to_ns && from_ns < l->set.decay.points_ns
                   ? TC_OK
                   : TC_FAIL(TC_ERR_INVALID,
                             "%s exists and has decayed, so it cannot take the dump's history; "
                             "rename or delete it first",
                             tc_stream_name(stream));
    }
    return from_ns == to_ns ||
                   (from_ns > l->set.decay.points_ns &&
                    tc_elapsed_ns(l->set.decay.points_ns, from_ns) >
                        25 * 3600 * TC_NS_PER_S + (uint64_t)tc_period_nominal_ns(window_for(l)))
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID,
                         "%s exists with points from a time that has decayed in the dump, which "
                         "would replace them; rename or delete it first",
                         tc_stream_name(stream));
}

static tc_status check_set(loading *l, const set_place *place)
{
    tc_cursor in;
    TC_TRY(read_part(l, place->at, &in));
    TC_TRY(begin_set(l, &in));
    const tc_dump_set *set = &l->set;
    if (set->options.epoch.count > 0 &&
        tc_period_nominal_ns(set->options.epoch) < tc_period_nominal_ns(window_for(l))) {
        return TC_FAIL(TC_ERR_INVALID, "%s has epochs that are shorter than that window",
                       set->names.items[0]);
    }
    TC_TRY(
        tc_stream_open_many(l->transfer->client, set->names.items, set->names.count, l->streams));
    bool is_begun =
        tc_load_progress_find(&l->progress, place->at, l->streams, set->names.count) > 0;
    for (size_t i = 0; i < set->names.count; i++) {
        if (l->streams[i] == NULL && tc_rules_is_dropped(l->rules, set->names.items[i])) {
            return TC_FAIL_FOR(TC_CAUSE_DROPPED, TC_ERR_INVALID,
                               "%s is in the dump, and a rule of yours drops it",
                               set->names.items[i]);
        }
        TC_TRY(l->streams[i] != NULL ? check_existing(l, l->streams[i], is_begun) : TC_OK);
    }
    return TC_OK;
}

/* ---- The third ---- */

/* A table's streams decay together, so those that bring decayed time stand alone until they have
 * it. Any that stands alone gets its retention last, so that nothing decays while it is loaded. */
static tc_status create_streams(loading *l)
{
    const tc_dump_set *set = &l->set;
    tc_stream_options options = set->options;
    const tc_stream_options *each[TC_MAX_RESIDENTS];
    options.window = window_for(l);
    options.in_table &= !tc_dump_set_has_decayed(set);
    if (!options.in_table) {
        options.keep[0] = options.keep[1] = (tc_period){0};
    }
    if (l->transfer->window.count > 0 && !tc_period_equal(options.window, l->transfer->window)) {
        TC_TRANSFER_WARN(l->transfer,
                         "%s keeps its window, since with that one it would lose points or hourly "
                         "statistics that decay has left",
                         set->names.items[0]);
    } else if (tc_dump_set_has_decayed(set) &&
               !tc_period_equal(options.window, set->options.window)) {
        TC_TRANSFER_WARN(
            l->transfer,
            "%s has decayed, so with the new window it lacks the statistics of its old ones, and "
            "its oldest points up to a window's border; days and months are whole",
            set->names.items[0]);
    }
    if (tc_dump_set_has_decayed(set) && options.attestation != TC_ATTESTATION_NONE) {
        options.attestation = TC_ATTESTATION_NONE;
        TC_TRANSFER_WARN(
            l->transfer,
            "%s is no longer attested, since windows that have decayed cannot be signed anew",
            set->names.items[0]);
    }
    for (size_t i = 0; i < set->names.count; i++) {
        each[i] = &options;
    }
    TC_TRY(tc_streams_create_without_rules(l->transfer->client, set->names.items, each,
                                           set->names.count, l->streams));
    for (size_t i = 0; i < set->names.count && tc_dump_set_has_decayed(set); i++) {
        TC_TRY(tc_stream_stand_alone(l->streams[i]));
    }
    return TC_OK;
}

static tc_status note_progress(loading *l, const set_place *place, uint64_t reached, bool is_urgent)
{
    tc_transfer_advance(l->transfer, (double)reached / (double)l->file.size);
    return tc_load_progress_note(&l->progress, place->at, reached, l->streams, l->set.names.count,
                                 is_urgent);
}

static tc_status load_data(loading *l, const set_place *place, uint64_t from)
{
    l->data = (tc_load_data){&l->file, &l->set, .streams = l->streams};
    /* A later try has to know that these streams are the load's own. */
    TC_TRY(note_progress(l, place, from,
                         tc_dump_set_has_decayed(&l->set) || l->set.options.keep[0].count > 0 ||
                             l->set.grants.list.count > 1));
    TC_TRY(tc_load_data_start(&l->data));
    for (l->file.at = from; l->file.at < place->end_at;) {
        tc_dump_kind kind;
        tc_cursor in;
        TC_TRY(tc_dump_file_read(&l->file, &kind, &in));
        TC_TRY(kind == TC_DUMP_POINTS ? tc_load_data_points(&l->data, &in)
                                      : tc_load_data_records(&l->data, &in));
        TC_TRY(note_progress(l, place, l->file.at, false));
    }
    if (l->data.late_points > 0) {
        TC_TRANSFER_WARN(l->transfer, "%s: left out %llu points whose time has decayed here",
                         l->set.names.items[0], (unsigned long long)l->data.late_points);
    }
    return tc_load_data_finish(&l->data);
}

/* A stream that was there before keeps its retention. */
static tc_status load_terms(loading *l, const bool *existed, bool is_resumed)
{
    const tc_dump_set *set = &l->set;
    TC_TRY(tc_load_retention(l->transfer, set, l->streams, existed));
    TC_TRY(set->options.in_table && tc_dump_set_has_decayed(set)
               ? tc_stream_upgrade_many(l->streams, set->names.count, TC_UPGRADE_INTO_TABLES, NULL,
                                        NULL)
               : TC_OK);
    TC_TRY(tc_load_digests(l->transfer, set, l->streams));
    return tc_load_grants(l->transfer, set, l->streams, is_resumed, &l->tally);
}

static tc_status load_set(loading *l, const set_place *place)
{
    const tc_dump_set *set = &l->set;
    const uint64_t done = place->end_at + 2 - l->transfer->omits_grants;
    bool existed[TC_MAX_RESIDENTS] = {0}, keeps_history = false;
    tc_cursor in;
    TC_TRY(read_part(l, place->at, &in));
    TC_TRY(begin_set(l, &in));
    TC_TRY(
        tc_stream_open_many(l->transfer->client, set->names.items, set->names.count, l->streams));
    uint64_t reached = tc_load_progress_find(&l->progress, place->at, l->streams, set->names.count);
    if (reached >= done) {
        return TC_OK;
    }
    for (size_t i = 0; reached == 0 && i < set->names.count; i++) {
        existed[i] = l->streams[i] != NULL;
        keeps_history |= existed[i] && tc_dump_set_has_decayed(set) &&
                         tc_stream_writable_from(l->streams[i]) >= set->decay.points_ns;
    }
    if (keeps_history) {
        TC_TRANSFER_WARN(l->transfer,
                         "%s has decayed here too, and keeps its own statistics of that time in "
                         "place of the dump's",
                         set->names.items[0]);
    }
    if (reached == 0) {
        tc_streams_close(l->streams, set->names.count);
        TC_TRY(create_streams(l));
    }
    TC_TRY(load_data(l, place, TC_MAX(reached, l->file.at)));
    TC_TRY(load_terms(l, existed, reached > 0));
    return note_progress(l, place, done, false);
}

static tc_status run(loading *l, const char *path)
{
    tc_client *client = l->transfer->client;
    tc_cursor in;
    TC_TRY(tc_dump_file_open(client, path, false, &l->file));
    TC_TRY(survey(l));
    if (l->file.key_number < client->keys.key_number) {
        TC_TRANSFER_WARN(
            l->transfer,
            "%s is from before a rotation, so whoever has your earlier key could have made it; "
            "check the grants and rules that it brings",
            path);
    }
    TC_EACH (at, &l->key_logs) {
        TC_TRY(read_part(l, *at, &in));
        TC_TRY(tc_key_logs_adopt(client, in.rest));
    }
    TC_TRY(tc_load_progress_open(&l->file, &l->progress));
    TC_TRY(tc_rules_open(client, &l->rules));
    TC_EACH (place, &l->sets) {
        TC_TRY(check_set(l, place));
    }
    TC_EACH (place, &l->sets) {
        tc_status status = load_set(l, place);
        if (status != TC_OK) {
            return tc_load_progress_save(&l->progress) == TC_OK ? status : TC_ERR_IO;
        }
    }
    TC_TRY(read_part(l, l->end_at, &in));
    TC_TRY(tc_load_rules(l->transfer, in.rest, &l->tally));
    tc_load_progress_remove(&l->progress);
    return TC_OK;
}

tc_status tc_transfer_load(tc_transfer *transfer, const char *path)
{
    loading l = {.transfer = transfer};
    transfer->streams = transfer->points = 0;
    tc_status status = run(&l, path);
    end_set(&l);
    tc_load_tally_end(transfer, &l.tally);
    tc_rules_close(l.rules);
    tc_load_progress_free(&l.progress);
    TC_VEC_FREE(&l.key_logs);
    TC_VEC_FREE(&l.sets);
    tc_dump_file_close(&l.file);
    return status;
}
