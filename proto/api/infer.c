#include "proto/api/infer.h"

#include "proto/api/parts.h"

static tc_status exchange(tc_call *call, const PB(InferRequest) * request, bool last,
                          uint64_t *sent, tc_arena *arena, const PB(InferResponse) * *response,
                          tc_infer_traffic *traffic)
{
    void *message;
    *sent += protobuf_c_message_get_packed_size(&request->base);
    TC_TRY(tc_message_send(call, &request->base, last));
    TC_TRY(tc_message_expect(call, TYPE(infer_response), TC_ERR_VERIFY, arena, &message));
    *response = message;
    traffic->received += protobuf_c_message_get_packed_size(message);
    return TC_OK;
}

tc_status tc_api_call_infer(tc_call *call, const tc_product *product, const tc_hash *weights_hash,
                            tc_arena *arena, tc_bytes *products, tc_infer_traffic *traffic)
{
    const tc_filter_bank *bank = &product->bank;
    const PB(InferResponse) * response;
    PB(InferRequest) request = TIMECRYPT__V1__INFER_REQUEST__INIT, second = request;
    request.outputs = (uint32_t)bank->outputs;
    request.channels = (uint32_t)bank->channels;
    request.n_taps = bank->tap_count;
    request.taps = (uint32_t *)bank->taps;
    request.weights_hash = tc_message_bytes(TC_BYTES_OF(*weights_hash));
    request.tile = (uint32_t)product->packing.tile;
    request.channels_per_polynomial = (uint32_t)product->packing.channels;
    request.outputs_per_polynomial = (uint32_t)product->packing.outputs;
    request.seed = tc_message_bytes(TC_BYTES_OF(product->seed));
    request.tiles = tc_message_bytes(product->tiles);
    TC_TRY(exchange(call, &request, false, &traffic->sent, arena, &response, traffic));
    if (response->needs_weights) {
        second.weights = tc_message_bytes(tc_bytes_at(bank->weights, tc_filter_bank_size(bank)));
        TC_TRY(exchange(call, &second, true, &traffic->weights, arena, &response, traffic));
    }
    *products = tc_message_view(response->products);
    return TC_OK;
}

tc_status tc_api_receive_product(tc_call *call, tc_arena *arena, tc_product *product,
                                 tc_hash *weights_hash)
{
    void *message;
    TC_TRY(tc_message_expect(call, TYPE(infer_request), TC_ERR_INVALID, arena, &message));
    const PB(InferRequest) *request = message;
    *product = (tc_product){
        {request->outputs, request->channels, request->n_taps, .taps = request->taps},
        {request->tile, request->channels_per_polynomial, request->outputs_per_polynomial},
        .tiles = tc_message_view(request->tiles)};
    TC_TRY(copy_exactly(request->seed, "a seed", &product->seed, sizeof product->seed));
    TC_TRY(copy_exactly(request->weights_hash, "a hash", weights_hash, sizeof *weights_hash));
    return tc_product_check(product);
}

tc_status tc_api_ask_for_weights(tc_call *call, tc_arena *arena, tc_bytes *weights)
{
    void *message;
    PB(InferResponse) response = TIMECRYPT__V1__INFER_RESPONSE__INIT;
    response.needs_weights = true;
    TC_TRY(tc_message_send(call, &response.base, false));
    TC_TRY(tc_message_expect(call, TYPE(infer_request), TC_ERR_INVALID, arena, &message));
    *weights = tc_message_view(((const PB(InferRequest) *)message)->weights);
    return TC_OK;
}

tc_status tc_api_send_products(tc_call *call, tc_bytes products)
{
    PB(InferResponse) response = TIMECRYPT__V1__INFER_RESPONSE__INIT;
    response.products = tc_message_bytes(products);
    return tc_message_send(call, &response.base, true);
}
