#include "client/sdk/cohort/cohort.h"

#include "base/hex.h"
#include "client/sdk/session/contacts.h"

static tc_status keep_label(tc_cohort *cohort, const tc_contacts *contacts,
                            const tc_public_key *key, const char **name, bool *stranger)
{
    char id[TC_PUBLIC_ID_BYTES];
    const char *label = tc_contacts_label(contacts, key, id);
    tc_bytes kept = tc_bytes_text(label);
    TC_TRY(tc_arena_keep(&cohort->texts, &kept));
    *name = (const char *)kept.data;
    *stranger = label == id && !TC_SAME(*key, cohort->client->keys.public_key);
    return TC_OK;
}

static tc_status name_people(tc_cohort *cohort)
{
    const tc_roster *roster = &cohort->roster;
    tc_contacts contacts = {0};
    tc_status status = TC_NEW(cohort->members, roster->members.count);
    TC_THEN(status, tc_contacts_load(cohort->client, &contacts));
    TC_THEN(status, keep_label(cohort, &contacts, &roster->analyst, &cohort->analyst, &(bool){0}));
    for (size_t i = 0; i < roster->members.count && status == TC_OK; i++) {
        tc_cohort_member *member = &cohort->members[i];
        status = keep_label(cohort, &contacts, &roster->members.items[i], &member->name,
                            &member->stranger);
    }
    tc_contacts_free(&contacts);
    return status;
}

static tc_status fill(tc_cohort *cohort, tc_bytes bytes, bool joined)
{
    const tc_public_key *caller = &cohort->client->keys.public_key;
    const tc_roster *roster = &cohort->roster;
    TC_TRY(tc_roster_read(bytes, &cohort->roster));
    if (!joined) {
        TC_TRY(tc_roster_check_keys(roster));
    }
    cohort->self = tc_roster_find(roster, caller);
    if (cohort->self == TC_MAP_MISSING && !TC_SAME(roster->analyst, *caller)) {
        return TC_FAIL(TC_ERR_NOT_FOUND, "you are not in that cohort");
    }
    cohort->role = cohort->self == TC_MAP_MISSING ? TC_COHORT_ANALYST
                   : joined                       ? TC_COHORT_JOINED
                                                  : TC_COHORT_INVITED;
    tc_hex_format(TC_BYTES_OF(roster->id), cohort->id);
    tc_period_format(roster->grid.period, cohort->every);
    for (size_t i = 0; i < roster->columns.keys.count; i++) {
        cohort->own_columns[i] = tc_map_text(&roster->columns, i);
    }
    return name_people(cohort);
}

static tc_status close_on_failure(tc_status status, tc_cohort **cohort)
{
    if (status != TC_OK) {
        tc_cohort_close(*cohort);
        *cohort = NULL;
    }
    return status;
}

tc_status tc_cohort_new(tc_client *client, tc_bytes roster, bool joined, tc_cohort **cohort)
{
    TC_TRY(TC_NEW(*cohort, 1));
    (*cohort)->client = client;
    (*cohort)->minimum = TC_DEFAULT_MINIMUM;
    return close_on_failure(fill(*cohort, roster, joined), cohort);
}

void tc_cohort_close(tc_cohort *cohort)
{
    if (cohort != NULL) {
        tc_roster_free(&cohort->roster);
        free(cohort->members);
        tc_arena_free(&cohort->texts);
        tc_stream_close(cohort->joined);
        tc_buf_free(&cohort->disclosure);
        tc_buf_free(&cohort->warnings);
        free(cohort);
    }
}

/* ---- Finding ---- */

static tc_status open_joined(tc_client *client, const tc_hash *id, tc_cohort **cohort)
{
    tc_membership membership = tc_membership_of(client, id);
    tc_status status = tc_membership_load(&membership);
    TC_THEN(status,
            tc_cohort_new(client, tc_buf_view(&membership.roster.signed_bytes), true, cohort));
    tc_membership_free(&membership);
    return status;
}

/* The id depends on the owner, so a stranger's namesake is a different cohort, and is not read. */
static bool is_proposal(tc_stream *stream, tc_hash *id)
{
    tc_public_key owner;
    tc_hash digest;
    if (!tc_cohort_stream_is(stream, TC_COHORT_STREAM_ROSTER, &owner, &digest)) {
        return false;
    }
    *id = tc_roster_id(&owner, &digest);
    return true;
}

