#include "server/node/key_logs.h"

tc_status tc_key_logs_check(tc_snapshot *before, const tc_public_key *caller, tc_bytes offered,
                            tc_key_log *log, bool *is_stored, bool *is_rotation)
{
    *is_stored = false;
    TC_TRY(tc_key_log_verify(offered, log));
    if (!TC_SAME(tc_key_log_place(&log->id), before->stream)) {
        return TC_FAIL(TC_ERR_INVALID, "the key log is another id's");
    }
    const tc_public_key *sender = log->is_group ? &log->administrator : &log->id;
    if (!TC_SAME(*sender, *caller)) {
        return TC_FAIL(TC_ERR_DENIED, "only its person or its administrator may send a key log");
    }
    *is_rotation = !log->is_group;
    if (before->head.version == 0) {
        return TC_OK;
    }
    tc_bytes bytes;
    tc_key_log stored;
    TC_TRY(tc_snapshot_definition(before, &bytes));
    tc_status status = tc_key_log_read(bytes, &stored);
    TC_TRY(status == TC_ERR_INVALID ? TC_DAMAGED("key log") : status);
    *is_stored = tc_bytes_equal(bytes, offered);
    *is_rotation |= log->administrator_key_number > stored.administrator_key_number;
    return *is_stored || tc_key_log_follows(log, &stored)
               ? TC_OK
               : TC_FAIL(TC_ERR_CONFLICT, "the key log does not follow the one that is stored");
}

tc_status tc_key_logs_answer(tc_snapshot *snapshot, tc_sink *sink)
{
    tc_item item = {.kind = TC_ITEM_HEAD, .head.version = snapshot->head.version};
    if (item.head.version == 0) {
        return TC_FAIL(TC_ERR_NOT_FOUND, "no such key log");
    }
    TC_TRY(tc_snapshot_definition(snapshot, &item.head.definition));
    return sink->put(sink, &item);
}
