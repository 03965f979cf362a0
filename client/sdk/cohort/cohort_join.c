/* cohort_join: a member's acceptance of a roster, and its keys once all have accepted. */
#include "client/sdk/cohort/cohort.h"

enum {
    NAMED_IN_ERRORS = 5
};

tc_status tc_cohort_set_minimum(tc_cohort *cohort, size_t members)
{
    if (members < TC_MIN_MEMBERS) {
        return TC_FAIL(TC_ERR_INVALID, "the minimum is at least %d members", TC_MIN_MEMBERS);
    }
    cohort->minimum = members;
    return TC_OK;
}

tc_status tc_cohort_map_column(tc_cohort *cohort, const char *column, const char *own_column)
{
    size_t number = tc_map_find(&cohort->roster.columns, tc_bytes_text(column));
    tc_bytes kept = tc_bytes_text(own_column);
    if (number == TC_MAP_MISSING) {
        return TC_FAIL(TC_ERR_INVALID, "the cohort has no column '%s'", column);
    }
    TC_TRY(tc_arena_keep(&cohort->texts, &kept));
    cohort->own_columns[number] = (const char *)kept.data;
    return TC_OK;
}

static tc_status check_source(const tc_cohort *cohort, tc_stream *stream)
{
    if (stream->client != cohort->client || tc_stream_access(stream) != TC_ACCESS_OWNER) {
        return TC_FAIL(TC_ERR_DENIED, "a member joins with one of its own streams");
    }
    uint32_t resident;
    tc_state *state = tc_stream_look(stream, &resident);
    tc_status status = TC_OK;
    for (size_t i = 0; i < cohort->roster.columns.keys.count && status == TC_OK; i++) {
        if (tc_resident_find_column(state, resident, cohort->own_columns[i]) == TC_MAP_MISSING) {
            status =
                TC_FAIL_FOR(TC_CAUSE_COHORT_COLUMN, TC_ERR_INVALID,
                            "%s has no column '%s' for the cohort's '%s'", tc_stream_name(stream),
                            cohort->own_columns[i], tc_cohort_column_name(cohort, i));
        }
    }
    tc_state_release(state);
    return status;
}

static tc_status joined_elsewhere(void)
{
    return TC_FAIL(TC_ERR_EXISTS, "you have joined from another home, and only that one has the "
                                  "keys. If it is lost, the analyst has to propose a new cohort");
}

/* Sends the acceptance unless the last read found it. */
static tc_status send_acceptance(tc_cohort *cohort, const tc_membership *membership)
{
    tc_cohort_member *self = &cohort->members[cohort->self];
    if (self->joined) {
        return TC_SAME(self->key, membership->key) ? TC_OK : joined_elsewhere();
    }
    tc_buf message = {0};
    tc_status status =
        tc_acceptance_sign(&cohort->roster, &cohort->client->keys, &membership->key, &message);
    TC_THEN(status,
            tc_cohort_stream_put(cohort->joined, (int64_t)cohort->self, tc_buf_view(&message)));
    tc_buf_free(&message);
    self->key = membership->key;
    self->joined = status == TC_OK;
    return status;
}

static tc_status enrol(const tc_cohort *cohort, tc_stream *stream, tc_membership *membership)
{
    if (cohort->members[cohort->self].joined) {
        TC_TRY(joined_elsewhere());
    }
    TC_TRY(tc_roster_read(tc_buf_view(&cohort->roster.signed_bytes), &membership->roster));
    TC_TRY(tc_text_copy(tc_bytes_text(tc_stream_name(stream)), &membership->stream));
    for (size_t i = 0; i < cohort->roster.columns.keys.count; i++) {
        TC_TRY(tc_text_copy(tc_bytes_text(cohort->own_columns[i]), &membership->columns[i]));
    }
    membership->place = membership->here;
    tc_mask_key_new(&membership->secret, &membership->key);
    return tc_membership_save(membership);
}

