/* model: adds and opens models, and runs them with a server's help. */
#include "client/core/inference/encrypted.h"
#include "client/core/inference/evaluate.h"
#include "client/core/inference/onnx.h"
#include "client/core/inference/variation.h"
#include "client/sdk/inference/model_store.h"
#include "proto/api/infer.h"

#include <math.h>

struct tc_model {
    tc_client *client;
    tc_network network;
    tc_encrypted_network *encrypted;
    bool is_local;
    tc_arena reply;
    tc_infer_traffic traffic;
    tc_variation variation;
};

/* Sending the same ciphertext again, to any frontend, reveals nothing more. */
static tc_status exchange(void *context, const tc_product *product, const tc_hash *weights_hash,
                          tc_bytes *reply)
{
    tc_model *model = context;
    tc_attempt attempt = tc_attempt_begin(model->client, 0);
    tc_status status;
    do {
        tc_call *call;
        status = tc_attempt_call(&attempt, TC_METHOD_INFER, &call);
        TC_THEN(status, tc_api_call_infer(call, product, weights_hash, &model->reply, reply,
                                          &model->traffic));
        tc_attempt_end_call(&attempt, call);
    } while (tc_attempt_again(&attempt, &status));
    switch (status) {
    case TC_ERR_FORMAT:
        return TC_FAIL(status, "the server's release has no inference");
    case TC_ERR_INVALID:
    case TC_ERR_NOT_FOUND:
        return attempt.heard == TC_HEARD_NOTHING
                   ? status
                   : TC_FAIL(TC_ERR_VERIFY,
                             "verification failed: the server refuses a sound request (%s)",
                             tc_last_error());
    default:
        return status;
    }
}

static tc_status load(tc_client *client, tc_bytes packed, tc_model **model)
{
    TC_TRY(TC_NEW(*model, 1));
    tc_model *made = *model;
    made->client = client;
    tc_status status = tc_network_load(packed, &made->network);
    TC_THEN(status, tc_encrypted_network_new(&made->network, exchange, made, &made->encrypted));
    if (status != TC_OK) {
        tc_model_close(made);
        *model = NULL;
    }
    return status;
}

tc_status tc_client_add_model(tc_client *client, const char *name, const void *onnx, size_t len)
{
    tc_buf packed = {0};
    tc_model *model = NULL;
    tc_status status = tc_model_store_check_name(name);
    TC_THEN(status, tc_onnx_convert(tc_bytes_at(onnx, len), &packed));
    TC_THEN(status, load(client, tc_buf_view(&packed), &model));
    tc_model_close(model);
    TC_THEN(status, tc_model_store_put(client, name, tc_buf_view(&packed)));
    tc_buf_free(&packed);
    return status;
}

tc_status tc_model_open(tc_client *client, const char *name, tc_model **model)
{
    tc_buf packed = {0};
    *model = NULL;
    tc_status status = tc_model_store_get(client, name, &packed);
    TC_THEN(status, load(client, tc_buf_view(&packed), model));
    tc_buf_free(&packed);
    return status;
}

void tc_model_close(tc_model *model)
{
    if (model != NULL) {
        tc_encrypted_network_free(model->encrypted);
        tc_network_free(&model->network);
        tc_arena_free(&model->reply);
        tc_variation_free(&model->variation);
        free(model);
    }
}

size_t tc_model_input_size(const tc_model *model)
{
    return tc_network_input_size(&model->network);
}

size_t tc_model_score_count(const tc_model *model)
{
    return tc_network_output_size(&model->network);
}

size_t tc_model_input_rank(const tc_model *model)
{
    return model->network.stored->n_input_shape;
}

size_t tc_model_input_dimension(const tc_model *model, size_t index)
{
    TC_ASSERT(index < tc_model_input_rank(model));
    return model->network.stored->input_shape[index];
}

size_t tc_model_batch_size(const tc_model *model)
{
    return model->network.batch;
}

void tc_model_set_local(tc_model *model, bool is_local)
{
    model->is_local = is_local;
}

uint64_t tc_model_traffic_bytes(const tc_model *model)
{
    return model->traffic.sent + model->traffic.received;
}

uint64_t tc_model_weight_traffic_bytes(const tc_model *model)
{
    return model->traffic.weights;
}

static void spoil_unless_finite(const double *input, size_t size, double *scores,
                                size_t score_count)
{
    bool is_finite = true;
    for (size_t i = 0; i < size; i++) {
        is_finite &= fabs(input[i]) < INFINITY;
    }
    for (size_t i = 0; !is_finite && i < score_count; i++) {
        scores[i] = NAN;
    }
}

tc_status tc_model_run(tc_model *model, const double *inputs, size_t count, double *scores)
{
    const tc_network *network = &model->network;
    size_t in = tc_model_input_size(model), out = tc_model_score_count(model);
    for (size_t first = 0; first < count; first += network->batch) {
        size_t batch = TC_MIN(count - first, network->batch);
        TC_TRY(model->is_local
                   ? tc_network_evaluate(network, tc_local_multiplier(), batch, inputs + first * in,
                                         scores + first * out)
                   : tc_encrypted_network_evaluate(model->encrypted, batch, inputs + first * in,
                                                   scores + first * out));
    }
    for (size_t i = 0; i < count; i++) {
        spoil_unless_finite(inputs + i * in, in, scores + i * out, out);
    }
    return tc_variation_add(&model->variation, inputs, in, count);
}

bool tc_model_rounds_coarsely(const tc_model *model)
{
    return tc_network_rounds_input(&model->network) && tc_variation_is_lost(&model->variation);
}
