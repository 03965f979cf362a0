#include "client/formats/exports/prometheus_json.h"

#include "base/clock.h"
#include "base/name.h"
#include "base/number.h"
#include "client/formats/exports/json_walk.h"

/* VictoriaMetrics gives all of a line's values before their times. */
enum {
    MAX_WAITING_VALUES = 1 << 23
};

typedef struct {
    tc_json_walk walk;
    const tc_read_options *options;
    tc_row_sink *sink;
    size_t series_depth; /* of the values in the series under way; 0 outside one */
    uint64_t series_count;
    tc_buf labels, stream;
    int64_t time_ns;
    TC_VEC(double) waiting;
    size_t times;
} reader;

static tc_status put(reader *r, double value)
{
    tc_row_cell cell = {.value = tc_value_double(value)};
    TC_TRY(tc_buf_status(r->labels.failed ? &r->labels : &r->stream));
    TC_TRY(tc_row_sink_column(r->sink, tc_bytes_text("value"), &cell.column));
    return r->sink->put(r->sink,
                        &(tc_row){r->series_count + 1, tc_buf_view(&r->stream),
                                  tc_wall_time_at(r->time_ns), .cells = &cell, .cell_count = 1});
}

static tc_status read_value(tc_bytes text, double *number)
{
    tc_value value = tc_value_double(NAN);
    bool is_number = text.len == 0 || tc_text_is(text, "nan") ||
                     tc_number_parse(text, '.', &value) || tc_cell_infinity(text, &value);
    *number = tc_value_to_double(value);
    return is_number ? TC_OK
                     : TC_FAIL(TC_ERR_INVALID, "the sample '%.*s' is not a number", TC_QUOTE(text));
}

static tc_status read_time(reader *r, tc_bytes text, int64_t unit_ns)
{
    return tc_cell_unix_time(text, unit_ns, &r->time_ns)
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "'%.*s' is not a time within the years 1678 to 2261",
                         TC_QUOTE(text));
}

static tc_status read_label(reader *r, tc_json_event event, tc_bytes text)
{
    if (r->walk.depth == r->series_depth && event == TC_JSON_CLOSES) {
        tc_buf_put(&r->stream, tc_buf_view(&r->labels));
    } else if (event == TC_JSON_STRING && tc_text_is(tc_json_walk_key(&r->walk), "__name__")) {
        tc_row_name_start(r->options->stream, text, &r->stream);
    } else if (event == TC_JSON_STRING) {
        tc_row_name_label(tc_json_walk_key(&r->walk), text, &r->labels);
    }
    return r->labels.len <= TC_MAX_NAME_BYTES
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "a series' labels take more than %d bytes",
                         TC_MAX_NAME_BYTES);
}

static tc_status read_sample(reader *r, tc_bytes member, tc_bytes text)
{
    const tc_json_walk *walk = &r->walk;
    double value;
    if (tc_text_is(member, "timestamps")) {
        TC_TRY(read_time(r, text, TC_NS_PER_MS));
        return r->times < r->waiting.count
                   ? put(r, r->waiting.items[r->times++])
                   : TC_FAIL(TC_ERR_INVALID, "a series has more times than values before them");
    }
    if (tc_text_is(member, "values") && walk->depth == r->series_depth + 1) {
        TC_TRY(read_value(text, &value));
        return r->waiting.count < MAX_WAITING_VALUES
                   ? TC_PUSH(&r->waiting, value)
                   : TC_FAIL(TC_ERR_INVALID,
                             "a line has more than %d values; export with max_rows_per_line",
                             MAX_WAITING_VALUES);
    }
    if (walk->levels[walk->depth].count == 0) {
        return read_time(r, text, TC_NS_PER_S);
    }
    TC_TRY(read_value(text, &value));
    return put(r, value);
}

static tc_status visit(tc_json_walk *walk, tc_json_event event, tc_bytes text)
{
    reader *r = (reader *)walk;
    tc_bytes key = tc_json_walk_key(walk);
    bool is_scalar = event != TC_JSON_OPENS && event != TC_JSON_CLOSES;
    if (r->series_depth == 0 && event == TC_JSON_OPENS && tc_text_is(key, "metric")) {
        r->series_depth = walk->depth;
        r->labels.len = r->waiting.count = r->times = 0;
        tc_row_name_start(r->options->stream, (tc_bytes){0}, &r->stream);
    }
    if (r->series_depth == 0) {
        return event == TC_JSON_OPENS && tc_text_is_among(key, "value|values")
                   ? TC_FAIL(TC_ERR_INVALID, "a series has samples before its labels")
                   : TC_OK;
    }
    if (walk->depth < r->series_depth) {
        r->series_depth = 0;
        r->series_count++;
        return r->times == r->waiting.count
                   ? TC_OK
                   : TC_FAIL(TC_ERR_INVALID, "a series has more values than times");
    }
    tc_bytes member =
        tc_json_walk_keys(walk, walk->levels[r->series_depth].path_len,
                          walk->depth > r->series_depth ? walk->levels[r->series_depth + 1].path_len
                                                        : walk->path.len);
    if (tc_text_is_among(member, "histogram|histograms")) {
        return TC_FAIL(TC_ERR_INVALID, "native histograms cannot be stored; ask for "
                                       "histogram_count() or histogram_sum() of them");
    }
    return tc_text_is(member, "metric") ? read_label(r, event, text)
           : is_scalar && walk->depth > r->series_depth &&
                   tc_text_is_among(member, "value|values|timestamps")
               ? read_sample(r, member, text)
               : TC_OK;
}

tc_status tc_prometheus_json_read(tc_input *input, const tc_read_options *options,
                                  tc_row_sink *sink)
{
    reader r = {{.visit = visit}, options, .sink = sink};
    tc_status status = tc_json_walk_input(input, &r.walk);
    tc_buf_free(&r.labels);
    tc_buf_free(&r.stream);
    TC_VEC_FREE(&r.waiting);
    return status;
}
