#include "client/gateway/promql/reply.h"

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

/* Without times, the values are those of the steps. */
static tc_status put_series(tc_json *json, tc_pq_labels labels, const int64_t *times_ms,
                            tc_pq_steps steps, const double *values, tc_pq_account *account)
{
    tc_json_begin_object(json, NULL);
    tc_pq_reply_labels(json, "metric", labels);
    tc_json_raw(json, "values", tc_bytes_text("["));
    const char *opening = "[";
    for (size_t i = 0; i < steps.count && json->out->len <= TC_PQ_MAX_REPLY_BYTES; i++) {
        if (!tc_pq_is_absent(values[i])) {
            tc_buf_put(json->out, tc_bytes_text(opening));
            put_sample(times_ms != NULL ? times_ms[i] : tc_pq_time_at(steps, i), values[i],
                       json->out);
            opening = ",[";
        }
    }
    tc_buf_u8(json->out, ']');
    tc_json_end(json);
    TC_TRY(tc_pq_reply_check(json));
    return tc_pq_spend(account, 16 * steps.count);
}

static tc_status put_matrix(tc_json *json, tc_pq_evaluation *e)
{
    if (e->samples != NULL) {
        TC_EACH (series, &e->samples->series) {
            const tc_pq_samples *samples = &series->samples;
            tc_pq_steps all = {.count = samples->values.count};
            TC_TRY(all.count > 0 ? put_series(json, series->labels, samples->times_ms.items, all,
                                              samples->values.items, e->account)
                                 : TC_OK);
        }
    }
    tc_pq_vector_sort_by_labels(&e->result);
    TC_EACH (series, &e->result) {
        TC_TRY(put_series(json, series->labels, NULL, e->result.steps, series->values, e->account));
    }
    return TC_OK;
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
