#include "client/sdk/session/remember.h"

#include "base/hex.h"
#include "client/sdk/home/definition_store.h"

static void describe(tc_stream *container, const tc_state *state, tc_buf *out)
{
    const char *name = tc_stream_name(container);
    if (!tc_state_exists(state)) {
        tc_buf_printf(out, "%s", name[0] != '\0' ? name : "a deleted stream");
    } else if (state->definition->config.kind == TC_KIND_CATALOG) {
        tc_buf_printf(out, "the catalog of your streams");
    } else if (!tc_state_is_table(state)) {
        tc_buf_printf(out, "%s", name[0] != '\0' ? name : state->definition->name);
    } else {
        name = "";
        for (size_t i = 0;
             name[0] == '\0' && state->annex != NULL && i < state->annex->residents.count; i++) {
            name = state->annex->residents.items[i].name;
        }
        tc_buf_printf(out, "%s%s", name[0] != '\0' ? "the table of " : "a table", name);
    }
}

/* The anchor vouches for the server's definition, so that can replace a damaged copy. Without an
 * anchor, the copy was all that the home knew against the server. */
static tc_status mend_definition(tc_stream *stream, const tc_state *state, const tc_anchor *anchor,
                                 bool *written)
{
    tc_anchor_store *anchors = stream->client->anchors;
    if (anchor->version == 0) {
        return TC_FAIL_FOR(TC_CAUSE_HOME_DAMAGED, TC_ERR_VERIFY,
                           "%s, and nothing else shows whether the stream was rolled back",
                           tc_last_error());
    }
    if (state->version < anchor->version && !TC_SAME(state->definition->hash, anchor->definition)) {
        return TC_OK; /* another process has a newer one, and mends it */
    }
    TC_TRY(tc_definition_store_mend(tc_anchor_store_home(anchors), state->definition));
    *written = true;
    tc_buf name = {0};
    char id[2 * sizeof stream->id + 1];
    describe(stream, state, &name);
    tc_hex_format(TC_BYTES_OF(stream->id), id);
    TC_WARN(tc_anchor_store_warnings(anchors), TC_CAUSE_NONE,
            "%s: %s/definitions/%s was damaged, and has been fetched again and verified; it no "
            "longer lists any earlier streams of that name that were deleted",
            tc_buf_text(&name), tc_anchor_store_home(anchors), id);
    tc_buf_free(&name);
    return TC_OK;
}

/* After a loss of anchors, the definition store may still show a rollback. It is not asked
 * otherwise, since another process makes it newer than the anchor for a moment. */
static tc_status check_without_anchor(tc_stream *stream, const tc_definition *definition)
{
    tc_anchor_store *anchors = stream->client->anchors;
    tc_definition_store_entry entry;
    bool is_behind =
        tc_definition_store_read(tc_anchor_store_home(anchors), &stream->id, &entry) == TC_OK &&
        entry.number > 0 && tc_definition_store_is_ahead(&entry, definition);
    uint64_t number = entry.number;
    tc_definition_store_entry_free(&entry);
    if (!is_behind) {
        return TC_OK;
    }
    TC_TRY(tc_anchor_store_refresh(anchors));
    return tc_anchor_store_get(anchors, &stream->id).definition_number >= number
               ? TC_OK
               : TC_FAIL_FOR(TC_CAUSE_ROLLED_BACK, TC_ERR_VERIFY,
                             "the server offers an older definition than this client has seen: "
                             "the stream was rolled back");
}

static tc_status note_definition(tc_stream *stream, const tc_state *state, const tc_state *last,
                                 bool *written)
{
    tc_anchor_store *anchors = stream->client->anchors;
    if (tc_anchor_store_has_loss(anchors)) {
        TC_TRY(check_without_anchor(stream, state->definition));
    }
    /* A handle from before a recovery may be on a history that the home has left. */
    tc_anchor anchor = tc_anchor_store_get(anchors, &stream->id);
    bool followed = last != NULL && TC_SAME(last->definition->hash, anchor.definition);
    tc_status status =
        tc_definition_store_note(tc_anchor_store_home(anchors), followed ? last->definition : NULL,
                                 state->definition, written);
    return status == TC_ERR_IO && tc_last_cause() == TC_CAUSE_HOME_DAMAGED
               ? mend_definition(stream, state, &anchor, written)
               : status;
}

tc_status tc_stream_remember(tc_stream *stream, const tc_state *state, tc_anchor *known)
{
    tc_anchor_store *anchors = stream->client->anchors;
    /* The definition store must not take a definition that the anchor will refuse. */
    tc_anchor anchor = tc_anchor_store_get(anchors, &stream->id);
    if (state->version > anchor.version) {
        TC_TRY(tc_anchor_check_definition(&anchor, state->definition));
    }
    bool written = false;
    tc_status status = TC_OK;
    tc_state *last = tc_container_state(stream);
    bool own = TC_SAME(state->definition->envelope.owner, stream->client->keys.public_key);
    /* A rotation keeps the grants that the home saw before it began, and no later ones. */
    bool is_doubtful = own && state->definition->key_number < stream->client->keys.key_number &&
                       tc_state_exists(state);
    if (!is_doubtful &&
        (last == NULL || last->definition != state->definition || tc_state_is_broken(last))) {
        status = note_definition(stream, state, last, &written);
    }
    tc_state_release(last);
    TC_TRY(status);
    TC_TRY(tc_anchor_store_put(anchors, own, state, known));
    /* A revocation is reapplied only if its loss is noticed. */
    return written ? tc_anchor_store_sync(anchors) : TC_OK;
}
