#include "client/core/stream/anchor.h"

#include <inttypes.h>

static bool descends(const tc_anchor *anchor, const tc_history_place *offered,
                     const tc_history *before, tc_bytes proof)
{
    tc_history_context context;
    tc_history_place seen = tc_anchor_place(anchor);
    return tc_history_descends(&seen, offered, before, proof, &context) &&
           (anchor->format == 0 || TC_SAME(tc_history_root(&context.before), anchor->history));
}

tc_status tc_anchor_check_history(const tc_anchor *anchor, const tc_history_place *offered,
                                  const tc_history *before, tc_bytes proof)
{
    uint64_t version = offered->version;
    if (version < anchor->version) {
        return TC_FAIL_FOR(TC_CAUSE_ROLLED_BACK, TC_ERR_VERIFY,
                           "the server offers version %" PRIu64
                           ", but this client has seen version %" PRIu64
                           ": the stream was rolled back",
                           version, anchor->version);
    }
    bool continues = anchor->version == 0 ? proof.len == 0
                     : version == anchor->version
                         ? proof.len == 0 && TC_SAME(offered->hash, anchor->manifest)
                         : descends(anchor, offered, before, proof);
    return continues ? TC_OK
                     : TC_FAIL_FOR(TC_CAUSE_ROLLED_BACK, TC_ERR_VERIFY,
                                   "the server's history does not contain the version "
                                   "that this client has seen");
}

tc_status tc_anchor_check_definition(const tc_anchor *anchor, const tc_definition *offered)
{
    if (anchor->version == 0 || TC_SAME(offered->hash, anchor->definition)) {
        return TC_OK;
    }
    if (offered->envelope.number <= anchor->definition_number ||
        offered->config.format < anchor->format) {
        return TC_FAIL(TC_ERR_VERIFY, "the definition was rolled back");
    }
    return tc_lineage_continues(offered->lineage, &anchor->lineage, anchor->format)
               ? TC_OK
               : TC_FAIL_FOR(TC_CAUSE_ROLLED_BACK, TC_ERR_VERIFY,
                             "the definition does not descend from the one that this "
                             "client has seen, so it may undo a revocation");
}

void tc_anchor_encode(const tc_anchor *anchor, tc_buf *out)
{
    tc_buf_u64(out, anchor->version);
    tc_buf_put(out, TC_BYTES_OF(anchor->manifest));
    tc_buf_u64(out, anchor->definition_number);
    tc_buf_put(out, TC_BYTES_OF(anchor->definition));
    tc_buf_u64(out, anchor->format);
    tc_buf_put(out, TC_BYTES_OF(anchor->history));
    tc_buf_u64(out, anchor->lineage.len);
    tc_buf_put(out, TC_BYTES_OF(anchor->lineage.first));
    tc_buf_put(out, TC_BYTES_OF(anchor->lineage.hash));
    tc_buf_u64(out, anchor->written_version);
    tc_buf_u64(out, anchor->relayed.count);
    tc_buf_u64(out, (uint64_t)anchor->relayed.end);
    tc_buf_put(out, TC_BYTES_OF(anchor->relayed.hash));
    tc_buf_u64(out, anchor->names.count);
    tc_buf_put(out, TC_BYTES_OF(anchor->names.hash));
    tc_buf_u64(out, anchor->leaves);
    tc_buf_put(out, TC_BYTES_OF(anchor->session));
    for (size_t i = 0; i < TC_MAX_FENCES; i++) {
        tc_buf_u64(out, anchor->fence_versions[i]);
    }
}

tc_anchor tc_anchor_decode(tc_cursor *in)
{
    tc_anchor anchor = {.version = tc_cursor_u64(in)};
    TC_CURSOR_INTO(in, anchor.manifest);
    anchor.definition_number = tc_cursor_u64(in);
    TC_CURSOR_INTO(in, anchor.definition);
    anchor.format = (unsigned)tc_cursor_u64(in);
    TC_CURSOR_INTO(in, anchor.history);
    anchor.lineage.len = tc_cursor_u64(in);
    TC_CURSOR_INTO(in, anchor.lineage.first);
    TC_CURSOR_INTO(in, anchor.lineage.hash);
    anchor.written_version = tc_cursor_u64(in);
    anchor.relayed.count = tc_cursor_u64(in);
    anchor.relayed.end = (int64_t)tc_cursor_u64(in);
    TC_CURSOR_INTO(in, anchor.relayed.hash);
    anchor.names.count = tc_cursor_u64(in);
    TC_CURSOR_INTO(in, anchor.names.hash);
    anchor.leaves = tc_cursor_u64(in);
    TC_CURSOR_INTO(in, anchor.session);
    for (size_t i = 0; i < TC_MAX_FENCES; i++) {
        anchor.fence_versions[i] = tc_cursor_u64(in);
    }
    return anchor;
}
