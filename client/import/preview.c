/* preview: says how a file was read, in place of an import's last pass. */
#include "base/clock.h"
#include "base/text.h"
#include "base/zone.h"
#include "client/import/load.h"

#include <inttypes.h>

typedef struct {
    uint64_t integers, doubles, texts;
} column_tally;

typedef struct {
    uint64_t rows;
    int64_t last_ns;
} stream_tally;

static tc_status tally(const tc_load *load, column_tally *columns, stream_tally *streams)
{
    TC_TRY(tc_staging_rewind(load->staging));
    for (;;) {
        tc_row_block block;
        TC_TRY(tc_staging_next(load->staging, &block));
        if (block.count == 0) {
            return TC_OK;
        }
        streams[block.head->stream].rows += block.count;
        streams[block.head->stream].last_ns = tc_row_block_at(&block, block.count - 1)->time_ns;
        for (size_t cell = 0; cell < block.head->cell_count; cell++) {
            column_tally *column = &columns[tc_row_block_column(&block, cell)];
            tc_type type = tc_row_block_value(&block, 0, cell).type;
            *(type == TC_TYPE_INT    ? &column->integers
              : type == TC_TYPE_TEXT ? &column->texts
                                     : &column->doubles) += block.count;
        }
    }
}

static const char *unit_name(int64_t unit_ns)
{
    return unit_ns == TC_NS_PER_S    ? "seconds since 1970"
           : unit_ns == TC_NS_PER_MS ? "milliseconds since 1970"
           : unit_ns == 1000         ? "microseconds since 1970"
                                     : "nanoseconds since 1970";
}

/* The name of a column that is not stored has not been checked. */
static const char *shown(const tc_map *names, size_t at)
{
    return tc_text_is_printable(names->keys.items[at]) ? tc_map_text(names, at) : "(unprintable)";
}

static void put_layout(const tc_load *load, tc_buf *out)
{
    static const char *const orders[] = {"dates that have only one reading",
                                         "dates with the day first", "dates with the month first",
                                         "dates with the year first"};
    const tc_csv_layout *layout = &load->reading.layout;
    const tc_input *table = load->reading.table;
    const char quoted[] = {'\'', layout->header.separator, '\'', 0};
    if (table->counts == TC_COUNTS_LINES) {
        tc_buf_printf(out, "separator:    %s\n", layout->header.separator == '\t' ? "tab" : quoted);
    }
    tc_buf_printf(out, "decimal mark: %s\n", load->sink.decimal_mark == ',' ? "comma" : "point");
    if (table->counts != TC_COUNTS_RECORDS) {
        tc_buf_printf(out, "header:       %s\nfirst row:    %s\n",
                      layout->header.line > 0 ? tc_input_name_line(table, layout->header.line).text
                                              : "none",
                      tc_input_name_line(table, layout->header.rows_line).text);
    }
    tc_buf_printf(out, "time:         ");
    for (size_t i = 0; i < layout->time.count; i++) {
        tc_buf_printf(out, "'%s', ", shown(&layout->names, layout->time.cells[i]));
    }
    tc_buf_printf(out, "as %s\n",
                  layout->time.unix_unit_ns != 0 ? unit_name(layout->time.unix_unit_ns)
                                                 : orders[layout->time.order]);
}

