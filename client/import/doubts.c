#include "client/import/doubts.h"

#include "base/clock.h"
#include "base/zone.h"

#include <inttypes.h>

enum {
    MOST_DOUBTED_COLUMNS = 5,
    MOST_NAMED = 20
};

tc_status tc_doubts_start(tc_doubts *doubts, const tc_load *load)
{
    *doubts = (tc_doubts){.load = load};
    return TC_NEW(doubts->columns, load->sink.columns.keys.count);
}

void tc_doubts_free(tc_doubts *doubts)
{
    free(doubts->columns);
    tc_buf_free(&doubts->notes);
}

/* ---- Values ---- */

static inline void watch_extremes(tc_column_watch *w, double value)
{
    if (value < w->lows[1] && value != w->lows[0]) {
        w->lows[1] = TC_MAX(value, w->lows[0]);
        w->lows[0] = TC_MIN(value, w->lows[0]);
    }
    if (value > w->highs[1] && value != w->highs[0]) {
        w->highs[1] = TC_MIN(value, w->highs[0]);
        w->highs[0] = TC_MAX(value, w->highs[0]);
    }
}

/* A counter falls only in a dip: a zero after which it goes on where it was. */
static inline void watch_counter(tc_column_watch *w, double value, uint32_t line)
{
    double level = fabs(w->before_last);
    if (w->last == 0 && level > 0 && fabs(value) >= level && fabs(value) <= 1.1 * level &&
        w->dips++ == 0) {
        w->dip_line = w->last_line;
    }
    w->falls += fabs(value) < fabs(w->last);
    w->before_last = w->last == 0 ? (value == 0 ? w->before_last : 0) : w->last;
    w->last = value;
    w->last_line = line;
}

void tc_doubts_watch(tc_doubts *doubts, const tc_row_block *block)
{
    enum {
        FALLS_OF_A_GAUGE = 64
    };
    doubts->values += block->count * block->head->cell_count;
    for (size_t cell = 0; cell < block->head->cell_count; cell++) {
        tc_column_watch *kept = &doubts->columns[tc_row_block_column(block, cell)], w = *kept;
        tc_value first = tc_row_block_value(block, 0, cell);
        if (w.count == 0) {
            w = (tc_column_watch){.first = tc_value_to_double(first),
                                  .lows = {INFINITY, INFINITY},
                                  .highs = {-INFINITY, -INFINITY}};
        }
        for (size_t row = 0; row < block->count && first.type != TC_TYPE_TEXT; row++) {
            const tc_packed_row *packed = tc_row_block_at(block, row);
            double value = tc_value_to_double(tc_value_from_bits(first.type, packed->cells[cell]));
            watch_extremes(&w, value);
            if (w.falls < w.dips + FALLS_OF_A_GAUGE) {
                watch_counter(&w, value, packed->line);
            }
        }
        w.count += block->count;
        *kept = w;
    }
}

static bool is_usual_sentinel(double value)
{
    static const double sentinels[] = {
        -99,           -99.9, -99.99, -127,         -999,      -999.9,  -999.99, -999.25,
        -6999,         -7999, -9999,  -9999.9,      -99999,    -999999, -32767,  -32768,
        -2147483648.0, 999,   999.9,  9999,         9999.9,    99999,   99999.9, 999999,
        32767,         65535, 6553.5, 4294967295.0, 9.96921e36};
    for (size_t i = 0; i < TC_COUNT(sentinels); i++) {
        if (value == sentinels[i]) {
            return true;
        }
    }
    return false;
}

static bool stands_out(const double extremes[2])
{
    return is_usual_sentinel(extremes[0]) &&
           (isinf(extremes[1]) ? extremes[0] <= -999
                               : is_usual_sentinel(extremes[1]) || extremes[1] / extremes[0] < 0.5);
}

/* In other columns, zero and positive numbers may be readings. */
static void advise_missing(tc_doubts *doubts, const char *column, double value)
{
    if (value < 0 || (doubts->load->used_columns.count == 1 && doubts->load->targets.count == 1)) {
        TC_NOTE(&doubts->notes, "use --missing %.10g", value);
    } else {
        TC_NOTE(&doubts->notes, "use --missing '%s=%.10g'", column, value);
    }
}

