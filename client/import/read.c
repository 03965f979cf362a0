/* read: an import's first pass, from text to sorted rows. */
#include "base/clock.h"
#include "base/grid.h"
#include "base/name.h"
#include "base/text.h"
#include "base/zone.h"
#include "client/import/load.h"

enum {
    MAX_STREAMS = 200000,
    MAX_COLUMN_NAMES = 200000,
    MAX_TEXT_BYTES = 128 << 20 /* of the distinct ones, with what each takes beside its own */
};

static tc_status keep_zone(tc_load *load, const tc_zone *zone, const tc_zone **kept)
{
    for (size_t i = 1; i < load->zones.count; i++) {
        if (strcmp(tc_zone_name(load->zones.items[i]), tc_zone_name(zone)) == 0) {
            *kept = load->zones.items[i];
            return TC_OK;
        }
    }
    TC_TRY(TC_RESERVE(&load->zones, 1));
    *kept = load->zones.items[load->zones.count++] = tc_zone_retain(zone);
    return TC_OK;
}

static tc_status check_agrees(tc_stream *stream, const char *what, const char *given,
                              const char *actual)
{
    tc_period a, b;
    bool agrees = given == NULL || (tc_period_parse(given, &a) == TC_OK &&
                                    tc_period_parse(actual, &b) == TC_OK && tc_period_equal(a, b));
    return agrees ? TC_OK
                  : TC_FAIL(TC_ERR_INVALID, "--%s %s contradicts stream %s, whose %s is %s", what,
                            given, tc_stream_name(stream), what,
                            actual[0] != '\0' ? actual : "not set");
}

static tc_status note_existing(tc_load *load, tc_stream *stream, tc_target *target)
{
    TC_TRY(check_agrees(stream, "window", load->options->window, tc_stream_window(stream)));
    TC_TRY(check_agrees(stream, "epoch", load->options->epoch, tc_stream_epoch(stream)));
    size_t window;
    TC_TRY(tc_map_add(&load->old_windows, tc_bytes_text(tc_stream_window(stream)), &window));
    target->old_window = tc_map_text(&load->old_windows, window);
    target->exists = true;

    target->writable_ns = tc_stream_writable_from(stream);
    return keep_zone(load, tc_stream_zone(stream), &target->zone);
}

tc_status tc_load_look_up(tc_load *load, size_t first, size_t count, tc_stream **streams)
{
    const char *names[TC_LOAD_BATCH_STREAMS];
    size_t places[TC_LOAD_BATCH_STREAMS], asked = 0;
    tc_stream *found[TC_LOAD_BATCH_STREAMS];
    for (size_t i = 0; i < count; i++) {
        const tc_target *target = &load->targets.items[first + i];
        streams[i] = NULL;
        if (!target->looked_up || target->exists) {
            names[asked] = tc_map_text(&load->streams, first + i);
            places[asked++] = i;
        }
    }
    if (asked > 0) {
        TC_TRY(tc_stream_open_many(load->client, names, asked, found));
    }
    tc_status status = TC_OK;
    for (size_t i = 0; i < asked; i++) {
        tc_target *target = &load->targets.items[first + places[i]];
        streams[places[i]] = found[i];
        target->looked_up = true;
        target->exists = false;
        if (found[i] != NULL) {
            TC_THEN(status, note_existing(load, found[i], target));
        }
    }
    return status;
}

static tc_status add_spelling(tc_load *load, size_t spelling)
{
    if (spelling >= MAX_STREAMS) {
        return TC_FAIL(TC_ERR_LIMIT, "one import makes at most %d streams", MAX_STREAMS);
    }
    if (!tc_text_is_printable(load->spellings.keys.items[spelling])) {
        return TC_FAIL(TC_ERR_INVALID,
                       "a stream's name must be UTF-8 without control characters; see --encoding");
    }
    tc_buf name = {0};
    size_t stream = 0;
    tc_status status = tc_name_canonical(tc_map_text(&load->spellings, spelling), false, &name);
    TC_THEN(status, tc_map_add(&load->streams, tc_buf_view(&name), &stream));
    if (status == TC_OK && stream == load->targets.count) {
        status = TC_PUSH(&load->targets, (tc_target){0});
    }
    TC_THEN(status, TC_PUSH(&load->spelled, (uint32_t)stream));
    tc_buf_free(&name);
    return status;
}

