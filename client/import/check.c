/* check: an import's second pass, over the sorted rows, before anything is written. */
#include "base/cadence.h"
#include "base/text.h"
#include "client/formats/csv_reader.h"
#include "client/import/capacity.h"
#include "client/import/doubts.h"

#include <inttypes.h>

/* As in timecrypt.h. */
enum {
    MAX_COLUMNS = 4096,
    MAX_COLUMN_NAME_BYTES = 1024,
    MAX_WINDOW_POINTS = 1 << 22
};

typedef struct {
    bool seen;
    uint32_t stream;
    int64_t time_ns; /* of the last row checked that had this column */
    uint32_t line, text_hash;
} column_use;

typedef struct {
    tc_load *load;
    column_use *uses;
    tc_doubts doubts;

    /* The stream being checked. */
    bool started;
    uint32_t stream;
    int64_t previous_ns;
    size_t columns, most_words; /* the second: of a row's texts */
    tc_cadence cadence;
} checker;

static tc_status refuse_by_text(tc_load *load, uint64_t earlier, uint64_t line)
{
    const tc_reading *reading = &load->reading;
    const tc_file_part *part = tc_reading_find_part(reading, line);
    const char *name = "COLUMN";
    if (reading->table != NULL && part == &reading->parts.items[reading->parts.count - 1]) {
        TC_TRY(tc_csv_differing_column(
            reading->table, &reading->layout, &load->sink,
            (uint64_t[]){earlier - part->lines_before, line - part->lines_before}, &name));
    }
    if (tc_csv_sounds_like_time(tc_bytes_text(name))) {
        return TC_LOAD_BAD_LINE(load, line,
                                "the time repeats that of %s, and column '%s' tells the rows "
                                "apart; if that is the time or a part of it, name all its columns "
                                "with --time, or else choose --duplicates last or keep",
                                tc_load_name_line(load, earlier).text, name);
    }
    const char *quote = strpbrk(name, " ()") != NULL ? "'" : "";
    return TC_LOAD_BAD_LINE(
        load, line,
        "the time repeats that of %s, and column '%s' tells "
        "the rows apart; split the file with --tag %s%s%s, or choose --duplicates last or keep",
        tc_load_name_line(load, earlier).text, name, quote, name, quote);
}

static tc_status repeated(checker *c, const column_use *earlier, const tc_packed_row *row)
{
    tc_load *load = c->load;
    const tc_file_part *other = tc_reading_find_part(&load->reading, earlier->line);
    if (load->options->duplicates == TC_DUPLICATES_ERROR) {
        return TC_LOAD_BAD_LINE(
            load, row->line,
            "the time repeats that of %s; --duplicates last or keep would accept it",
            tc_load_name_line(load, earlier->line).text);
    }
    if (load->options->duplicates == TC_DUPLICATES_UNSET &&
        other != tc_reading_find_part(&load->reading, row->line)) {
        return TC_LOAD_BAD_LINE(
            load, row->line,
            "the time repeats one in %s; if those are different sources, import each to a stream "
            "of its own with %s NAME, and if they overlap, use --duplicates last",
            other->label.name, load->reading.format == TC_FORMAT_XLSX ? "--sheet" : "--member");
    }
    if (load->options->duplicates == TC_DUPLICATES_UNSET && earlier->text_hash != row->text_hash) {
        return refuse_by_text(load, earlier->line, row->line);
    }
    tc_doubts_note_repeat(&c->doubts, c->stream, row);
    return TC_OK;
}