static void judge_column(tc_doubts *doubts, size_t stream, uint32_t column)
{
    const tc_load *load = doubts->load;
    const tc_column_watch *w = &doubts->columns[column];
    const char *name = tc_map_text(&load->sink.columns, column);
    bool is_low = w->lows[0] < 0 && stands_out(w->lows),
         is_high = w->highs[0] > 0 && stands_out(w->highs);
    if ((is_low || is_high) && doubts->doubted_columns++ < MOST_DOUBTED_COLUMNS) {
        double sentinel = is_low ? w->lows[0] : w->highs[0];
        tc_buf_printf(
            &doubts->notes,
            "in %.200s, column '%.80s' has %.10g, which often stands for no reading; if so, ",
            tc_map_text(&load->streams, stream), name, sentinel);
        advise_missing(doubts, name, sentinel);
    }
    if (w->dips > 0 && w->falls == w->dips && w->first != 0 && fabs(w->last) > fabs(w->first) &&
        doubts->doubted_columns++ < MOST_DOUBTED_COLUMNS) {
        tc_buf_printf(&doubts->notes,
                      "in %.200s, column '%.80s' rises as a counter does, but has a reset to 0 "
                      "(%s) that was undone by the next point, which makes its increase too large; "
                      "if such readings are false, ",
                      tc_map_text(&load->streams, stream), name,
                      tc_load_name_line(load, w->dip_line).text);
        advise_missing(doubts, name, 0);
    }
}

void tc_doubts_end_stream(tc_doubts *doubts, size_t stream)
{
    const tc_load *load = doubts->load;
    const tc_target *target = &load->targets.items[stream];
    for (size_t i = 0; i < target->column_count; i++) {
        uint32_t column = load->used_columns.items[target->first_column + i];
        judge_column(doubts, stream, column);
        doubts->columns[column].count = 0;
    }
}

/* ---- Repeated times ---- */

static const tc_zone *zone_of(const tc_load *load, const tc_target *target)
{
    return target->exists && load->options->zone == NULL ? target->zone : load->zones.items[0];
}

void tc_doubts_note_repeat(tc_doubts *doubts, size_t stream, const tc_packed_row *row)
{
    const tc_load *load = doubts->load;
    int64_t time_s = tc_floor_div(row->time_ns, TC_NS_PER_S);
    doubts->first_repeat_line = doubts->repeats++ == 0 ? row->line : doubts->first_repeat_line;
    if (load->has_local_times && doubts->kept_repeats < TC_KEPT_REPEATS) {
        int64_t local_s =
            time_s + tc_zone_offset(zone_of(load, &load->targets.items[stream]), time_s);
        doubts->repeats_s[doubts->kept_repeats] = local_s;
        doubts->kept_repeats +=
            doubts->kept_repeats == 0 || doubts->repeats_s[doubts->kept_repeats - 1] != local_s;
    }
}

/* A zone whose clocks showed all the repeated times twice, or NULL. A reading that is stamped with
 * its interval's end can be just past that hour. */
static const char *find_repeating_zone(const tc_doubts *doubts)
{
    static const char *const names[] = {
        "Europe/Berlin",       "Europe/London",    "Europe/Athens",
        "America/New_York",    "America/Chicago",  "America/Denver",
        "America/Los_Angeles", "Australia/Sydney", "Pacific/Auckland"};
    for (int64_t slack_s = 0; slack_s <= 1; slack_s++) {
        for (size_t i = 0; i < TC_COUNT(names) && doubts->kept_repeats > 0; i++) {
            tc_zone *zone = NULL;
            bool explains = tc_zone_load(names[i], &zone) == TC_OK;
            for (size_t at = 0; explains && at < doubts->kept_repeats; at++) {
                explains = tc_zone_resolve(zone, doubts->repeats_s[at] - slack_s).count == 2;
            }
            /* A logger names the offset at which it was started. */
            const tc_csv_layout *layout = &doubts->load->reading.layout;
            int64_t first_s = tc_floor_div(doubts->load->targets.items[0].first_ns, TC_NS_PER_S);
            explains = explains &&
                       (!layout->names_offset ||
                        first_s - tc_zone_resolve(zone, first_s).earlier_s == layout->offset_s);
            tc_zone_free(zone);
            if (explains) {
                return names[i];
            }
        }
    }
    return NULL;
}