static tc_status find_stream(tc_load *load, tc_bytes name, uint32_t *stream)
{
    load->last_spelling = tc_map_find_after(&load->spellings, name, load->last_spelling);
    if (load->last_spelling == TC_MAP_MISSING) {
        TC_TRY(tc_map_add(&load->spellings, name, &load->last_spelling));
        TC_TRY(add_spelling(load, load->last_spelling));
    }
    *stream = load->spelled.items[load->last_spelling];
    return TC_OK;
}

/* Copies the row's cells, with numbers in place of texts, and without those declared missing. */
static tc_status copy_cells(tc_load *load, const tc_row *row)
{
    load->cells.count = 0;
    for (size_t i = 0, number; i < row->cell_count; i++) {
        tc_row_cell cell = row->cells[i];
        if (cell.value.type == TC_TYPE_TEXT) {
            TC_TRY(tc_map_add(&load->texts, tc_bytes_text(cell.value.as.text), &number));
            cell.value.as.i = (int64_t)number;
        }
        TC_TRY(tc_read_options_omit(&load->options->read,
                                    load->sink.columns.keys.items[cell.column], (tc_bytes){0},
                                    cell.value)
                   ? TC_OK
                   : TC_PUSH(&load->cells, cell));
    }
    return load->texts.arena.used_bytes + 2 * load->texts.keys.count * sizeof(tc_bytes) <=
                   MAX_TEXT_BYTES
               ? TC_OK
               : TC_FAIL(TC_ERR_LIMIT,
                         "one import has at most %d MiB of distinct texts; split the file, or use "
                         "--skip",
                         MAX_TEXT_BYTES >> 20);
}

static tc_status chooses_former(tc_row_sink *sink, const char *former, const char *name,
                                bool is_exported, bool *chooses)
{
    const char *names[] = {former, name};
    tc_stream *found[2];
    TC_TRY(tc_stream_open_many(((tc_load *)sink)->client, names, 2, found));
    *chooses = found[1] == NULL && (found[0] != NULL || is_exported);
    tc_stream_close(found[0]);
    tc_stream_close(found[1]);
    return TC_OK;
}

static tc_status place_in_zone(tc_load *load, const tc_row *row, tc_row_place *place)
{
    const tc_csv_layout *layout = &load->reading.layout;
    tc_target *target = &load->targets.items[place->stream];
    const tc_zone *zone = load->zones.items[0];
    if (!row->time.has_offset && load->options->zone == NULL) {
        if (!target->looked_up) {
            tc_stream *stream;
            tc_status status = tc_load_look_up(load, place->stream, 1, &stream);
            tc_stream_close(stream);
            TC_TRY(status);
        }
        zone = target->exists ? target->zone : zone;
    }
    TC_TRY(tc_local_time_place(&target->clock, &load->repeats, place->stream, zone, &row->time,
                               &place->time_ns));
    load->has_local_times |= !row->time.has_offset;
    if (layout->names_offset && !row->time.has_offset) {
        load->agrees_with_header |=
            row->time.local_s - tc_floor_div(place->time_ns, TC_NS_PER_S) == layout->offset_s;
    }
    return row->elapsed_s == 0 ||
                   tc_civil_join(tc_floor_div(place->time_ns, TC_NS_PER_S) + row->elapsed_s, 0,
                                 &place->time_ns)
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "the time is outside the years 1678 to 2261");
}

static inline tc_status stage(tc_load *load, const tc_batched_row *placed, const tc_row_cell *cells)
{
    if (++load->rows % TC_LOAD_PROGRESS_ROWS == 0) {
        const tc_input *input = load->reading.current;
        load->options->progress("reading",
                                (double)input->read_bytes / (double)(input->size_bytes + 1));
    }
    return tc_staging_add(load->staging, placed, cells);
}

