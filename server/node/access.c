#include "server/node/access.h"

#include "base/clock.h"

tc_status tc_access_definition(tc_snapshot *snapshot, tc_definition_envelope *definition)
{
    tc_bytes bytes;
    TC_TRY(tc_snapshot_definition(snapshot, &bytes));
    tc_status status = tc_envelope_read_definition(bytes, definition);
    return status == TC_ERR_INVALID ? TC_DAMAGED("definition") : status;
}

static bool is_meant(const tc_member *member, const tc_public_key *caller, tc_bytes groups,
                     int64_t now_s)
{
    return !tc_has_expired(member->expiry_s, now_s) &&
           (TC_SAME(member->key, *caller) ||
            (!member->writer && tc_public_keys_have(groups, &member->key)));
}

/* The owner is served without reading the definition: its last manifest has its newest key. */
static tc_status find_owner(tc_snapshot *snapshot, tc_member *member)
{
    tc_manifest_envelope last;
    tc_definition_envelope definition;
    const tc_public_key *owner = &snapshot->head.owner;
    if (tc_envelope_read_manifest(snapshot->head.manifest, &last) == TC_OK &&
        TC_SAME(last.signer, *owner)) {
        *member = (tc_member){.key = *owner, .writer = true, .numbered_key = last.key};
        return TC_OK;
    }
    TC_TRY(tc_access_definition(snapshot, &definition));
    return tc_envelope_find_member(&definition, owner, member) ? TC_OK : TC_DAMAGED("definition");
}

tc_status tc_rights_find(tc_snapshot *snapshot, const tc_public_key *caller, tc_bytes groups,
                         tc_rights *rights)
{
    *rights = (tc_rights){0};
    bool exists = snapshot->head.version > 0, found = false;
    if (exists && TC_SAME(snapshot->head.owner, *caller)) {
        return find_owner(snapshot, &rights->writer);
    }
    tc_definition_envelope definition = {0};
    if (exists) {
        TC_TRY(tc_access_definition(snapshot, &definition));
    }
    int64_t now_s = tc_clock_now_ns() / TC_NS_PER_S;
    tc_cursor members = tc_cursor_over(definition.members),
              entries = tc_cursor_over(definition.private_entries);
    for (tc_member member; !tc_member_reads_all(&rights->writer) &&
                           tc_envelope_next_user(&members, &entries, &member);) {
        if (!is_meant(&member, caller, groups, now_s)) {
            continue;
        }
        found = true;
        rights->writer = member.writer ? member : rights->writer;
        tc_cursor spans = tc_cursor_over(member.spans);
        for (tc_span span; !member.relay && tc_envelope_next_span(&spans, &span);) {
            TC_TRY(TC_PUSH(&rights->spans, span));
        }
    }
    rights->spans.count = tc_spans_join(rights->spans.items, rights->spans.count);
    return found ? TC_OK : TC_FAIL(TC_ERR_NOT_FOUND, "no such stream");
}

void tc_rights_free(tc_rights *rights)
{
    TC_VEC_FREE(&rights->spans);
}

bool tc_rights_allow(const tc_rights *rights, const tc_span *asked)
{
    bool allowed = tc_member_reads_all(&rights->writer);
    TC_EACH (span, &rights->spans) {
        allowed |= span->track.series == asked->track.series &&
                   span->windows.from <= asked->windows.from &&
                   asked->windows.to <= span->windows.to;
    }
    return allowed;
}

tc_status tc_access_put_definition(tc_snapshot *snapshot, const tc_public_key *caller,
                                   tc_bytes groups, tc_buf *out)
{
    tc_definition_envelope definition = {0};
    TC_TRY(tc_snapshot_definition(snapshot, &definition.signed_part));
    if (definition.signed_part.len > 0 &&
        definition.signed_part.data[0] == TC_EXTENDED_DEFINITION_FORMAT) {
        TC_TRY(tc_access_definition(snapshot, &definition));
    }
    tc_buf_put(out, definition.signed_part);
    int64_t now_s = tc_clock_now_ns() / TC_NS_PER_S;
    tc_cursor entries = tc_cursor_over(definition.private_entries);
    for (tc_private_entry entry; tc_envelope_next_private(&entries, &entry);) {
        if (is_meant(&entry.member, caller, groups, now_s)) {
            tc_buf_put(out, entry.bytes);
        }
    }
    return tc_buf_status(out);
}
