#include "client/sdk/owner/recovery.h"

#include "client/core/stream/config_recovery.h"
#include "client/core/stream/disclosure.h"

#include <inttypes.h>

/* A table gets a new definition when a stream leaves it, which may then have lost its readers. */
static bool knows_decision(const tc_recovery_facts *facts)
{
    const tc_definition *found = facts->found->definition;
    return facts->remembered != NULL && tc_definition_store_is_same_stream(&facts->entry, found) &&
           (found->config.kind != TC_KIND_TABLE || TC_SAME(found->hash, facts->remembered->hash));
}

static bool is_own_and_broken(const tc_state *found, tc_stream_kind kind)
{
    return tc_state_exists(found) && tc_state_is_broken(found) &&
           found->definition->config.kind == kind && found->definition->access == TC_ACCESS_OWNER;
}

bool tc_recovery_remakes(const tc_recovery_facts *facts)
{
    return is_own_and_broken(facts->found, TC_KIND_CATALOG);
}

bool tc_recovery_gives_up(const tc_recovery_facts *facts)
{
    return is_own_and_broken(facts->found, TC_KIND_TABLE) &&
           facts->found->breakage->last_sound == NULL;
}

void tc_recovery_name_hidden(const tc_recovery_facts *facts, tc_buf *out)
{
    const tc_state *state = facts->found;
    const tc_annex *annex = state->annex != NULL ? state->annex : facts->last_names;
    const char *first = "";
    size_t count = 0;
    for (size_t i = 0; annex != NULL && i < annex->residents.count; i++) {
        first = count == 0 ? annex->residents.items[i].name : first;
        count += annex->residents.items[i].name[0] != '\0';
    }
    if (!tc_state_is_table(state)) {
        tc_buf_printf(out, "the catalog of your streams");
    } else if (count < 2) {
        tc_buf_printf(out, "%s", count == 1 ? first : "a table");
    } else {
        tc_buf_printf(out, "%s and %zu more in its table", first, count - 1);
    }
}

const tc_stream_config *tc_recovery_decision(const tc_recovery_facts *facts)
{
    static const tc_stream_config nothing;
    return knows_decision(facts) ? &facts->remembered->config : &nothing;
}

static void put_loss(const tc_recovery_facts *facts, tc_buf *out)
{
    uint64_t seen = facts->seen_version, found = facts->found != NULL ? facts->found->version : 0;
    if (found >= seen) {
        tc_buf_printf(out,
                      "Version %" PRIu64 " is lost, and perhaps earlier ones: the restored history "
                      "has been continued, to version %" PRIu64 ".\n",
                      seen, found);
        return;
    }
    if (found + 1 == seen) {
        tc_buf_printf(out, "Version %" PRIu64 " is lost", seen);
    } else {
        tc_buf_printf(out, "Versions %" PRIu64 " to %" PRIu64 " are lost", found + 1, seen);
    }
    /* A home remembers only its newest version, so it cannot tell where the histories part. */
    tc_buf_printf(
        out, "%s.\n",
        found > 0 ? ", and perhaps earlier ones, if the restored history has been continued" : "");
}

/* Whether the server's history has someone commit whom the owner no longer lets. */
static bool is_let_back_in(const tc_recovery_facts *facts, const tc_grant_terms *grant)
{
    const tc_grant_terms *known = tc_config_recovery_find(tc_recovery_decision(facts),
                                                          &facts->found->definition->config, grant);
    return grant->kind >= TC_GRANT_WRITE && !grant->revoked && (known == NULL || known->revoked);
}

static void put_doubtful_writers(const tc_recovery_facts *facts, const tc_contacts *contacts,
                                 tc_buf *out)
{
    if (facts->found->definition->key_number < facts->key_number) {
        tc_buf_printf(out, "Warning: the data may include changes by a revoked writer: whoever has "
                           "the key from before your rotation. Check it before you trust it.\n");
    }
    TC_EACH (grant, &facts->found->definition->config.grants) {
        char id[TC_PUBLIC_ID_BYTES];
        if (is_let_back_in(facts, grant)) {
            tc_buf_printf(out,
                          "Warning: the data may include changes by a revoked writer: %s %s. Check "
                          "it before you trust it.\n",
                          tc_contacts_label(contacts, &grant->reader, id),
                          TC_SAME(grant->reader, facts->found->signer)
                              ? "signed the server's newest version"
                              : "could write to the restored history");
        }
    }
}

static void put_revocations(const tc_recovery_facts *facts, const tc_contacts *contacts,
                            tc_buf *out)
{
    const tc_stream_config *found = &facts->found->definition->config,
                           *intended = tc_recovery_decision(facts);
    size_t count = 0;
    TC_EACH (grant, &found->grants) {
        const tc_grant_terms *known = tc_config_recovery_find(intended, found, grant);
        if (!grant->revoked && (known == NULL || known->revoked)) {
            char id[TC_PUBLIC_ID_BYTES];
            tc_buf_printf(out, "Revoked %s: %s: ",
                          known != NULL ? "again" : "as this home does not know it to be in force",
                          tc_contacts_label(contacts, &grant->reader, id));
            tc_disclosure_brief(facts->found, grant, out);
            tc_buf_printf(out, ".\n");
            count++;
        }
    }
    tc_buf_printf(out, "%s", count == 0 ? "No revocation had to be reapplied.\n" : "");
}