static tc_status check_cell(checker *c, const tc_packed_row *row, uint32_t column)
{
    column_use *use = &c->uses[column];
    tc_bytes name = c->load->sink.columns.keys.items[column];
    if (!use->seen && (name.len > MAX_COLUMN_NAME_BYTES || !tc_text_is_printable(name))) {
        return TC_LOAD_BAD_LINE(
            c->load,
            c->load->reading.table != NULL && c->load->reading.parts.count == 1
                ? TC_MAX(c->load->reading.layout.header.line, 1U)
                : row->line,
            "a column's name must be at most %d bytes of UTF-8 without control characters; "
            "for another encoding use --encoding, such as --encoding windows-1252",
            MAX_COLUMN_NAME_BYTES);
    }
    if (c->columns == 0) {
        c->load->targets.items[c->stream].first_ns = row->time_ns;
        c->load->targets.items[c->stream].first_line = row->line;
    }
    if (!use->seen || use->stream != c->stream) {
        if (++c->columns > MAX_COLUMNS) {
            return TC_LOAD_BAD_LINE(c->load, row->line, "a stream has at most %d columns",
                                    MAX_COLUMNS);
        }
        TC_TRY(TC_PUSH(&c->load->used_columns, column));
    } else if (use->time_ns == row->time_ns) {
        c->load->repeats_a_column |= use->line == row->line;
        TC_TRY(repeated(c, use, row));
    }
    *use = (column_use){true, c->stream, row->time_ns, row->line, row->text_hash};
    return TC_OK;
}

static int compare_columns(const void *left, const void *right)
{
    return TC_COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void end_stream(checker *c)
{
    if (c->started) {
        tc_target *target = &c->load->targets.items[c->stream];
        target->has_points = c->columns > 0;
        target->window = tc_cadence_window(&c->cadence, c->columns + c->most_words);
        target->last_ns = c->previous_ns;
        target->column_count = c->columns;
        target->first_column = c->load->used_columns.count - c->columns;
        if (target->has_points) {
            qsort(c->load->used_columns.items + target->first_column, c->columns, sizeof(uint32_t),
                  compare_columns);
        }
        tc_doubts_end_stream(&c->doubts, c->stream);
    }
    c->columns = c->most_words = 0;
    c->cadence = (tc_cadence){0};
}

static tc_status check_row(checker *c, const tc_row_block *block, const tc_packed_row *row)
{
    for (size_t cell = 0; cell < block->head->cell_count; cell++) {
        uint32_t column = tc_row_block_column(block, cell);
        if (!c->load->is_left_out[column]) {
            TC_TRY(check_cell(c, row, column));
        }
    }
    return TC_OK;
}

static tc_status count_values(tc_load *load, const tc_row_block *block)
{
    tc_target *target = &load->targets.items[block->head->stream];
    uint64_t before = target->values;
    target->values += block->count * block->head->cell_count;
    for (uint64_t mark = before / TC_VALUES_PER_MARK; mark < target->values / TC_VALUES_PER_MARK;
         mark++) {
        uint64_t row = ((mark + 1) * TC_VALUES_PER_MARK - 1 - before) / block->head->cell_count;
        TC_TRY(TC_PUSH(&load->marks, tc_row_block_at(block, row)->time_ns));
    }
    return TC_OK;
}

/* A text takes a point for each 7 bytes. */
static void weigh_texts(checker *c, const tc_row_block *block)
{
    for (size_t i = 0; i < block->count && c->load->texts.keys.count > 0; i++) {
        size_t words = 0;
        for (size_t cell = 0; cell < block->head->cell_count; cell++) {
            tc_value value = tc_row_block_value(block, i, cell);
            words += value.type == TC_TYPE_TEXT ? c->load->texts.keys.items[value.as.i].len / 7 : 0;
        }
        c->most_words = TC_MAX(c->most_words, words);
    }
}

static tc_status check_run(checker *c, const tc_row_block *block)
{
    bool starts = !c->started || block->head->stream != c->stream;
    if (starts) {
        end_stream(c);
        c->started = true;
        c->stream = block->head->stream;
        c->load->targets.items[c->stream].first_mark = c->load->marks.count;
    }
    TC_TRY(count_values(c->load, block));
    weigh_texts(c, block);
    tc_doubts_watch(&c->doubts, block);
    /* Once a row has passed without repeats, the block's columns are known and distinct, and only a
     * row that may share its time with a neighbour needs a look at its cells. */
    bool columns_pass = false;
    for (size_t i = 0; i < block->count; i++) {
        const tc_packed_row *row = tc_row_block_at(block, i);
        uint64_t gap_ns = (uint64_t)row->time_ns - (uint64_t)c->previous_ns;
        if ((i > 0 || !starts) &&
            (gap_ns > 0 || c->load->options->duplicates == TC_DUPLICATES_KEEP)) {
            tc_cadence_add(&c->cadence, gap_ns);
        }
        c->previous_ns = row->time_ns;
        if (!columns_pass || gap_ns == 0 || i + 1 == block->count ||
            tc_row_block_at(block, i + 1)->time_ns == row->time_ns) {
            uint64_t repeats = c->doubts.repeats;
            TC_TRY(check_row(c, block, row));
            columns_pass |= c->doubts.repeats == repeats;
        }
    }
    return TC_OK;
}

static tc_status check_rows(checker *c)
{
    TC_TRY(tc_staging_rewind(c->load->staging));
    for (uint64_t done = 0;;) {
        tc_row_block block;
        TC_TRY(tc_staging_next(c->load->staging, &block));
        if (block.count == 0) {
            end_stream(c);
            return TC_OK;
        }
        TC_TRY(check_run(c, &block));
        tc_load_advance(c->load, "checking", block.count, &done);
    }
}

static tc_status check_not_decayed(tc_load *load, size_t stream)
{
    const tc_target *target = &load->targets.items[stream];
    if (target->first_ns >= target->writable_ns) {
        return TC_OK;
    }
    char border[TC_TEXT_BYTES];
    tc_time_format(target->zone, target->writable_ns, border);
    return TC_LOAD_BAD_LINE(load, target->first_line,
                            "in %s, the data before %s has decayed or lies in a bucket with some "
                            "that has, and can no longer be changed",
                            tc_map_text(&load->streams, stream), border);
}

static tc_status check_unit(const tc_load *load, tc_stream *stream, const char *column,
                            const char *unit)
{
    const char *stored = unit != NULL ? tc_stream_column_unit(stream, column) : "";
    return stored[0] == '\0' || strcmp(stored, unit) == 0 ||
                   tc_import_given_unit(load->options, column) != NULL
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID,
                         "in %s, column '%s' is in %s, and the file has it in %s; import to "
                         "another stream, or if the two mean the same, use --unit '%s=%s'",
                         tc_stream_name(stream), column, stored, unit, column, stored);
}

