#include "client/gateway/promql/reply.h"

#include "base/number.h"
#include "client/gateway/promql/value_text.h"

void tc_pq_reply_begin(tc_buf *body, tc_json *json)
{
    tc_json_open(body, json);
    tc_json_begin_object(json, NULL);
    tc_json_text(json, "status", "success");
}

static void put_notes(tc_json *json, const char *key, const tc_map *notes)
{
    if (notes->keys.count > 0) {
        tc_json_begin_array(json, key);
        for (size_t i = 0; i < notes->keys.count; i++) {
            tc_json_text(json, NULL, tc_map_text(notes, i));
        }
        tc_json_end(json);
    }
}

tc_status tc_pq_reply_check(const tc_json *json)
{
    return json->out->len <= TC_PQ_MAX_REPLY_BYTES
               ? tc_buf_status(json->out)
               : TC_FAIL(TC_ERR_LIMIT, "a reply has at most %d MiB", TC_PQ_MAX_REPLY_BYTES >> 20);
}

tc_status tc_pq_reply_end(const tc_pq_account *account, tc_json *json)
{
    put_notes(json, "warnings", &account->warnings);
    put_notes(json, "infos", &account->infos);
    tc_json_end(json);
    tc_status status = tc_pq_reply_check(json);
    tc_json_close(json);
    return status;
}

void tc_pq_reply_labels(tc_json *json, const char *key, tc_pq_labels labels)
{
    tc_json_begin_object(json, key);
    TC_EACH (label, &labels) {
        tc_json_text(json, label->key, label->value);
    }
    tc_json_end(json);
}

/* Samples are most of a reply, and need no escapes. So they go straight into its text, after the
 * writer has put down a bracket as though it were a number. */
static void put_sample(int64_t time_ms, double value, tc_buf *out)
{
    tc_pq_put_time(time_ms, out);
    tc_buf_put(out, tc_bytes_text(",\""));
    tc_pq_put_value(value, out);
    tc_buf_put(out, tc_bytes_text("\"]"));
}

/* A part of the reply's text. */
typedef struct {
    uint32_t start, len;
} printed;

/* Most series repeat times, and many values, which are quicker copied than printed. */
static void put_again(printed earlier, tc_buf *out)
{
    uint8_t *to = tc_buf_extend(out, earlier.len);
    if (to != NULL) {
        memcpy(to, out->data + earlier.start, earlier.len);
    }
}

static void put_steps(tc_pq_steps steps, const double *values, printed *times, tc_buf *out)
{
    printed value = {0};
    for (size_t i = 0, last = 0; i < steps.count && out->len <= TC_PQ_MAX_REPLY_BYTES; i++) {
        if (tc_pq_is_absent(values[i])) {
            continue;
        }
        if (value.len > 0) {
            tc_buf_u8(out, ',');
        }
        uint32_t start = (uint32_t)out->len;
        if (times[i].len > 0) {
            put_again(times[i], out);
        } else {
            tc_buf_u8(out, '[');
            tc_pq_put_time(tc_pq_time_at(steps, i), out);
            tc_buf_put(out, tc_bytes_text(",\""));
            times[i] = (printed){start, (uint32_t)out->len - start};
        }
        start = (uint32_t)out->len;
        if (value.len > 0 &&
            tc_value_double(values[i]).as.i == tc_value_double(values[last]).as.i) {
            put_again(value, out);
        } else {
            tc_pq_put_value(values[i], out);
            tc_buf_put(out, tc_bytes_text("\"]"));
            value = (printed){start, (uint32_t)out->len - start};
            last = i;
        }
    }
}

static void begin_series(tc_json *json, tc_pq_labels labels)
{
    tc_json_begin_object(json, NULL);
    tc_pq_reply_labels(json, "metric", labels);
    tc_json_raw(json, "values", tc_bytes_text("["));
}

static tc_status end_series(tc_json *json, size_t count, tc_pq_account *account)
{
    tc_buf_u8(json->out, ']');
    tc_json_end(json);
    TC_TRY(tc_pq_reply_check(json));
    return tc_pq_spend(account, 16 * count);
}

static tc_status put_samples(tc_json *json, const tc_pq_read_series *series, tc_pq_account *account)
{
    const tc_pq_samples *samples = &series->samples;
    begin_series(json, series->labels);
    for (size_t i = 0; i < samples->values.count && json->out->len <= TC_PQ_MAX_REPLY_BYTES; i++) {
        tc_buf_put(json->out, tc_bytes_text(i > 0 ? ",[" : "["));
        put_sample(samples->times_ms.items[i], samples->values.items[i], json->out);
    }
    return end_series(json, samples->values.count, account);
}

static tc_status put_matrix(tc_json *json, tc_pq_evaluation *e)
{
    if (e->samples != NULL) {
        TC_EACH (series, &e->samples->series) {
            TC_TRY(series->samples.values.count > 0 ? put_samples(json, series, e->account)
                                                    : TC_OK);
        }
    }
    printed *times;
    TC_TRY(TC_NEW(times, e->result.steps.count));
    tc_status status = TC_OK;
    tc_pq_vector_sort_by_labels(&e->result);
    for (size_t i = 0; i < e->result.count && status == TC_OK; i++) {
        begin_series(json, e->result.items[i].labels);
        put_steps(e->result.steps, e->result.items[i].values, times, json->out);
        status = end_series(json, e->result.steps.count, e->account);
    }
    free(times);
    return status;
}

static tc_status put_vector(tc_json *json, const tc_pq_vector *vector)
{
    TC_EACH (series, vector) {
        tc_json_begin_object(json, NULL);
        tc_pq_reply_labels(json, "metric", series->labels);
        tc_json_raw(json, "value", tc_bytes_text("["));
        put_sample(vector->steps.start_ms, series->values[0], json->out);
        tc_json_end(json);
        TC_TRY(tc_pq_reply_check(json));
    }
    return TC_OK;
}

/* A scalar or a string. */
static tc_status put_single(tc_json *json, const tc_pq_node *root, const tc_pq_evaluation *e)
{
    tc_buf *text = &e->account->key;
    text->len = 0;
    tc_pq_put_time(e->steps.start_ms, text);
    tc_json_raw(json, NULL, tc_buf_view(text));
    text->len = 0;
    if (root->type == TC_PQ_SCALAR) {
        tc_pq_put_without_exponent(e->result.items[0].values[0], text);
    }
    tc_json_text(json, NULL, root->type == TC_PQ_SCALAR ? tc_buf_text(text) : root->text);
    return tc_buf_status(text);
}

tc_status tc_pq_reply_result(tc_json *json, const tc_pq_node *root, bool is_range,
                             tc_pq_evaluation *evaluation)
{
    tc_pq_type type = is_range ? TC_PQ_MATRIX : root->type;
    tc_json_begin_object(json, "data");
    tc_json_text(json, "resultType",
                 type == TC_PQ_MATRIX   ? "matrix"
                 : type == TC_PQ_VECTOR ? "vector"
                                        : tc_pq_type_name(type));
    tc_json_begin_array(json, "result");
    TC_TRY(type == TC_PQ_MATRIX   ? put_matrix(json, evaluation)
           : type == TC_PQ_VECTOR ? put_vector(json, &evaluation->result)
                                  : put_single(json, root, evaluation));
    tc_json_end(json);
    tc_json_end(json);
    return TC_OK;
}
