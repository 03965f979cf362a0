#include "client/formats/exports/nem12.h"

#include "base/checksum.h"
#include "base/number.h"
#include "client/formats/csv_header.h"
#include "client/formats/csv_time.h"

enum {
    MINUTES_PER_DAY = 1440,
    MARKET_OFFSET_S = 10 * 3600,
    /* The cells of a 200 record. */
    NMI_CELL = 1,
    CHANNEL_CELL = 4,
    UNIT_CELL = 7,
    MINUTES_CELL = 8
};

typedef struct {
    const tc_read_options *options;
    tc_row_sink *sink;
    tc_csv csv;
    bool has_several_meters, is_skipped;
    tc_buf stream, unit;
    uint32_t column;
    size_t intervals; /* in a day; 0 before the first channel */
    uint64_t nulls;

    /* A day waits for the 400 records that may follow it. */
    uint64_t day_line;
    int64_t day_s;
    tc_value values[MINUTES_PER_DAY];
} reader;

#define BAD_RECORD(r, ...) TC_BAD_LINE((r)->csv.input, (r)->csv.line, __VA_ARGS__)

static size_t count_at(const reader *r, size_t cell)
{
    tc_cursor in = tc_cursor_over(tc_csv_cell(&r->csv, cell));
    int64_t count = tc_text_digits(&in, 1, 4);
    return tc_cursor_done(&in) ? (size_t)count : 0;
}

static tc_status put_day(reader *r)
{
    for (size_t i = 0; r->day_line > 0 && !r->is_skipped && i < r->intervals; i++) {
        tc_row_cell cell = {r->column, .value = r->values[i]};
        tc_wall_time time = {r->day_s + (int64_t)(i * (MINUTES_PER_DAY / r->intervals) * 60), 0,
                             true, MARKET_OFFSET_S};
        r->nulls += cell.value.type == TC_TYPE_NONE;
        TC_TRY(tc_row_put(r->sink, r->csv.input,
                          &(tc_row){r->day_line, tc_buf_view(&r->stream), time, .cells = &cell,
                                    .cell_count = cell.value.type != TC_TYPE_NONE}));
    }
    r->day_line = 0;
    return TC_OK;
}

/* The format spells units in any case. */
static const char *spell_unit(reader *r)
{
    static const char *const units[] = {"Wh",  "kWh",  "MWh", "varh", "kvarh", "Mvarh",
                                        "VAh", "kVAh", "W",   "kW",   "kVA",   "kvar"};
    tc_bytes unit = tc_csv_cell(&r->csv, UNIT_CELL);
    for (size_t i = 0; i < TC_COUNT(units); i++) {
        if (tc_text_is(unit, units[i])) {
            return units[i];
        }
    }
    r->unit.len = 0;
    tc_buf_put(&r->unit, unit);
    return tc_buf_text(&r->unit);
}

static tc_status read_channel(reader *r)
{
    size_t minutes = count_at(r, MINUTES_CELL);
    tc_bytes channel = tc_csv_cell(&r->csv, CHANNEL_CELL);
    if (minutes == 0 || MINUTES_PER_DAY % minutes != 0 || channel.len == 0) {
        return BAD_RECORD(r, "a 200 record needs a channel, and intervals that divide a day");
    }
    r->intervals = MINUTES_PER_DAY / minutes;
    r->is_skipped = tc_names_have(&r->options->skipped_columns, channel);
    tc_row_name_start(r->options->stream, (tc_bytes){0}, &r->stream);
    tc_row_name_label(tc_bytes_text("nmi"),
                      r->has_several_meters ? tc_csv_cell(&r->csv, NMI_CELL) : (tc_bytes){0},
                      &r->stream);
    TC_TRY(tc_buf_status(&r->stream));
    TC_TRY(tc_row_sink_column(r->sink, channel, &r->column));
    tc_status status = r->is_skipped ? TC_OK
                                     : tc_row_sink_unit(r->sink, tc_buf_view(&r->stream), r->column,
                                                        spell_unit(r));
    return status == TC_ERR_INVALID ? BAD_RECORD(r, "%s", tc_last_error()) : status;
}

static bool says_null(const reader *r, size_t cell)
{
    return tc_text_starts_with(tc_csv_cell(&r->csv, cell), "N");
}