static tc_status open_proposal(tc_stream *stream, const tc_hash *id, tc_cohort **cohort)
{
    tc_buf bytes = {0};
    tc_status status = tc_cohort_stream_get(stream, 0, TC_MAX_ROSTER_BYTES, &bytes);
    TC_THEN(status, bytes.len > 0
                        ? tc_cohort_new(stream->client, tc_buf_view(&bytes), false, cohort)
                        : TC_FAIL(TC_ERR_NOT_FOUND, "the cohort has no roster"));
    if (status == TC_OK && !TC_SAME((*cohort)->roster.id, *id)) {
        status = TC_FAIL(TC_ERR_VERIFY, "verification failed: the roster does not match the id");
    }
    tc_buf_free(&bytes);
    return close_on_failure(status, cohort);
}

static tc_status open_listed(const tc_stream_list *list, const tc_hash *id, tc_cohort **cohort)
{
    for (size_t i = 0; i < tc_stream_list_count(list); i++) {
        tc_hash other;
        if (is_proposal(tc_stream_list_get(list, i), &other) && TC_SAME(other, *id)) {
            return open_proposal(tc_stream_list_get(list, i), id, cohort);
        }
    }
    return TC_FAIL_FOR(TC_CAUSE_NO_COHORT, TC_ERR_NOT_FOUND, "no such cohort");
}

tc_status tc_cohort_open(tc_client *client, const char *id, tc_cohort **cohort)
{
    tc_hash wanted;
    tc_stream_list *list;
    *cohort = NULL;
    TC_TRY(tc_client_need_identity(client));
    if (!tc_hex_parse(tc_bytes_text(id), &wanted, sizeof(tc_hash))) {
        return TC_FAIL_FOR(TC_CAUSE_NO_COHORT, TC_ERR_INVALID,
                           "'%.80s' is not a cohort's id, which has 64 hexadecimal digits", id);
    }
    tc_status status = open_joined(client, &wanted, cohort);
    if (status != TC_ERR_NOT_FOUND) {
        return status;
    }
    TC_TRY(tc_directory_list_cohort_streams(client, true, &list));
    status = open_listed(list, &wanted, cohort);
    tc_stream_list_close(list);
    return status;
}

typedef struct {
    tc_client *client;
    tc_map ids;
    TC_VEC(tc_cohort *) cohorts;
} gathering;

/* Takes the handle. */
static tc_status gather(gathering *all, tc_cohort *cohort)
{
    tc_status status = tc_map_add(&all->ids, TC_BYTES_OF(cohort->roster.id), &(size_t){0});
    return close_on_failure(TC_THEN(status, TC_PUSH(&all->cohorts, cohort)), &cohort);
}

static tc_status gather_joined(void *context, const tc_hash *id)
{
    gathering *all = context;
    tc_cohort *cohort = NULL;
    TC_TRY(open_joined(all->client, id, &cohort));
    return gather(all, cohort);
}

/* Anyone can propose, so a proposal that cannot be read does not spoil the list. */
static tc_status gather_proposal(gathering *all, tc_stream *stream)
{
    tc_hash id;
    tc_cohort *cohort = NULL;
    if (!is_proposal(stream, &id) || tc_map_find(&all->ids, TC_BYTES_OF(id)) != TC_MAP_MISSING) {
        return TC_OK;
    }
    tc_status status = open_proposal(stream, &id, &cohort);
    if (status == TC_OK) {
        return gather(all, cohort);
    }
    return tc_cohort_is_bad_data(status) || status == TC_ERR_FORMAT ? TC_OK : status;
}

static int compare_cohorts(const void *left, const void *right)
{
    const tc_cohort *a = *(tc_cohort *const *)left, *b = *(tc_cohort *const *)right;
    int order = strcmp(a->roster.name, b->roster.name);
    return order != 0 ? order : strcmp(a->id, b->id);
}