/* A lost view's columns may have lost their names, so only its length is given. */
static void put_lost_grants(const tc_recovery_facts *facts, const tc_contacts *contacts,
                            tc_buf *out)
{
    const tc_stream_config *intended = &facts->remembered->config;
    bool kept_some = facts->outcome == TC_RECOVERY_REKEYED && knows_decision(facts);
    TC_EACH (grant, &intended->grants) {
        const tc_grant_terms *stored =
            kept_some ? tc_config_recovery_find(&facts->found->definition->config, intended, grant)
                      : NULL;
        if (grant->revoked || (stored != NULL && !stored->revoked)) {
            continue;
        }
        char id[TC_PUBLIC_ID_BYTES], length[TC_TEXT_BYTES];
        /* Another home may have revoked it since this one looked. */
        tc_buf_printf(out, "%s; grant it again if you still mean to: %s: ",
                      stored != NULL ? "Stays revoked" : "Lost",
                      tc_contacts_label(contacts, &grant->reader, id));
        if (grant->kind == TC_GRANT_RESOLUTION) {
            tc_period_format(intended->series.items[grant->series].grid.period, length);
            tc_buf_printf(out, "a resolution of %s", length);
        } else {
            tc_state state = {.definition = facts->remembered};
            tc_state_reset_marks(&state);
            tc_disclosure_brief(&state, grant, out);
        }
        tc_buf_printf(out, ".\n");
    }
}

static void put_rekeying(const tc_recovery_facts *facts, const tc_contacts *contacts, tc_buf *out)
{
    tc_buf_printf(out, "Started a new key generation, in version %" PRIu64 ".\n",
                  facts->found->version + 1);
    if (facts->found->definition->config.kind == TC_KIND_CATALOG &&
        !tc_bytes_equal(facts->found->definition->config.rules,
                        tc_recovery_decision(facts)->rules)) {
        tc_buf_printf(
            out,
            "It keeps only the standing rules that this home last saw in force; check them.\n");
    }
    if (tc_state_is_table(facts->found)) {
        tc_buf_printf(out, "Streams that were deleted from it since the backup are back.\n");
    } else if (facts->remembered != NULL && !knows_decision(facts)) {
        tc_buf_printf(out, "This home last saw a deletion or another stream under this name, and "
                           "cannot tell whether this one was deleted. It is kept, and shared with "
                           "nobody; delete it if you had.\n");
    }
    put_revocations(facts, contacts, out);
    put_doubtful_writers(facts, contacts, out);
    tc_buf_printf(out, "Whatever was written between the restore and the first recovery is "
                       "under the old keys.\n");
    if (tc_state_is_broken(facts->found) && !tc_recovery_remakes(facts)) {
        tc_buf_printf(out, "It was also broken, and has gone back to the last sound version that "
                           "the server showed, if any; it needs a repair.\n");
    }
}

void tc_recovery_describe(const tc_recovery_facts *facts, const tc_contacts *contacts, tc_buf *out)
{
    if (tc_recovery_gives_up(facts)) {
        tc_buf_printf(out,
                      "It is broken: %s.\nIts streams are lost, and are no longer listed. If a "
                      "backup has them, restore that and recover again.\n",
                      facts->found->breakage->why);
        return;
    }
    if (facts->outcome == TC_RECOVERY_UNCHANGED) {
        tc_buf_printf(out, "Not rolled back, as far as this home has seen; nothing was changed.\n");
        if (tc_state_is_broken(facts->found)) {
            tc_buf_printf(out, "It is broken; its owner can repair it.\n");
        }
        return;
    }
    if (facts->outcome == TC_RECOVERY_UNSEEN) {
        tc_buf_printf(out,
                      "This home has never seen it, so it cannot tell; nothing was changed.\n");
        return;
    }
    if (tc_recovery_remakes(facts)) {
        tc_buf_printf(out,
                      "It was broken: %s.\nIt is made afresh, from the tables and streams that the "
                      "server lists.\n",
                      facts->found->breakage->why);
    } else {
        put_loss(facts, out);
    }

    if (facts->outcome == TC_RECOVERY_REKEYED) {
        put_rekeying(facts, contacts, out);
    } else {
        tc_buf_printf(out, "%s\n",
                      facts->outcome == TC_RECOVERY_DELETED
                          ? "It had been deleted, and is now deleted again."
                      : facts->outcome == TC_RECOVERY_GONE
                          ? "The stream is gone, and this home no longer expects it."
                          : "Accepted what the server has.");
    }
    if (facts->remembered != NULL) {
        put_lost_grants(facts, contacts, out);
    }
}
