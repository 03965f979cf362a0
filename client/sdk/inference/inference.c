/* inference: cuts a stream into buckets, and runs a model on those that have the right points. */
#include "client/sdk/session/stream.h"

#include <math.h>

enum {
    MAX_BUCKETS = 1 << 26,
    /* A batch is run once it is full, or once this many buckets wait for it. */
    MAX_WAITING = 4096
};

typedef struct {
    bool has_input;
    uint64_t points_found;
} bucket;

struct tc_inference {
    tc_model *model;
    tc_stream *stream; /* whose zone the grid borrows */
    tc_scan *scan;
    tc_grid grid;
    tc_range asked, cells;
    size_t channels, points_needed;
    bool has_channels_last;

    /* The scan's next row, once it has been read. */
    int64_t row_ns;
    const tc_value *row;
    bool has_row;

    /* The bucket being filled is cell `cells.from`, and goes to input number `input_count`. */
    uint64_t *counts; /* for each channel */
    bool has_odd_value;
    double *inputs, *scores;
    size_t input_count;

    /* Those before it that have not all been handed out. */
    bucket waiting[MAX_WAITING];
    size_t waiting_count, next_bucket, next_input, bucket_count;
    bool has_run;
    uint64_t points_found;
};

/* An input's channels are its second dimension, which may go on into later ones; or failing that,
 * its last. A flat one has them one after another. */
static tc_status find_channels(const tc_model *model, size_t columns, bool *are_last)
{
    size_t rank = tc_model_input_rank(model), size = tc_model_input_size(model);
    size_t first = rank > 0 ? tc_model_input_dimension(model, 0) : 1,
           last = rank > 0 ? tc_model_input_dimension(model, rank - 1) : 1;
    if (rank < 3) {
        *are_last = first != columns && last == columns;
        return columns > 0 && size % columns == 0
                   ? TC_OK
                   : TC_FAIL(TC_ERR_INVALID,
                             "the model takes %zu numbers, which %zu columns cannot share", size,
                             columns);
    }
    size_t channels = first * tc_model_input_dimension(model, 1), leading = channels;
    for (size_t i = 2; i + 1 < rank && leading < columns; i++) {
        leading *= tc_model_input_dimension(model, i);
    }
    *are_last = leading != columns;
    return leading == columns || last == columns
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID,
                         "the model takes %zu channel%s, or %zu if they are its last dimension, "
                         "and there %s %zu column%s; name the ones to use",
                         channels, channels == 1 ? "" : "s", last, columns == 1 ? "is" : "are",
                         columns, columns == 1 ? "" : "s");
}

static tc_status lay_out(tc_inference *made, tc_stream *stream, const char *every)
{
    tc_period period;
    tc_range range = made->asked, data = {0};
    TC_TRY(tc_period_parse(every, &period));
    if (range.from == TC_TIME_MIN || range.to == TC_TIME_MAX) {
        TC_TRY(tc_stream_extent(stream, &data.from, &data.to));
        range.from = range.from == TC_TIME_MIN ? data.from : range.from;
        range.to = tc_range_is_empty(data)   ? range.from
                   : range.to == TC_TIME_MAX ? data.to
                                             : range.to;
    }
    if (!tc_range_is_empty(range)) {
        made->grid = tc_grid_near(period, tc_stream_zone(stream), range.from);
        made->cells = tc_grid_touched(&made->grid, range);
    }
    made->bucket_count = (uint64_t)made->cells.to - (uint64_t)made->cells.from;
    return made->bucket_count <= MAX_BUCKETS
               ? TC_OK
               : TC_FAIL(TC_ERR_LIMIT, "an inference has at most %d buckets; use a shorter range",
                         MAX_BUCKETS);
}

static tc_status make_room(tc_inference *made)
{
    size_t batch = tc_model_batch_size(made->model);
    made->channels = tc_scan_column_count(made->scan);
    TC_TRY(find_channels(made->model, made->channels, &made->has_channels_last));
    made->points_needed = tc_model_input_size(made->model) / TC_MAX(made->channels, (size_t)1);
    TC_TRY(TC_NEW(made->counts, made->channels));
    TC_TRY(TC_NEW(made->inputs, batch * tc_model_input_size(made->model)));
    return TC_NEW(made->scores, batch * tc_model_score_count(made->model));
}