static const char *guess_cause(const tc_doubts *doubts)
{
    bool are_midnights = doubts->kept_repeats > 0;
    for (size_t i = 0; i < doubts->kept_repeats; i++) {
        are_midnights &= doubts->repeats_s[i] % TC_S_PER_DAY == 0;
    }
    if (doubts->load->timeless_rows > 0) {
        return "lines without a time all get that of the import, and with --follow each gets that "
               "of its arrival";
    }
    return 10 * doubts->repeats < doubts->values ? NULL
           : are_midnights ? "they have no time of day, so if a column has that, name both with "
                             "--time DATE --time HOUR"
           : doubts->load->reading.table != NULL
               ? "the file may hold several sources, which --tag COLUMN parts, or its times may "
                 "have been cut short, as by a spreadsheet or a clock without AM and PM"
               : "the times may be coarser than the readings, or different sources may have the "
                 "same labels";
}

static void explain_repeats(tc_doubts *doubts)
{
    const tc_load *load = doubts->load;
    const tc_buf *advice = &load->reading.layout.repeats_advice;
    const char *zone = load->options->zone == NULL ? find_repeating_zone(doubts) : NULL,
               *cause = guess_cause(doubts);
    tc_buf *notes = &doubts->notes;
    tc_buf_printf(notes,
                  "%" PRIu64 " values repeat an earlier time (as on %s); the last of each is kept",
                  doubts->repeats, tc_load_name_line(load, doubts->first_repeat_line).text);
    if (zone != NULL) {
        TC_NOTE(notes,
                "; that is the hour in which clocks go back, so name the file's zone with --tz, "
                "such as --tz %s",
                zone);
    } else if (advice->len > 0) {
        TC_NOTE(notes, "; %.*s", (int)advice->len, (const char *)advice->data);
    } else {
        TC_NOTE(notes, ", and --duplicates keep would keep all%s%s", cause != NULL ? "; " : "",
                cause != NULL ? cause : "");
    }
}

/* ---- Times ---- */

static int64_t year_of(int64_t time_ns)
{
    return tc_civil_date(tc_floor_div(time_ns, TC_S_PER_DAY * TC_NS_PER_S)).year;
}

static int64_t unix_unit_of(const tc_load *load)
{
    tc_file_format format = load->reading.format;
    bool is_counted = format == TC_FORMAT_LINE || format == TC_FORMAT_INFLUX_DUMP;
    return is_counted ? TC_MAX(load->options->read.precision_ns, 1)
                      : load->reading.layout.time.unix_unit_ns;
}

static void doubt_years(tc_doubts *doubts, int64_t first_ns, int64_t last_ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    const int64_t now_ns = tc_clock_now_ns(), unit_ns = unix_unit_of(doubts->load);
    /* A long record can start in 1970, but one that is all there, or starts on its first day, is in
     * doubt. */
    bool is_early =
        year_of(first_ns) < 1750 ||
        (year_of(first_ns) == 1970 &&
         (year_of(last_ns) == 1970 || (unit_ns != 0 && first_ns < TC_S_PER_DAY * TC_NS_PER_S)));
    if (!is_early && year_of(last_ns) <= year_of(now_ns) + 2) {
        return;
    }
    tc_buf_printf(&doubts->notes, "%s time is in %" PRId64, is_early ? "the first" : "the last",
                  year_of(is_early ? first_ns : last_ns));
    for (size_t i = 0; i < TC_COUNT(units) && unit_ns != 0; i++) {
        double count = (double)last_ns / (double)unit_ns * tc_powers_of_ten[3 * i];
        if (count > 6e17 && count < (double)now_ns * 1.05 && fabs(count - (double)last_ns) > 1e17) {
            TC_NOTE(&doubts->notes, "; with --precision %s the last would be in %" PRId64, units[i],
                    year_of((int64_t)count));
            return;
        }
    }
    TC_NOTE(
        &doubts->notes, "; %s",
        unit_ns != 0
            ? "the numbers are read as Unix times, but may count from the start of a recording, or "
              "a clock was not set"
            : "a clock may not have been set, or the parts of the dates may be in another order");
}

/* Where times repeat as clocks go back, no fixed offset is right, and that has a warning of its
 * own. */
