/* read: an import's first pass, from text to sorted rows. */
#include "base/grid.h"
#include "base/name.h"
#include "base/text.h"
#include "base/zone.h"
#include "client/formats/csv_reader.h"
#include "client/formats/line_protocol.h"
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

/* Points `cells` at a copy of the row's, with numbers in place of texts. */
static tc_status number_texts(tc_load *load, const tc_row *row, const tc_row_cell **cells)
{
    load->cells.count = 0;
    for (size_t i = 0, number; i < row->cell_count; i++) {
        tc_row_cell cell = row->cells[i];
        if (cell.value.type == TC_TYPE_TEXT) {
            TC_TRY(tc_map_add(&load->texts, tc_bytes_text(cell.value.as.text), &number));
            cell.value.as.i = (int64_t)number;
        }
        TC_TRY(TC_PUSH(&load->cells, cell));
    }
    *cells = load->cells.items;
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

static tc_status put_row(tc_row_sink *sink, const tc_row *row)
{
    tc_load *load = (tc_load *)sink;
    tc_batched_row placed = {.cell_count = (uint32_t)row->cell_count,
                             .line = (uint32_t)TC_MIN(row->line, UINT32_MAX),
                             .text_hash = row->text_hash};
    tc_row_place *place = &placed.place;
    TC_TRY(find_stream(load, row->stream, &place->stream));
    if (sink->columns.keys.count + sink->text_columns.keys.count > MAX_COLUMN_NAMES) {
        return TC_FAIL(TC_ERR_LIMIT, "one import has at most %d column names", MAX_COLUMN_NAMES);
    }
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
    target->has_offsets |= row->time.offset_s != 0;
    TC_TRY(tc_local_time_place(&target->clock, &load->repeats, place->stream, zone, &row->time,
                               &place->time_ns));
    if (++load->rows % TC_LOAD_PROGRESS_ROWS == 0) {
        load->options->progress("reading", (double)load->input.read_bytes /
                                               (double)(load->input.size_bytes + 1));
    }
    const tc_row_cell *cells = row->cells;
    bool has_text = false;
    for (size_t i = 0; i < row->cell_count; i++) {
        has_text |= cells[i].value.type == TC_TYPE_TEXT;
    }
    TC_TRY(has_text ? number_texts(load, row, &cells) : TC_OK);
    return tc_staging_add(load->staging, &placed, cells);
}

static bool ends_with(const char *path, const char *suffix)
{
    return strlen(path) >= strlen(suffix) &&
           strcasecmp(path + strlen(path) - strlen(suffix), suffix) == 0;
}

tc_status tc_load_read(tc_load *load)
{
    const tc_import_options *options = load->options;
    bool is_lines = options->format == TC_FORMAT_LINE;
    if (options->format == TC_FORMAT_DETECT && options->read.header_line == 0) {
        TC_TRY(tc_line_protocol_detect(&load->input, &is_lines));
        is_lines = is_lines || ends_with(options->path, ".lp");
    }
    load->sink.put = put_row;
    load->sink.chooses_former = chooses_former;
    load->is_csv = !is_lines;
    if (load->is_csv) {
        TC_TRY(tc_csv_layout_find(&load->input, &options->read, &load->layout));
        return tc_csv_read(&load->input, &load->layout, &options->read, &load->sink);
    }
    if (options->read.time_columns.count + options->read.tag_columns.count > 0) {
        return TC_FAIL(TC_ERR_INVALID, "%s is line protocol, and --time and --tag are for CSV",
                       load->input.name);
    }
    return tc_line_protocol_read(&load->input, &options->read, tc_clock_now_ns(), &load->sink);
}
