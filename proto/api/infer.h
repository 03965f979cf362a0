/* infer: the messages of the method Infer, to and from crypto/lattice/product.h.
 *
 * A receiving function empties the arena and leaves its results there. */
#ifndef TC_PROTO_API_INFER_H
#define TC_PROTO_API_INFER_H

#include "crypto/lattice/product.h"
#include "proto/api/api.h"

#define TC_METHOD_INFER "/" TC_SERVICE "/Infer"

/* Bytes of messages. */
typedef struct {
    uint64_t sent, received;
    uint64_t weights; /* apart from `sent` */
} tc_infer_traffic;

/* The whole call, for a client. It adds to `traffic`. */
TC_MUST_CHECK tc_status tc_api_call_infer(tc_call *call, const tc_product *product,
                                          const tc_hash *weights_hash, tc_arena *arena,
                                          tc_bytes *products, tc_infer_traffic *traffic);

/* Its parts, for a server. The product is checked, and comes without its weights. */
TC_MUST_CHECK tc_status tc_api_receive_product(tc_call *call, tc_arena *arena, tc_product *product,
                                               tc_hash *weights_hash);
TC_MUST_CHECK tc_status tc_api_ask_for_weights(tc_call *call, tc_arena *arena, tc_bytes *weights);
TC_MUST_CHECK tc_status tc_api_send_products(tc_call *call, tc_bytes products);

#endif
