#include "server/replication/shard_config.h"

#include "base/format.h"

enum {
    FORMAT = 1
};

size_t tc_members_find(const tc_members *members, tc_node_id id)
{
    size_t at = 0;
    while (at < members->count && members->ids[at] != id) {
        at++;
    }
    return at;
}

void tc_members_add(tc_members *members, tc_node_id id)
{
    if (!tc_members_has(members, id)) {
        TC_ASSERT(members->count < TC_COUNT(members->ids));
        members->ids[members->count++] = id;
    }
}

void tc_members_remove(tc_members *members, tc_node_id id)
{
    size_t at = tc_members_find(members, id);
    if (at < members->count) {
        memmove(&members->ids[at], &members->ids[at + 1], (--members->count - at) * sizeof id);
    }
}

bool tc_members_equal(const tc_members *a, const tc_members *b)
{
    return a->count == b->count && memcmp(a->ids, b->ids, a->count * sizeof *a->ids) == 0;
}

void tc_members_write(const tc_members *members, tc_buf *out)
{
    tc_buf_varint(out, members->count);
    for (size_t i = 0; i < members->count; i++) {
        tc_buf_u64(out, members->ids[i]);
    }
}

void tc_members_read(tc_cursor *in, size_t max, tc_members *members)
{
    *members = (tc_members){0};
    for (uint64_t left = tc_cursor_varint(in, max); left > 0; left--) {
        tc_node_id id = tc_cursor_u64(in);
        tc_cursor_require(in, id != 0 && !tc_members_has(members, id));
        tc_members_add(members, id);
    }
}

void tc_shard_config_write(const tc_shard_config *config, tc_buf *out)
{
    tc_buf_u8(out, FORMAT);
    tc_buf_varint(out, config->number);
    tc_buf_varint(out, config->term);
    tc_buf_varint(out, config->plan);
    tc_buf_u64(out, config->primary);
    tc_members_write(&config->in_sync, out);
    tc_members_write(&config->target, out);
}

tc_status tc_shard_config_read(tc_bytes bytes, tc_shard_config *config)
{
    tc_cursor in = tc_cursor_over(bytes);
    TC_TRY(tc_format_read(&in, "a shard's record in etcd", FORMAT));
    config->number = tc_cursor_varint(&in, INT64_MAX);
    config->term = tc_cursor_varint(&in, INT64_MAX);
    config->plan = tc_cursor_varint(&in, INT64_MAX);
    config->primary = tc_cursor_u64(&in);
    tc_members_read(&in, TC_MAX_SHARD_MEMBERS, &config->in_sync);
    tc_members_read(&in, TC_MAX_COPIES, &config->target);
    tc_cursor_require(&in, config->target.count > 0 &&
                               tc_members_has(&config->in_sync, config->primary));
    return tc_cursor_done(&in) ? TC_OK : TC_FAIL(TC_ERR_IO, "a shard's record in etcd is damaged");
}