static tc_status check_existing(tc_load *load, size_t number, tc_stream *stream)
{
    const tc_target *target = &load->targets.items[number];
    const char *names[MAX_COLUMNS];
    for (size_t i = 0; i < target->column_count; i++) {
        names[i] =
            tc_map_text(&load->sink.columns, load->used_columns.items[target->first_column + i]);
        TC_TRY(check_unit(
            load, stream, names[i],
            tc_load_unit(load, number, load->used_columns.items[target->first_column + i])));
    }
    tc_status status = tc_stream_check_write(stream, names, target->column_count);
    if (status == TC_ERR_LIMIT) {
        return TC_FAIL(status, "%s; leave some out with --skip, or import to a new stream",
                       tc_last_error());
    }
    return TC_THEN(status, check_not_decayed(load, number));
}

static tc_status check_epoch(const tc_import_options *options)
{
    tc_period window, epoch;
    if (options->window == NULL || options->epoch == NULL) {
        return TC_OK;
    }
    TC_TRY(tc_period_parse(options->window, &window));
    TC_TRY(tc_period_parse(options->epoch, &epoch));
    return tc_period_nominal_ns(epoch) >= tc_period_nominal_ns(window)
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID,
                         "an epoch is at least as long as a window, but --epoch %s is shorter "
                         "than --window %s",
                         options->epoch, options->window);
}