tc_status tc_inference_open(tc_model *model, tc_stream *stream, const char *const *columns,
                            size_t column_count, const char *every, int64_t from_ns, int64_t to_ns,
                            tc_inference **inference)
{
    TC_TRY(TC_NEW(*inference, 1));
    tc_inference *made = *inference;
    made->model = model;
    made->stream = tc_stream_retain(stream);
    made->asked = (tc_range){from_ns, to_ns};
    tc_status status = lay_out(made, stream, every);
    TC_THEN(status, tc_scan_open(stream, columns, column_count, from_ns, to_ns, &made->scan));
    TC_THEN(status, make_room(made));
    if (status != TC_OK) {
        tc_inference_close(made);
        *inference = NULL;
    }
    return status;
}

size_t tc_inference_bucket_count(const tc_inference *inference)
{
    return inference->bucket_count;
}

size_t tc_inference_points_needed(const tc_inference *inference)
{
    return inference->points_needed;
}

uint64_t tc_inference_points_found(const tc_inference *inference)
{
    return inference->points_found;
}

static tc_range times_of(const tc_inference *all, int64_t cell)
{
    return tc_range_clip(tc_grid_times(&all->grid, (tc_range){cell, cell + 1}), all->asked);
}

static void take_row(tc_inference *all)
{
    double *input = all->inputs + all->input_count * tc_model_input_size(all->model);
    for (size_t channel = 0; channel < all->channels; channel++) {
        if (all->row[channel].type == TC_TYPE_NONE) {
            continue;
        }
        double value = tc_value_to_double(all->row[channel]);
        if (all->counts[channel] < all->points_needed) {
            input[all->has_channels_last ? all->counts[channel] * all->channels + channel
                                         : channel * all->points_needed + all->counts[channel]] =
                value;
        }
        all->counts[channel]++;
        all->has_odd_value |= !isfinite(value);
    }
}

/* Points that were written before the first bucket meanwhile are passed over. */
static tc_status fill_bucket(tc_inference *all)
{
    tc_range times = times_of(all, all->cells.from);
    for (;; all->has_row = false) {
        if (!all->has_row) {
            TC_TRY(tc_scan_next(all->scan, &all->row_ns, &all->row));
            all->has_row = true;
        }
        if (all->row == NULL || all->row_ns >= times.to) {
            break;
        }
        if (all->row_ns >= times.from) {
            take_row(all);
        }
    }
    uint64_t found = all->points_needed;
    for (size_t channel = 0; channel < all->channels; channel++) {
        found = found == all->points_needed ? all->counts[channel] : found;
        all->counts[channel] = 0;
    }
    bool has_input = found == all->points_needed && !all->has_odd_value;
    all->waiting[all->waiting_count++] = (bucket){has_input, found};
    all->input_count += has_input;
    all->has_odd_value = false;
    all->cells.from++;
    return TC_OK;
}

static tc_status run_batch(tc_inference *all)
{
    while (!tc_range_is_empty(all->cells) && all->waiting_count < MAX_WAITING &&
           all->input_count < tc_model_batch_size(all->model)) {
        TC_TRY(fill_bucket(all));
    }
    if (all->waiting_count == 0) {
        return TC_FAIL(TC_ERR_INVALID, "there is no further bucket");
    }
    TC_TRY(tc_model_run(all->model, all->inputs, all->input_count, all->scores));
    all->has_run = true;
    return TC_OK;
}

tc_status tc_inference_next(tc_inference *inference, int64_t *start_ns, int64_t *end_ns,
                            const double **scores)
{
    *scores = NULL;
    if (inference->has_run && inference->next_bucket == inference->waiting_count) {
        inference->waiting_count = inference->input_count = 0;
        inference->next_bucket = inference->next_input = 0;
        inference->has_run = false;
    }
    if (!inference->has_run) {
        TC_TRY(run_batch(inference));
    }
    tc_range times =
        times_of(inference, inference->cells.from -
                                (int64_t)(inference->waiting_count - inference->next_bucket));
    const bucket *next = &inference->waiting[inference->next_bucket++];
    *start_ns = times.from;
    *end_ns = times.to;
    inference->points_found = next->points_found;
    if (next->has_input) {
        *scores =
            inference->scores + inference->next_input++ * tc_model_score_count(inference->model);
    }
    return TC_OK;
}

void tc_inference_close(tc_inference *inference)
{
    if (inference != NULL) {
        tc_scan_close(inference->scan);
        tc_stream_close(inference->stream);
        free(inference->counts);
        free(inference->inputs);
        free(inference->scores);
        free(inference);
    }
}