static tc_status put_row(tc_row_sink *sink, const tc_row *row)
{
    tc_load *load = (tc_load *)sink;
    uint64_t line = tc_reading_count_line(&load->reading, row->line);
    tc_batched_row placed = {.cell_count = (uint32_t)row->cell_count,
                             .line = (uint32_t)TC_MIN(line, UINT32_MAX),
                             .text_hash = row->text_hash};
    tc_row_place *place = &placed.place;
    if (row->note != NULL && row->note->is_checked) {
        place->stream = row->note->place;
    } else {
        TC_TRY(find_stream(load, row->stream, &place->stream));
        if (row->note != NULL) {
            *row->note = (tc_series_note){.place = place->stream, .is_checked = true};
        }
    }
    if (sink->columns.keys.count + sink->text_columns.keys.count > MAX_COLUMN_NAMES) {
        return TC_FAIL(TC_ERR_LIMIT, "one import has at most %d column names", MAX_COLUMN_NAMES);
    }
    if (!row->time.has_offset || row->elapsed_s != 0 ||
        !tc_civil_join(row->time.local_s - row->time.offset_s, row->time.fraction_ns,
                       &place->time_ns)) {
        TC_TRY(place_in_zone(load, row, place));
    }
    load->targets.items[place->stream].has_offsets |= row->time.offset_s != 0;
    load->timeless_rows += row->lacks_time;
    if (row->has_text || load->options->read.missing_values.count > 0) {
        TC_TRY(copy_cells(load, row));
        placed.cell_count = (uint32_t)load->cells.count;
        return placed.cell_count > 0 ? stage(load, &placed, load->cells.items) : TC_OK;
    }
    return stage(load, &placed, row->cells);
}

static tc_status set_unit(tc_row_sink *sink, tc_bytes stream, uint32_t column, const char *unit)
{
    tc_load *load = (tc_load *)sink;
    uint32_t place[2] = {UINT32_MAX, column};
    tc_bytes first;
    TC_TRY(tc_name_check_unit(tc_bytes_text(unit)));
    TC_TRY(stream.len > 0 ? find_stream(load, stream, &place[0]) : TC_OK);
    TC_TRY(tc_first_units_add(&load->first_units, TC_BYTES_OF(place), tc_bytes_text(unit), &first));
    const char *name = tc_map_text(&sink->columns, column);
    return tc_bytes_equal(first, tc_bytes_text(unit)) ||
                   tc_import_given_unit(load->options, name) != NULL
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID,
                         "column '%.80s' is in %s, and further on in %s; import those parts to "
                         "different streams",
                         name, (const char *)first.data, unit);
}

const char *tc_load_unit(const tc_load *load, size_t stream, size_t column)
{
    const char *unit =
        tc_import_given_unit(load->options, tc_map_text(&load->sink.columns, column));
    const uint32_t places[][2] = {{(uint32_t)stream, (uint32_t)column},
                                  {UINT32_MAX, (uint32_t)column}};
    for (size_t i = 0; unit == NULL && i < TC_COUNT(places); i++) {
        size_t number = tc_map_find(&load->first_units.places, TC_BYTES_OF(places[i]));
        unit = number != TC_MAP_MISSING ? tc_map_text(&load->first_units.units, number) : NULL;
    }
    return unit;
}

tc_line_name tc_load_name_line(const tc_load *load, uint64_t line)
{
    const tc_file_part *part = tc_reading_find_part(&load->reading, line);
    return tc_input_name_line(&part->label, line - part->lines_before);
}

void tc_load_locate_error(const tc_load *load, uint64_t line)
{
    const tc_file_part *part = tc_reading_find_part(&load->reading, line);
    tc_input_locate_error(&part->label, line - part->lines_before);
}

tc_status tc_load_read(tc_load *load)
{
    const tc_import_options *options = load->options;
    load->sink = (tc_row_sink){put_row, .chooses_former = chooses_former, .set_unit = set_unit};
    load->reading = (tc_reading){&options->read,    &load->sink,     options->format,
                                 options->encoding, options->sheets, .members = options->members};
    TC_TRY(tc_reading_run(&load->reading, options->path));
    TC_EACH (unit, &options->units) {
        const char *equals = strrchr(*unit, '=');
        if (equals == NULL ||
            tc_map_find(&load->sink.columns, tc_bytes_at(*unit, (size_t)(equals - *unit))) ==
                TC_MAP_MISSING) {
            return TC_FAIL(TC_ERR_INVALID, "--unit %.80s names no column of %s", *unit,
                           load->reading.file.name);
        }
    }
    return tc_buf_status(&load->sink.notes);
}