static void doubt_zone(tc_doubts *doubts)
{
    const tc_load *load = doubts->load;
    const tc_csv_layout *layout = &load->reading.layout;
    const char *zone =
        load->reading.named_zone[0] != '\0' ? load->reading.named_zone : layout->named_zone;
    bool lacks_zone = false;
    TC_EACH (target, &load->targets) {
        lacks_zone |= load->has_local_times && load->options->zone == NULL &&
                      strcmp(tc_zone_name(zone_of(load, target)), "UTC") == 0;
    }
    if (!load->has_local_times || (lacks_zone && find_repeating_zone(doubts) != NULL &&
                                   load->reading.named_zone[0] == '\0')) {
        return;
    }
    if (layout->names_offset && !load->agrees_with_header) {
        TC_NOTE(&doubts->notes,
                "the header says at which offset the times are, and they were read in another "
                "zone; use --tz %c%02d:%02d",
                layout->offset_s < 0 ? '-' : '+', abs(layout->offset_s) / 3600,
                abs(layout->offset_s) / 60 % 60);
    } else if (zone != NULL && lacks_zone && !layout->names_offset) {
        TC_NOTE(&doubts->notes,
                "the file names a zone, and its times were read as UTC; if they are local ones, "
                "use --tz %s",
                zone);
    }
}

static void doubt_times(tc_doubts *doubts)
{
    const tc_load *load = doubts->load;
    int64_t first_ns = INT64_MAX, last_ns = INT64_MIN;
    bool has_offsets = false;
    TC_EACH (target, &load->targets) {
        first_ns = target->has_points ? TC_MIN(first_ns, target->first_ns) : first_ns;
        last_ns = target->has_points ? TC_MAX(last_ns, target->last_ns) : last_ns;
        has_offsets |= target->has_offsets && !target->exists;
    }
    if (first_ns <= last_ns) {
        doubt_years(doubts, first_ns, last_ns);
    }
    if (has_offsets && load->options->zone == NULL) {
        TC_NOTE(&doubts->notes,
                "the times have offsets, but a new stream's days and months follow UTC; "
                "--tz ZONE would choose another zone");
    }
    doubt_zone(doubts);
}

/* ---- What was passed over ---- */

static void note_skipped(tc_doubts *doubts)
{
    const tc_load *load = doubts->load;
    const tc_map *texts = &load->sink.text_columns;
    const tc_csv_header *header = &load->reading.layout.header;
    const tc_input *table = load->reading.table;
    tc_buf *notes = &doubts->notes;
    if (table != NULL && header->other_lines > 0) {
        tc_buf_printf(notes, "passed over %zu line%s before the rows, which start on %s",
                      header->other_lines, TC_PLURAL(header->other_lines),
                      tc_input_name_line(table, header->rows_line).text);
        if (header->line > 0 && load->options->read.header_line == 0 &&
            table->counts != TC_COUNTS_RECORDS) {
            tc_buf_printf(notes, "; %s names the columns, and --header LINE would choose another",
                          tc_input_name_line(table, header->line).text);
        }
        tc_buf_u8(notes, 0);
    }
    for (size_t i = 0; i < TC_MIN(texts->keys.count, (size_t)MOST_NAMED); i++) {
        tc_buf_printf(notes, "%s'%.80s'", i > 0 ? ", " : "skipped text in ", tc_map_text(texts, i));
    }
    if (texts->keys.count > MOST_NAMED) {
        tc_buf_printf(notes, " and %zu more", texts->keys.count - MOST_NAMED);
    }
    if (texts->keys.count > 0) {
        TC_NOTE(notes, "; --text COLUMN would store it");
    }
}

void tc_doubts_warn(tc_doubts *doubts)
{
    const tc_load *load = doubts->load;
    if (doubts->doubted_columns > MOST_DOUBTED_COLUMNS) {
        TC_NOTE(&doubts->notes, "%zu more columns have such values",
                doubts->doubted_columns - MOST_DOUBTED_COLUMNS);
    }
    note_skipped(doubts);
    if (doubts->repeats > 0 && load->options->duplicates != TC_DUPLICATES_KEEP) {
        explain_repeats(doubts);
    }
    doubt_times(doubts);
    const tc_buf *const lists[] = {&load->sink.notes, &doubts->notes};
    for (size_t i = 0; i < TC_COUNT(lists); i++) {
        for (size_t at = 0; at < lists[i]->len && !lists[i]->failed;
             at += strlen((const char *)lists[i]->data + at) + 1) {
            load->options->warn((const char *)lists[i]->data + at);
        }
    }
}