static tc_status check_same(const tc_cohort *cohort, tc_stream *stream,
                            const tc_membership *membership)
{
    bool same = strcmp(membership->stream, tc_stream_name(stream)) == 0;
    for (size_t i = 0; i < cohort->roster.columns.keys.count; i++) {
        same = same && strcmp(membership->columns[i], cohort->own_columns[i]) == 0;
    }
    return same ? TC_OK
                : TC_FAIL(TC_ERR_EXISTS, "you have already joined, with %s and its columns",
                          membership->stream);
}

static tc_status join(tc_cohort *cohort, tc_stream *stream, tc_membership *membership)
{
    int64_t slot = (int64_t)cohort->self;
    TC_TRY(tc_membership_lock(membership));
    TC_TRY(tc_cohort_read_acceptances(cohort, (tc_range){slot, slot + 1}));
    tc_status status = tc_membership_load(membership);
    TC_TRY(status == TC_ERR_NOT_FOUND ? enrol(cohort, stream, membership) : status);
    cohort->role = TC_COHORT_JOINED;
    TC_TRY(check_same(cohort, stream, membership));
    return send_acceptance(cohort, membership);
}

tc_status tc_cohort_join(tc_cohort *cohort, tc_stream *stream)
{
    if (cohort->role == TC_COHORT_ANALYST) {
        return TC_FAIL(TC_ERR_DENIED, "the analyst cannot be a member");
    }
    if (cohort->roster.members.count < cohort->minimum) {
        return TC_FAIL_FOR(TC_CAUSE_COHORT_TOO_SMALL, TC_ERR_DENIED,
                           "the roster has only %zu members, and your minimum is %zu",
                           cohort->roster.members.count, cohort->minimum);
    }
    TC_TRY(check_source(cohort, stream));
    tc_membership membership = tc_membership_of(cohort->client, &cohort->roster.id);
    tc_status status = join(cohort, stream, &membership);
    tc_membership_free(&membership);
    return status;
}

static tc_status check_all_joined(const tc_cohort *cohort)
{
    tc_buf names = {0};
    size_t absent = 0;
    for (size_t i = 0; i < cohort->roster.members.count; i++) {
        if (!cohort->members[i].joined && absent++ < NAMED_IN_ERRORS) {
            tc_buf_printf(&names, "%s%s", absent > 1 ? ", " : "", cohort->members[i].name);
        }
    }
    tc_status status =
        absent == 0 ? TC_OK
                    : TC_FAIL(TC_ERR_INCOMPLETE,
                              "nothing is published until all have joined; waiting for %s%s",
                              tc_buf_text(&names), absent > NAMED_IN_ERRORS ? " and others" : "");
    tc_buf_free(&names);
    return status;
}

tc_status tc_cohort_agree(tc_cohort *cohort, tc_membership *membership)
{
    tc_masks *masks = &membership->masks;
    tc_mask_key *keys;
    size_t culprit = 0;
    TC_TRY(tc_cohort_read_acceptances(cohort, (tc_range){0, (int64_t)masks->count}));
    TC_TRY(send_acceptance(cohort, membership));
    TC_TRY(check_all_joined(cohort));
    TC_TRY(TC_NEW(masks->pairs, masks->count));
    TC_TRY(TC_NEW(keys, masks->count));
    for (size_t i = 0; i < masks->count; i++) {
        keys[i] = cohort->members[i].key;
    }
    tc_status status = tc_masks_agree(masks, &cohort->roster.id, &membership->secret, keys,
                                      &membership->session, &culprit);
    free(keys);
    TC_WIPE(membership->secret);
    if (status == TC_ERR_VERIFY) {
        return TC_FAIL(status, "verification failed: the acceptance of %s: %s",
                       cohort->members[culprit].name, tc_last_error());
    }
    return TC_THEN(status, tc_membership_save(membership));
}