static tc_status read_day(reader *r)
{
    tc_cell_time date;
    tc_bytes quality = tc_csv_cell(&r->csv, 2 + r->intervals);
    if (r->intervals == 0 || !tc_cell_date(tc_csv_cell(&r->csv, 1), TC_ORDER_UNKNOWN, &date) ||
        date.has_clock || !date.year_first) {
        return BAD_RECORD(r, "a 300 record needs a 200 record before it, and a date as YYYYMMDD");
    }
    if (quality.len == 0 || !tc_is_letter(quality.data[0])) {
        return BAD_RECORD(r, "expected %zu intervals, and then their quality", r->intervals);
    }
    for (size_t i = 0; i < r->intervals; i++) {
        tc_bytes cell = r->csv.cells.items[2 + i];
        if (cell.len == 0 || says_null(r, 2 + r->intervals)) {
            r->values[i] = (tc_value){0};
        } else if (!tc_cell_number_with_either_mark(cell, &r->values[i])) {
            return BAD_RECORD(r, "interval %zu of %zu, '%.*s', is not a number", i + 1,
                              r->intervals, TC_QUOTE(cell));
        }
    }
    r->day_line = r->csv.line;
    r->day_s = date.wall.local_s;
    return TC_OK;
}

static tc_status read_quality(reader *r)
{
    size_t first = count_at(r, 1), last = count_at(r, 2);
    if (r->day_line == 0 || first == 0 || last < first || last > r->intervals) {
        return BAD_RECORD(r, "a 400 record must name intervals of the day before it");
    }
    for (size_t i = first - 1; i < last && says_null(r, 3); i++) {
        r->values[i] = (tc_value){0};
    }
    return TC_OK;
}

/* A spreadsheet may have saved it with its own, and with decimal commas. */
static tc_status find_separator(reader *r, tc_input *input)
{
    TC_TRY(tc_input_rewind(input));
    tc_bytes head = tc_input_ahead(input);
    r->csv.separator = ',';
    for (size_t at = TC_MIN(head.len, strlen("\"100\",")); at-- > 0;) {
        if (head.data[at] == ';' || head.data[at] == '\t') {
            r->csv.separator = (char)head.data[at];
        }
    }
    return TC_OK;
}

static tc_status count_meters(reader *r, tc_input *input)
{
    uint64_t first = 0;
    TC_TRY(tc_csv_start_at(input, r->csv.separator, 1, &r->csv));
    do {
        TC_TRY(tc_csv_next(&r->csv));
        if (count_at(r, 0) == 200) {
            uint64_t meter = tc_checksum(tc_csv_cell(&r->csv, NMI_CELL));
            first = first != 0 ? first : meter;
            r->has_several_meters = meter != first;
        }
    } while (r->csv.cells.count > 0 && !r->has_several_meters);
    return TC_OK;
}

static tc_status read_records(reader *r, tc_input *input)
{
    size_t last = 0;
    TC_TRY(find_separator(r, input));
    TC_TRY(count_meters(r, input));
    TC_TRY(tc_csv_start_at(input, r->csv.separator, 1, &r->csv));
    for (;;) {
        TC_TRY(tc_csv_next(&r->csv));
        size_t kind = count_at(r, 0);
        TC_TRY(kind == 400 ? read_quality(r) : put_day(r));
        if (r->csv.cells.count == 0) {
            break;
        }
        if (kind % 100 != 0 || kind == 0 || (kind > 500 && kind != 900)) {
            return BAD_RECORD(r, "'%.*s' is no kind of record in NEM12",
                              TC_QUOTE(r->csv.cells.items[0]));
        }
        TC_TRY(kind == 200 ? read_channel(r) : kind == 300 ? read_day(r) : TC_OK);
        last = kind;
    }
    if (r->nulls > 0) {
        TC_NOTE(&r->sink->notes, "passed over %llu interval%s without data",
                (unsigned long long)r->nulls, TC_PLURAL(r->nulls));
    }
    if (last != 900) {
        TC_NOTE(&r->sink->notes, "%s does not end with a 900 record, so it may be cut short",
                input->name);
    }
    return TC_OK;
}

tc_status tc_nem12_read(tc_input *input, const tc_read_options *options, tc_row_sink *sink)
{
    reader r = {options, .sink = sink};
    tc_status status = read_records(&r, input);
    tc_csv_free(&r.csv);
    tc_buf_free(&r.stream);
    tc_buf_free(&r.unit);
    return status;
}
