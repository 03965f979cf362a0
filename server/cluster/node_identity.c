#include "server/cluster/node_identity.h"

#include "base/format.h"
#include "storage/snapshot.h"

enum {
    FORMAT = 1
};

static tc_status decode(tc_bytes value, tc_node_identity *node_identity)
{
    tc_cursor in = tc_cursor_over(value);
    TC_TRY(tc_format_read(&in, "the stored cluster membership", FORMAT));
    node_identity->id = tc_cursor_u64(&in);
    node_identity->cluster = tc_cursor_u64(&in);
    node_identity->boot = tc_cursor_varint(&in, INT64_MAX);
    node_identity->seeds = tc_cursor_u64(&in);
    return tc_cursor_done(&in) ? TC_OK : TC_DAMAGED("cluster membership");
}

tc_status tc_node_identity_load(tc_store *store, tc_node_identity *node_identity)
{
    tc_snapshot snapshot;
    tc_key key = tc_key_local("member");
    *node_identity = (tc_node_identity){0};
    tc_status status = tc_snapshot_open(store, &snapshot);
    TC_THEN(status, tc_db_get(snapshot.view, &key, &snapshot.scratch));
    TC_THEN(status, decode(tc_buf_view(&snapshot.scratch), node_identity));
    tc_snapshot_close(&snapshot);
    return status == TC_ERR_NOT_FOUND ? TC_OK : status;
}

tc_status tc_node_identity_save(tc_store *store, const tc_node_identity *node_identity,
                                tc_bytes also)
{
    tc_snapshot snapshot;
    tc_batch batch = {0};
    tc_status status = tc_snapshot_open(store, &snapshot);
    tc_buf *value = &snapshot.scratch;
    tc_buf_u8(value, FORMAT);
    tc_buf_u64(value, node_identity->id);
    tc_buf_u64(value, node_identity->cluster);
    tc_buf_varint(value, node_identity->boot);
    tc_buf_u64(value, node_identity->seeds);
    tc_batch_put(&batch, tc_key_local("member"), tc_buf_view(value), (tc_bytes){0});
    TC_THEN(status, tc_buf_status(value));
    TC_THEN(status, tc_buf_status(&batch));
    TC_THEN(status, tc_store_write(store, (tc_bytes[]){tc_buf_view(&batch), also}, 2, true));
    tc_buf_free(&batch);
    tc_snapshot_close(&snapshot);
    return status;
}

tc_status tc_node_identity_check_alone(tc_store *store)
{
    tc_node_identity node_identity;
    TC_TRY(tc_node_identity_load(store, &node_identity));
    if (node_identity.cluster != 0 ||
        (node_identity.seeds != 0 && node_identity.seeds != TC_ALL_SHARDS)) {
        return TC_FAIL(
            TC_ERR_INVALID,
            "the data directory belongs to a cluster; start it with --role storage and --etcd");
    }
    return TC_OK;
}