tc_status tc_client_each_cohort(tc_client *client, void (*visit)(void *context, tc_cohort *cohort),
                                void *context)
{
    gathering all = {.client = client};
    tc_stream_list *list;
    TC_TRY(tc_directory_list_cohort_streams(client, true, &list));
    tc_status status = tc_membership_each(client, gather_joined, &all);
    for (size_t i = 0; i < tc_stream_list_count(list); i++) {
        TC_THEN(status, gather_proposal(&all, tc_stream_list_get(list, i)));
    }
    TC_SORT(&all.cohorts, compare_cohorts);
    TC_EACH (cohort, &all.cohorts) {
        if (status == TC_OK) {
            visit(context, *cohort);
        }
        tc_cohort_close(*cohort);
    }
    TC_VEC_FREE(&all.cohorts);
    tc_map_free(&all.ids);
    tc_stream_list_close(list);
    return status;
}

/* ---- Repairing ---- */

typedef struct {
    tc_client *client;
    tc_buf *report;
} repairing;

static tc_status repair_joined(void *context, const tc_hash *id)
{
    repairing *r = context;
    tc_membership membership = tc_membership_of(r->client, id);
    tc_status status = tc_membership_repair(&membership, r->report);
    tc_membership_free(&membership);
    return status;
}

tc_status tc_cohorts_repair(tc_client *client, tc_buf *report)
{
    return tc_membership_each(client, repair_joined, &(repairing){client, report});
}

/* ---- Acceptances ---- */

static tc_status note_acceptance(void *context, int64_t slot, tc_bytes message)
{
    tc_cohort *cohort = context;
    tc_cohort_member *member = &cohort->members[slot];
    tc_status status = tc_acceptance_read(&cohort->roster, (size_t)slot, message, &member->key);
    member->joined = status == TC_OK;
    return status == TC_ERR_VERIFY ? TC_OK : status;
}

tc_status tc_cohort_read_acceptances(tc_cohort *cohort, tc_range members)
{
    for (int64_t i = members.from; i < members.to; i++) {
        cohort->members[i].joined = false;
    }
    tc_status status = cohort->joined == NULL
                           ? tc_cohort_stream_open(cohort->client, TC_COHORT_STREAM_JOINED,
                                                   &cohort->roster, &cohort->joined)
                           : TC_OK;
    /* With room for a later format, which is then refused and not overlooked. */
    TC_THEN(status, tc_cohort_stream_read(cohort->joined, members, (size_t)16 * TC_ACCEPTANCE_BYTES,
                                          note_acceptance, cohort));
    return status == TC_ERR_NOT_FOUND
               ? TC_FAIL(status, "the analyst has withdrawn the cohort, or the server has lost it")
               : status;
}

/* ---- Describing ---- */

const char *tc_cohort_id(const tc_cohort *cohort)
{
    return cohort->id;
}

const char *tc_cohort_name(const tc_cohort *cohort)
{
    return cohort->roster.name;
}

const char *tc_cohort_analyst(const tc_cohort *cohort)
{
    return cohort->analyst;
}

const char *tc_cohort_every(const tc_cohort *cohort)
{
    return cohort->every;
}

const tc_zone *tc_cohort_zone(const tc_cohort *cohort)
{
    return cohort->roster.zone;
}

void tc_cohort_range(const tc_cohort *cohort, int64_t *from_ns, int64_t *to_ns)
{
    *from_ns = cohort->roster.times.from;
    *to_ns = cohort->roster.times.to;
}

tc_cohort_role tc_cohort_own_role(const tc_cohort *cohort)
{
    return cohort->role;
}

size_t tc_cohort_column_count(const tc_cohort *cohort)
{
    return cohort->roster.columns.keys.count;
}

const char *tc_cohort_column_name(const tc_cohort *cohort, size_t index)
{
    return index < tc_cohort_column_count(cohort) ? tc_map_text(&cohort->roster.columns, index)
                                                  : "";
}

size_t tc_cohort_member_count(const tc_cohort *cohort)
{
    return cohort->roster.members.count;
}

const char *tc_cohort_member_name(const tc_cohort *cohort, size_t index)
{
    return index < tc_cohort_member_count(cohort) ? cohort->members[index].name : "";
}

bool tc_cohort_member_is_stranger(const tc_cohort *cohort, size_t index)
{
    return index < tc_cohort_member_count(cohort) && cohort->members[index].stranger;
}

bool tc_cohort_member_has_joined(const tc_cohort *cohort, size_t index)
{
    return index < tc_cohort_member_count(cohort) && cohort->members[index].joined;
}
