#include "server/cluster/badge.h"

#include "base/format.h"
#include "storage/snapshot.h"

enum {
    FORMAT = 1
};

static tc_status decode(tc_bytes value, tc_badge *badge)
{
    tc_cursor in = tc_cursor_over(value);
    TC_TRY(tc_format_read(&in, "the stored cluster membership", FORMAT));
    badge->id = tc_cursor_u64(&in);
    badge->cluster = tc_cursor_u64(&in);
    badge->boot = tc_cursor_varint(&in, INT64_MAX);
    badge->seeds = tc_cursor_u64(&in);
    return tc_cursor_done(&in) ? TC_OK : TC_DAMAGED("cluster membership");
}

tc_status tc_badge_load(tc_store *store, tc_badge *badge)
{
    tc_snapshot snapshot;
    tc_key key = tc_key_local("member");
    *badge = (tc_badge){0};
    tc_status status = tc_snapshot_open(store, &snapshot);
    TC_THEN(status, tc_db_get(snapshot.view, &key, &snapshot.scratch));
    TC_THEN(status, decode(tc_buf_view(&snapshot.scratch), badge));
    tc_snapshot_close(&snapshot);
    return status == TC_ERR_NOT_FOUND ? TC_OK : status;
}

tc_status tc_badge_store(tc_store *store, const tc_badge *badge, tc_bytes also)
{
    tc_snapshot snapshot;
    tc_batch batch = {0};
    tc_status status = tc_snapshot_open(store, &snapshot);
    tc_buf *value = &snapshot.scratch;
    tc_buf_u8(value, FORMAT);
    tc_buf_u64(value, badge->id);
    tc_buf_u64(value, badge->cluster);
    tc_buf_varint(value, badge->boot);
    tc_buf_u64(value, badge->seeds);
    tc_batch_put(&batch, tc_key_local("member"), tc_buf_view(value), (tc_bytes){0});
    TC_THEN(status, tc_buf_status(value));
    TC_THEN(status, tc_buf_status(&batch));
    TC_THEN(status, tc_store_write(store, (tc_bytes[]){tc_buf_view(&batch), also}, 2, true));
    tc_buf_free(&batch);
    tc_snapshot_close(&snapshot);
    return status;
}

tc_status tc_badge_check_alone(tc_store *store)
{
    tc_badge badge;
    TC_TRY(tc_badge_load(store, &badge));
    if (badge.cluster != 0 || (badge.seeds != 0 && badge.seeds != TC_ALL_SHARDS)) {
        return TC_FAIL(
            TC_ERR_INVALID,
            "the data directory belongs to a cluster; start it with --role storage and --etcd");
    }
    return TC_OK;
}
