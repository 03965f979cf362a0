/* infer_command: timecrypt infer. */
#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"
#include "client/cli/advice.h"
#include "client/cli/progress.h"
#include "client/cli/scores.h"

#define DOING "Running the model"

typedef struct {
    tc_invocation *call;
    tc_model *model;
    tc_score_rows rows;
    bool prints;

    /* From a file. */
    tc_input input;
    double *inputs, *scores;

    /* From a stream. */
    tc_stream *source, *target;
    tc_inference *inference;
    tc_writer *writer;
    tc_column **columns; /* the class, and then each score */
    size_t stored, unusable;
} inferring;

/* ---- Lines of a file ---- */

static bool is_padding(uint8_t byte)
{
    return byte == ' ' || byte == '\t' || byte == '"';
}

static tc_bytes trimmed(tc_bytes text)
{
    while (text.len > 0 && is_padding(text.data[0])) {
        text = tc_bytes_at(text.data + 1, text.len - 1);
    }
    while (text.len > 0 && is_padding(text.data[text.len - 1])) {
        text.len--;
    }
    return text;
}

/* Gives how many numbers it has. Empty cells at its end, as a spreadsheet may leave, are none. */
static tc_status parse_line(const inferring *all, tc_bytes line, double *numbers, size_t *count)
{
    size_t size = tc_model_input_size(all->model);
    while ((line = trimmed(line)).len > 0 && line.data[line.len - 1] == ',') {
        line.len--;
    }
    for (*count = 0; line.len > 0; ++*count) {
        const uint8_t *comma = memchr(line.data, ',', line.len);
        size_t len = comma != NULL ? (size_t)(comma - line.data) : line.len;
        tc_bytes cell = trimmed(tc_bytes_at(line.data, len));
        tc_value value;
        if (!tc_number_parse(cell, '.', &value)) {
            return TC_BAD_LINE(
                &all->input, all->input.line,
                "'%.*s' is not a number; the file needs numbers with commas between them, "
                "decimal points, and no header",
                TC_QUOTE(cell));
        }
        if (*count < size) {
            numbers[*count] = tc_value_to_double(value);
        }
        len += comma != NULL;
        line = tc_bytes_at(line.data + len, line.len - len);
    }
    return *count == 0 || *count == size
               ? TC_OK
               : TC_BAD_LINE(&all->input, all->input.line,
                             "it has %zu number%s, and the model takes %zu", *count,
                             TC_PLURAL(*count), size);
}

static tc_status read_batch(inferring *all, size_t *count)
{
    size_t size = tc_model_input_size(all->model), found;
    for (*count = 0; *count<tc_model_batch_size(all->model); *count += found> 0) {
        tc_bytes line;
        TC_TRY(tc_input_line(&all->input, &line));
        if (line.data == NULL) {
            break;
        }
        TC_TRY(parse_line(all, line, all->inputs + *count * size, &found));
    }
    return TC_OK;
}

/* The file is read twice, so that a fault in its last line shows at once. */
static tc_status run_on_file(inferring *all, const char *path)
{
    size_t batch = tc_model_batch_size(all->model), total = 0, count = 1;
    TC_TRY(TC_NEW(all->inputs, batch * tc_model_input_size(all->model)));
    TC_TRY(TC_NEW(all->scores, batch * all->rows.width));

    TC_TRY(tc_input_open(path, NULL, &all->input));
    for (; count > 0; total += count) {
        TC_TRY(read_batch(all, &count));
    }
    TC_TRY(tc_score_rows_check(&all->rows, total));
    TC_TRY(tc_input_rewind(&all->input));

    for (size_t done = 0; (count = total - done) > 0; done += count) {
        TC_TRY(read_batch(all, &count));
        if (count == 0 || count > total - done) {
            return TC_FAIL(TC_ERR_INVALID, "%s has changed while it was read", path);
        }
        TC_TRY(tc_model_run(all->model, all->inputs, count, all->scores));
        for (size_t i = 0; i < count; i++) {
            TC_TRY(tc_score_rows_add(&all->rows, 0, 0, all->scores + i * all->rows.width));
        }
        tc_progress_show(DOING, (double)(done + count) / (double)total);
    }
    return TC_OK;
}

/* ---- Buckets of a stream ---- */