static void put_columns(const tc_load *load, const column_tally *columns, tc_buf *out)
{
    const tc_map *names = &load->sink.columns, *texts = &load->sink.text_columns;
    for (size_t i = 0; i < names->keys.count; i++) {
        const column_tally *column = &columns[i];
        const tc_csv_layout *layout = &load->reading.layout;
        size_t cell = tc_map_find(&layout->names, names->keys.items[i]);
        tc_column_role role = cell != TC_MAP_MISSING ? layout->roles[cell] : TC_ROLE_VALUE;
        const char *unit = load->targets.count == 1 ? tc_load_unit(load, 0, i) : NULL;
        if (column->texts > 0) {
            tc_buf_printf(out, "column:       '%s', %" PRIu64 " texts\n", shown(names, i),
                          column->texts);
        }
        if (!load->is_left_out[i] && column->integers + column->doubles > 0) {
            tc_buf_printf(out, "column:       '%s', %" PRIu64 " %s%s%s\n", shown(names, i),
                          column->integers + column->doubles,
                          column->doubles == 0    ? "integers"
                          : column->integers == 0 ? "doubles"
                                                  : "integers and doubles",
                          unit != NULL ? " in " : "", unit != NULL ? unit : "");
        } else if (role == TC_ROLE_TAG) {
            tc_buf_printf(out, "tag:          '%s'\n", shown(names, i));
        } else if (role != TC_ROLE_TIME && column->texts == 0 &&
                   tc_map_find(texts, names->keys.items[i]) == TC_MAP_MISSING) {
            tc_buf_printf(out, "skipped:      '%s', %s\n", shown(names, i),
                          role == TC_ROLE_SKIPPED ? "row names or --skip" : "no values");
        }
    }
    for (size_t i = 0; i < texts->keys.count; i++) {
        tc_buf_printf(out, "skipped:      '%s', text\n", shown(texts, i));
    }
}

static tc_status put_stream(const tc_load *load, size_t at, const stream_tally *stream, tc_buf *out)
{
    const tc_target *target = &load->targets.items[at];
    const tc_zone *zone = target->exists ? target->zone : load->zones.items[0];
    const char *window = target->old_window;
    char first[TC_TEXT_BYTES], last[TC_TEXT_BYTES];
    if (!target->exists) {
        TC_TRY(tc_load_new_window(load, target, &window));
    }
    tc_time_format(zone, target->first_ns, first);
    tc_time_format(zone, stream->last_ns, last);
    tc_buf_printf(out, "stream:       %s (%s), %" PRIu64 " rows, %s to %s, window %s, zone %s\n",
                  tc_map_text(&load->streams, at), target->exists ? "exists" : "new", stream->rows,
                  first, last, window, tc_zone_name(zone));
    return TC_OK;
}

static tc_status describe(const tc_load *load, column_tally *columns, stream_tally *streams,
                          tc_buf *out)
{
    TC_TRY(tally(load, columns, streams));
    const tc_reading *reading = &load->reading;
    const tc_input *label = &reading->parts.items[0].label;
    tc_buf_printf(
        out, "encoding:     %s%s%s\nformat:       %s\n",
        label->encoding != NULL ? label->encoding : "UTF-8", label->was_gzip ? ", gzip" : "",
        (reading->table != NULL ? reading->table : &reading->file)->had_cr ? ", CR line ends" : "",
        tc_file_format_name(reading->format));
    TC_EACH (part, &reading->parts) {
        if (strcmp(part->label.name, reading->file.name) != 0) {
            tc_buf_printf(out, "part:         %s\n", part->label.name);
        }
    }
    if (reading->table != NULL) {
        put_layout(load, out);
    } else if (reading->format == TC_FORMAT_LINE) {
        tc_buf_printf(out, "time:         %s\n", unit_name(load->options->read.precision_ns));
    }
    put_columns(load, columns, out);
    for (size_t i = 0; i < load->targets.count; i++) {
        if (load->targets.items[i].has_points) {
            TC_TRY(put_stream(load, i, &streams[i], out));
        }
    }
    return tc_buf_status(out);
}

tc_status tc_load_preview(const tc_load *load, tc_buf *out)
{
    column_tally *columns;
    stream_tally *streams;
    TC_TRY(TC_NEW(columns, load->sink.columns.keys.count));
    tc_status status = TC_NEW(streams, load->targets.count);
    TC_THEN(status, describe(load, columns, streams, out));
    free(columns);
    free(streams);
    return status;
}
