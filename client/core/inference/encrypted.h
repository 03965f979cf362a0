/* encrypted: has a server do a network's linear steps on ciphertext. It does no I/O itself.
 *
 *   1. A key lasts for one batch, and a seed for one request.
 *   2. What is sent, and how much, depends on the model and the size of the batch alone.
 *   3. Nothing of a reply is decrypted before all of it has passed crypto/secret/product_check.h.
 */
#ifndef TC_CLIENT_CORE_INFERENCE_ENCRYPTED_H
#define TC_CLIENT_CORE_INFERENCE_ENCRYPTED_H

#include "client/core/inference/layer.h"

/* For one input by itself. */
#define TC_INFERENCE_MAX_TRAFFIC_BYTES (UINT64_C(4) << 30)

/* Gets a server's reply, which must last until the next call. */
typedef tc_status tc_product_exchange(void *context, const tc_product *product,
                                      const tc_hash *weights_hash, tc_bytes *reply);

typedef struct tc_encrypted_network tc_encrypted_network;

/* It borrows the network. TC_ERR_LIMIT if a layer is too large. */
TC_MUST_CHECK tc_status tc_encrypted_network_new(const tc_network *network,
                                                 tc_product_exchange *exchange, void *context,
                                                 tc_encrypted_network **encrypted);
void tc_encrypted_network_free(tc_encrypted_network *encrypted);

/* As tc_network_evaluate. TC_ERR_VERIFY for a reply that is not the product. */
TC_MUST_CHECK tc_status tc_encrypted_network_evaluate(tc_encrypted_network *encrypted, size_t batch,
                                                      const double *inputs, double *outputs);

/* The ciphertext that a batch takes both ways, as tc_layer_choose_packing counts it; UINT64_MAX
 * past the limit. */
uint64_t tc_encrypted_network_bytes(const tc_encrypted_network *encrypted, size_t batch,
                                    bool overlaps);

#endif