static tc_status create_target(inferring *all, int64_t start_ns, int64_t end_ns)
{
    tc_stream_options *options;
    TC_TRY(tc_stream_options_new(&options));
    tc_stream_options_fit_window(options, (const int64_t[]){start_ns, end_ns}, 2,
                                 all->rows.width + 1);
    tc_status status = tc_stream_options_set_zone(options, tc_zone_name(all->rows.zone));
    TC_THEN(status, tc_stream_create(all->call->client, tc_cli_value(all->call, "into"), options,
                                     &all->target));
    tc_stream_options_free(options);
    TC_TRY(status);
    if (strcmp(tc_stream_name(all->target), tc_stream_name(all->source)) == 0) {
        return TC_FAIL(TC_ERR_INVALID, "--into needs another stream than the one that is read");
    }
    TC_TRY(tc_writer_new(all->call->client, &all->writer));
    TC_TRY(TC_NEW(all->columns, all->rows.width + 1));
    TC_TRY(tc_writer_column(all->writer, all->target, "class", &all->columns[0]));
    for (size_t i = 0; i < all->rows.width; i++) {
        char name[TC_TEXT_BYTES];
        snprintf(name, sizeof name, "score%zu", i);
        TC_TRY(tc_writer_column(all->writer, all->target, name, &all->columns[i + 1]));
    }
    return TC_OK;
}

static tc_status store(inferring *all, int64_t start_ns, int64_t end_ns, const double *scores)
{
    size_t place;
    if (!tc_scores_class(scores, all->rows.width, &place)) {
        all->unusable++;
        return TC_OK;
    }
    if (all->columns == NULL) {
        TC_TRY(create_target(all, start_ns, end_ns));
    }
    TC_TRY(tc_column_append_int(all->columns[0], start_ns, (int64_t)place));
    for (size_t i = 0; i < all->rows.width; i++) {
        TC_TRY(tc_column_append(all->columns[i + 1], start_ns, scores[i]));
    }
    all->stored++;
    return TC_OK;
}

/* The buckets that have no result. */
typedef struct {
    size_t count;
    int64_t first_ns;
    uint64_t points; /* of the first that has any, if one has */
} gaps;

static void warn_of_gaps(const inferring *all, gaps found)
{
    char start[TC_TEXT_BYTES];
    size_t needed = tc_inference_points_needed(all->inference);
    tc_time_format(all->rows.zone, found.first_ns, start);
    fprintf(stderr,
            "timecrypt: warning: %zu of %zu buckets have no result, since the model needs %zu "
            "points in each column; the one at %s has %" PRIu64 "%s\n",
            found.count, tc_inference_bucket_count(all->inference), needed, start, found.points,
            found.points == needed ? ", not all finite" : "");
}

static tc_status run_on_buckets(inferring *all)
{
    size_t count = tc_inference_bucket_count(all->inference);
    gaps found = {0};
    for (size_t done = 0; done < count; done++) {
        int64_t start_ns, end_ns;
        const double *scores;
        TC_TRY(tc_inference_next(all->inference, &start_ns, &end_ns, &scores));
        if (scores == NULL &&
            (found.count++ == 0 ||
             (found.points == 0 && tc_inference_points_found(all->inference) > 0))) {
            found.first_ns = start_ns;
            found.points = tc_inference_points_found(all->inference);
        }
        if (all->prints) {
            TC_TRY(tc_score_rows_add(&all->rows, start_ns, end_ns, scores));
        }
        if (scores != NULL && tc_cli_value(all->call, "into") != NULL) {
            TC_TRY(store(all, start_ns, end_ns, scores));
        }
        tc_progress_show(DOING, (double)(done + 1) / (double)count);
    }
    if (all->writer != NULL) {
        TC_TRY(tc_writer_finish(all->writer, 0));
    }
    tc_progress_clear();
    if (found.count > 0) {
        warn_of_gaps(all, found);
    }
    if (tc_cli_value(all->call, "into") != NULL) {
        fprintf(all->prints ? stderr : stdout, "Stored %zu result%s in %s.\n", all->stored,
                TC_PLURAL(all->stored), tc_cli_value(all->call, "into"));
    }
    return TC_OK;
}

static tc_status run_on_stream(inferring *all, const char *name)
{
    tc_invocation *call = all->call;
    const tc_names *columns = tc_cli_values(call, "column");
    int64_t from_ns, to_ns;
    TC_TRY(tc_stream_open(call->client, name, &all->source));
    TC_TRY(tc_cli_range(call, all->source, &from_ns, &to_ns));
    all->rows.zone = tc_stream_zone(all->source);
    TC_TRY(tc_inference_open(all->model, all->source, columns->items, columns->count,
                             tc_cli_value(call, "every"), from_ns, to_ns, &all->inference));
    if (all->prints) {
        TC_TRY(tc_score_rows_check(&all->rows, tc_inference_bucket_count(all->inference)));
    }
    return run_on_buckets(all);
}

