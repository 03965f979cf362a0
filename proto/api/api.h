/* api: the TimeCrypt service's messages, to and from the structs of proto/api/structs.h.
 *
 * A receiving function empties the arena and leaves its results there. */
#ifndef TC_PROTO_API_API_H
#define TC_PROTO_API_API_H

#include "proto/api/structs.h"
#include "proto/rpc/message.h"

#define TC_SERVICE "timecrypt.v1.TimeCrypt"
#define TC_METHOD_COMMIT "/" TC_SERVICE "/Commit"
#define TC_METHOD_READ "/" TC_SERVICE "/Read"
#define TC_METHOD_LIST "/" TC_SERVICE "/List"
#define TC_METHOD_STATUS "/" TC_SERVICE "/Status"

/* Requests are serialised one stream at a time, into a buffer for tc_message_send_packed. */
TC_MUST_CHECK tc_status tc_api_pack_commit(const tc_commit *commit, tc_buf *request);
TC_MUST_CHECK tc_status tc_api_pack_read(const tc_read *read, tc_buf *request);
TC_MUST_CHECK tc_status tc_api_pack_last(tc_buf *request);
TC_MUST_CHECK tc_status tc_api_pack_item(const tc_item *item, tc_buf *response);

TC_MUST_CHECK tc_status tc_api_receive_commits(tc_call *call, tc_arena *arena, tc_commit **commits,
                                               size_t *count);
TC_MUST_CHECK tc_status tc_api_send_outcomes(tc_call *call, const tc_outcome *outcomes,
                                             size_t count);
TC_MUST_CHECK tc_status tc_api_receive_outcomes(tc_call *call, size_t count, tc_arena *arena,
                                                tc_outcome **outcomes);

typedef struct {
    tc_read *reads; /* NULL once the client has finished */
    size_t count;
    bool last;
} tc_reads;

TC_MUST_CHECK tc_status tc_api_receive_reads(tc_call *call, tc_arena *arena, tc_reads *received);
TC_MUST_CHECK tc_status tc_api_receive_items(tc_call *call, tc_arena *arena, tc_item **items,
                                             size_t *count);

/* Whole calls, for a client. Listing appends to `streams` and moves `first` on while `more`. */
TC_MUST_CHECK tc_status tc_api_call_list(tc_call *call, tc_list_request *asked,
                                         tc_stream_ids *streams, bool *more);
TC_MUST_CHECK tc_status tc_api_call_status(tc_call *call, bool strict);

/* Their halves, for a server. `next` is NULL after the last stream. */
TC_MUST_CHECK tc_status tc_api_receive_list(tc_call *call, tc_list_request *asked);
TC_MUST_CHECK tc_status tc_api_send_list(tc_call *call, const tc_stream_ids *streams,
                                         const tc_stream_id *next);
TC_MUST_CHECK tc_status tc_api_receive_status(tc_call *call, bool *strict);
TC_MUST_CHECK tc_status tc_api_send_status(tc_call *call, tc_outcome outcome);

#endif
