#include "server/cluster/protocol.h"

#include <sodium.h>

enum {
    HEADER_BYTES = TC_INNER_HEADER_BYTES / 2
};

void tc_internal_header_write(tc_node_id node, const tc_public_key *caller,
                              char header[TC_INNER_HEADER_BYTES])
{
    uint8_t bytes[HEADER_BYTES] = {0};
    tc_store_u64(bytes, node);
    if (caller != NULL) {
        memcpy(bytes + sizeof node, caller, sizeof *caller);
    }
    sodium_bin2hex(header, TC_INNER_HEADER_BYTES, bytes, sizeof bytes);
}

tc_status tc_internal_header_read(tc_bytes header, tc_node_id *node, tc_public_key *caller)
{
    uint8_t bytes[HEADER_BYTES];
    size_t len = 0;
    if (sodium_hex2bin(bytes, sizeof bytes, (const char *)header.data, header.len, NULL, &len,
                       NULL) != 0 ||
        len != sizeof bytes) {
        return TC_FAIL(TC_ERR_INVALID, "this is a storage node; clients talk to a frontend");
    }
    *node = tc_load_u64(bytes);
    memcpy(caller, bytes + sizeof *node, sizeof *caller);
    return TC_OK;
}

tc_status tc_internal_receive(tc_call *call, tc_cursor *message)
{
    bool ended;
    *message = (tc_cursor){0};
    TC_TRY(tc_call_receive(call, &message->rest, &ended));
    return ended ? TC_FAIL(TC_ERR_UNAVAILABLE, "a call between nodes ended early") : TC_OK;
}

tc_status tc_internal_done(const tc_cursor *message)
{
    return tc_cursor_done(message)
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "a message between nodes is malformed");
}

tc_status tc_internal_send(tc_call *call, tc_buf *message)
{
    tc_status status = tc_buf_status(message);
    TC_THEN(status, tc_call_send(call, tc_buf_view(message), true));
    tc_buf_free(message);
    return status;
}