/* ---- The command ---- */

static tc_status check_flags(const tc_invocation *call)
{
    static const char *const for_streams[] = {"every", "column", "from", "to", "tz", "into"};
    bool has_stream = call->arguments.operands.count == 2;
    if (has_stream == (tc_cli_value(call, "input") != NULL)) {
        return TC_FAIL(TC_ERR_INVALID, "infer takes either a STREAM or --input");
    }
    for (size_t i = 0; !has_stream && i < TC_COUNT(for_streams); i++) {
        if (tc_cli_value(call, for_streams[i]) != NULL) {
            return TC_FAIL(TC_ERR_INVALID, "--%s is for a stream, and does not go with --input",
                           for_streams[i]);
        }
    }
    return !has_stream || tc_cli_value(call, "every") != NULL
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "infer needs --every, the time that one input spans");
}

static tc_status infer(inferring *all)
{
    tc_invocation *call = all->call;
    const char *const *operands = call->arguments.operands.items,
                      *path = tc_cli_value(call, "input");
    unsigned style;
    TC_TRY(check_flags(call));
    TC_TRY(tc_cli_choice(call, "format", &style));
    TC_TRY(tc_cli_connect(call));
    TC_TRY(tc_model_open(call->client, operands[0], &all->model));
    tc_model_set_local(all->model, tc_cli_value(call, "local") != NULL);
    all->rows.width = tc_model_score_count(all->model);
    all->prints = tc_cli_value(call, "into") == NULL || style != TC_STYLE_DEFAULT;
    tc_progress_start();
    tc_status status = path != NULL ? run_on_file(all, path) : run_on_stream(all, operands[1]);
    tc_progress_clear();
    TC_TRY(status);
    if (tc_model_rounds_coarsely(all->model)) {
        tc_cli_warn("many of the inputs' numbers vary by less than 3% of the largest one, so "
                    "rounding loses them and the scores are probably wrong; start the model with a "
                    "BatchNormalization that centres and scales them");
    }
    if (all->unusable > 0) {
        fprintf(stderr,
                "timecrypt: warning: %zu result%s not stored, since the model's scores are not "
                "numbers\n",
                all->unusable, all->unusable == 1 ? " is" : "s are");
    }
    return all->prints ? tc_score_rows_print(&all->rows, (tc_listing_style)style) : TC_OK;
}

static tc_status run_infer(tc_invocation *call)
{
    inferring all = {.call = call, .input.fd = -1};
    tc_status status = infer(&all);
    tc_writer_free(all.writer);
    tc_inference_close(all.inference);
    tc_stream_close(all.target);
    tc_stream_close(all.source);
    tc_model_close(all.model);
    tc_input_close(&all.input);
    tc_score_rows_free(&all.rows);
    free((void *)all.columns);
    free(all.inputs);
    free(all.scores);
    return status;
}

const tc_command tc_infer_command = {
    .run = run_infer,
    .min_operands = 1,
    .max_operands = 2,
    .syntax =
        {
            .name = "infer",
            .operands = "MODEL [STREAM]",
            .summary = "label a stream's buckets with a model, on ciphertext",
            .details = "A bucket's points are one input, with a channel for each column. The "
                       "server computes the\n"
                       "linear layers without seeing them, and every product is verified. class is "
                       "the place of\n"
                       "the highest score, from 0.\n\n"
                       "  timecrypt infer activity watch --every 10s --into activities",
            .flags =
                {
                    {"every", "LENGTH", "the time that one input spans, such as 10s"},
                    {"column", "NAME", "the next channel; may be repeated (default: all columns)"},
                    {"from", "T", "the start (default: the first point)"},
                    {"to", "T", "the end (default: just after the last point)"},
                    {"tz", "ZONE", "the zone of those two times (default: the stream's)"},
                    {"into", "STREAM", "store the results there; print them only with --format"},
                    {"input", "FILE",
                     "in place of a stream: CSV, with one flattened input on each line"},
                    {"local", NULL,
                     "compute it all here, with the same results; cheaper for small models"},
                    {"format", TC_LISTING_STYLES,
                     "the output; only the table rounds (default: table)"},
                },
        },
};