static tc_status check_batch(tc_load *load, size_t first, size_t count, tc_capacity *capacity)
{
    tc_stream *streams[TC_LOAD_BATCH_STREAMS];
    tc_status status = tc_load_look_up(load, first, count, streams);
    for (size_t i = 0; i < count; i++) {
        if (streams[i] != NULL && load->targets.items[first + i].has_points) {
            TC_THEN(status, check_existing(load, first + i, streams[i]));
        }
    }
    TC_THEN(status, tc_capacity_bound(capacity, first, count, streams));
    for (size_t i = 0; i < count; i++) {
        tc_stream_close(streams[i]);
    }
    return status;
}

/* Whatever would stop the write, once it has begun. */
static tc_status check_streams(tc_load *load)
{
    tc_capacity capacity = {.load = load, .limit = MAX_WINDOW_POINTS};
    tc_status status = check_epoch(load->options);
    for (size_t first = 0; first < load->targets.count; first += TC_LOAD_BATCH_STREAMS) {
        size_t count = TC_MIN(load->targets.count - first, (size_t)TC_LOAD_BATCH_STREAMS);
        TC_THEN(status, check_batch(load, first, count, &capacity));
    }
    TC_THEN(status, tc_capacity_count(&capacity));
    tc_capacity_free(&capacity);
    return status;
}

static tc_status pass_over_dropped(tc_load *load)
{
    tc_rules *rules;
    TC_TRY(tc_rules_open(load->client, &rules));
    size_t count = 0, first = 0;
    for (size_t i = 0; i < load->targets.count; i++) {
        tc_target *target = &load->targets.items[i];
        if (target->has_points && !target->exists &&
            tc_rules_is_dropped(rules, tc_map_text(&load->streams, i))) {
            target->has_points = false;
            first = count++ == 0 ? i : first;
        }
    }
    tc_rules_close(rules);
    tc_buf message = {0};
    if (count > 0) {
        tc_buf_printf(
            &message,
            "passed over %zu stream%s that your rules drop, such as %.200s; see timecrypt rules",
            count, count == 1 ? "" : "s", tc_map_text(&load->streams, first));
    }
    if (message.len > 0) {
        load->options->warn(tc_buf_text(&message));
    }
    tc_buf_free(&message);
    return TC_OK;
}

/* A stream of its own costs a few kilobytes and a commit, which only many small ones notice. */
static void choose_tables(tc_load *load)
{
    enum {
        FEWEST_STREAMS = 16,
        MOST_VALUES = 4096
    };
    size_t small = 0;
    TC_EACH (target, &load->targets) {
        target->goes_in_table =
            target->has_points && !target->exists && target->values <= MOST_VALUES;
        small += target->goes_in_table;
    }
    TC_EACH (target, &load->targets) {
        target->goes_in_table &= small >= FEWEST_STREAMS && !load->options->no_tables;
    }
}

tc_status tc_load_check(tc_load *load)
{
    const tc_map *columns = &load->sink.columns;
    TC_TRY(TC_NEW(load->is_left_out, columns->keys.count));
    /* In line protocol each value has its own type, so a field's numbers count regardless. */
    for (size_t i = 0; load->reading.table != NULL && i < columns->keys.count; i++) {
        load->is_left_out[i] =
            tc_map_find(&load->sink.text_columns, columns->keys.items[i]) != TC_MAP_MISSING;
    }
    column_use *uses;
    TC_TRY(TC_NEW(uses, columns->keys.count));
    checker c = {.load = load, .uses = uses};
    tc_status status = tc_doubts_start(&c.doubts, load);
    TC_THEN(status, check_rows(&c));
    for (size_t i = 0; i < columns->keys.count; i++) {
        load->is_left_out[i] = !uses[i].seen;
    }
    free(uses);
    if (TC_THEN(status, check_streams(load)) == TC_OK) {
        tc_doubts_warn(&c.doubts);
    }
    tc_doubts_free(&c.doubts);
    return status;
}

tc_status tc_load_place(tc_load *load)
{
    TC_TRY(pass_over_dropped(load));
    choose_tables(load);
    return TC_OK;
}
