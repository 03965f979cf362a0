/* catalog: opening, creating and listing streams. */
#include "base/name.h"
#include "base/zone.h"
#include "client/sdk/change.h"

/* ---- Opening ---- */

typedef struct {
    tc_job job;
    bool exists;
} opening;

static tc_status note_existence(tc_job *job, tc_source *source)
{
    (void)source;
    ((opening *)job)->exists = tc_state_exists(job->state);
    job->done = true;
    return TC_OK;
}

static void close_all(tc_stream **streams, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        tc_stream_close(streams[i]);
        streams[i] = NULL;
    }
}

/* Reads each handle's stream, and closes those that do not exist. */
static tc_status read_all(tc_client *client, tc_stream **streams, size_t count)
{
    static const tc_job_type type = {NULL, tc_job_plan_nothing, note_existence, true};
    opening *jobs;
    TC_TRY(TC_NEW(jobs, count));
    for (size_t i = 0; i < count; i++) {
        jobs[i].job = (tc_job){.type = &type, .stream = streams[i]};
    }
    tc_status status = tc_jobs_run_array(client, jobs, count, sizeof *jobs);
    for (size_t i = 0; i < count; i++) {
        close_all(&streams[i], !jobs[i].exists);
    }
    free(jobs);
    return status;
}

static tc_status name_all(tc_client *client, const char *const *names, size_t count,
                          tc_stream **streams)
{
    tc_status status = TC_OK;
    for (size_t i = 0; i < count; i++) {
        streams[i] = NULL;
        TC_THEN(status, tc_stream_by_name(client, names[i], &streams[i]));
    }
    return status;
}

tc_status tc_stream_open_many(tc_client *client, const char *const *names, size_t count,
                              tc_stream **streams)
{
    tc_status status = name_all(client, names, count, streams);
    TC_THEN(status, read_all(client, streams, count));
    close_all(streams, status == TC_OK ? 0 : count);
    return status;
}

tc_status tc_stream_open(tc_client *client, const char *name, tc_stream **stream)
{
    TC_TRY(tc_stream_open_many(client, &name, 1, stream));
    return *stream != NULL ? TC_OK : TC_FAIL(TC_ERR_NOT_FOUND, "no such stream: %s", name);
}

/* ---- Creating ---- */

struct tc_stream_options {
    tc_period window;
    tc_zone *zone;
};

tc_status tc_stream_options_new(tc_stream_options **options)
{
    TC_TRY(TC_NEW(*options, 1));
    (*options)->window = (tc_period){TC_UNIT_NS, 3600 * TC_NS_PER_S};
    tc_status status = tc_zone_load("UTC", &(*options)->zone);
    if (status != TC_OK) {
        tc_stream_options_free(*options);
        *options = NULL;
    }
    return status;
}

tc_status tc_stream_options_set_window(tc_stream_options *options, const char *window)
{
    tc_period period;
    TC_TRY(tc_period_parse(window, &period));
    TC_TRY(tc_series_check_period(period));
    options->window = period;
    return TC_OK;
}

tc_status tc_stream_options_set_zone(tc_stream_options *options, const char *zone)
{
    tc_zone *loaded;
    TC_TRY(tc_zone_load(zone, &loaded));
    tc_zone_free(options->zone);
    options->zone = loaded;
    return TC_OK;
}

void tc_stream_options_free(tc_stream_options *options)
{
    if (options != NULL) {
        tc_zone_free(options->zone);
        free(options);
    }
}

typedef struct {
    tc_change change;
    const tc_stream_options *options;
} creation;

static tc_status plan_creation(tc_change *change, const tc_state *state, tc_asks *asks, bool *idle)
{
    (void)change;
    (void)asks;
    *idle = tc_state_exists(state);
    return TC_OK;
}

static tc_status build_creation(tc_change *change, tc_source *source, tc_draft *draft)
{
    (void)source;
    const tc_stream_options *options = ((creation *)change)->options;
    const char *name = tc_stream_name(change->job.stream);
    tc_block nonce;
    tc_random(&nonce, sizeof nonce);
    tc_charter charter;
    tc_charter_init(name, options->window, options->zone, tc_clock_now_ns(), &charter);
    charter.nonces = TC_BYTES_OF(nonce);
    return tc_draft_define(draft, name, &charter);
}

static tc_status create_all(tc_client *client, const tc_stream_options *const *options,
                            const tc_stream_options *defaults, tc_stream **streams, size_t count)
{
    static const tc_change_type type = {plan_creation, build_creation, tc_change_settle_once, true};
    creation *creations = NULL;
    tc_change **changes = NULL;
    tc_map firsts = {0};
    tc_status status = TC_NEW(creations, count);
    TC_THEN(status, TC_NEW(changes, count));
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        /* A stream that is named twice gets one handle, and one commit. */
        size_t known = firsts.keys.count, number = known;
        status = tc_map_add(&firsts, TC_BYTES_OF(streams[i]->id), &number);
        if (number < known) {
            tc_stream_close(streams[i]);
            streams[i] = tc_stream_retain(creations[number].change.job.stream);
        } else {
            changes[number] = &creations[number].change;
            tc_change_init(changes[number], &type, streams[i], true);
            creations[number].options =
                options != NULL && options[i] != NULL ? options[i] : defaults;
        }
    }
    tc_attempt attempt = tc_attempt_begin(client, 0);
    TC_THEN(status, tc_changes_run(&attempt, changes, firsts.keys.count));
    tc_map_free(&firsts);
    free((void *)changes);
    free(creations);
    return status;
}

tc_status tc_stream_create_many(tc_client *client, const char *const *names,
                                const tc_stream_options *const *options, size_t count,
                                tc_stream **streams)
{
    tc_stream_options *defaults = NULL;
    tc_status status = name_all(client, names, count, streams);
    TC_THEN(status, tc_stream_options_new(&defaults));
    TC_THEN(status, create_all(client, options, defaults, streams, count));
    tc_stream_options_free(defaults);
    close_all(streams, status == TC_OK ? 0 : count);
    return status;
}

tc_status tc_stream_create(tc_client *client, const char *name, const tc_stream_options *options,
                           tc_stream **stream)
{
    return tc_stream_create_many(client, &name, &options, 1, stream);
}

/* ---- Listing ---- */

enum {
    MAX_LISTED_STREAMS = 1 << 22
};

struct tc_stream_list {
    TC_VEC(tc_stream *) streams;
};

static tc_status list_ids(tc_client *client, tc_stream_ids *ids)
{
    tc_attempt attempt = tc_attempt_begin(client, 0);
    tc_stream_id first = {0};
    tc_status status = TC_OK;
    for (bool more = true; more && status == TC_OK;) {
        do {
            tc_call *call;
            status = tc_attempt_call(&attempt, TC_METHOD_LIST, &call);
            TC_THEN(status, tc_api_call_list(call, &first, ids, &more));
            tc_call_free(call);
        } while (tc_attempt_again(&attempt, &status));
        if (status == TC_OK && more &&
            (ids->count > MAX_LISTED_STREAMS || tc_attempt_expired(&attempt))) {
            status = TC_FAIL(TC_ERR_LIMIT, "the server's list of streams does not end");
        }
    }
    return status;
}

/* The streams that the home remembers are read too, so the server cannot leave one out. */
static tc_status gather_handles(tc_client *client, tc_stream_list *list)
{
    tc_stream_ids ids = {0};
    tc_map seen = {0};
    tc_status status = tc_memory_refresh(client->memory);
    TC_THEN(status, tc_memory_own_streams(client->memory, &ids));
    size_t own_count = ids.count;
    TC_THEN(status, list_ids(client, &ids));
    TC_THEN(status, TC_RESERVE(&list->streams, ids.count));
    for (size_t i = 0, number = 0; i < ids.count && status == TC_OK; i++) {
        status = tc_map_add(&seen, TC_BYTES_OF(ids.items[i]), &number);
        if (status == TC_OK && number == list->streams.count) {
            status =
                tc_stream_by_id(client, &ids.items[i], i < own_count, &list->streams.items[number]);
            list->streams.count += status == TC_OK;
        }
    }
    tc_map_free(&seen);
    TC_VEC_FREE(&ids);
    return status;
}

static void keep_matching(tc_stream_list *list, const char *pattern)
{
    size_t kept = 0;
    TC_EACH (stream, &list->streams) {
        if (*stream != NULL && tc_name_matches(pattern, tc_stream_name(*stream))) {
            list->streams.items[kept++] = *stream;
        } else {
            tc_stream_close(*stream);
        }
    }
    list->streams.count = kept;
    TC_SORT(&list->streams, tc_stream_compare);
}

tc_status tc_stream_list_open(tc_client *client, const char *pattern, tc_stream_list **list)
{
    *list = NULL;
    TC_TRY(tc_client_need_identity(client));
    TC_TRY(TC_NEW(*list, 1));
    tc_buf canonical = {0};
    tc_status status = tc_name_canonical(pattern != NULL ? pattern : "*", true, &canonical);
    TC_THEN(status, gather_handles(client, *list));
    TC_THEN(status, read_all(client, (*list)->streams.items, (*list)->streams.count));
    if (status == TC_OK) {
        keep_matching(*list, tc_buf_text(&canonical));
    } else {
        tc_stream_list_close(*list);
        *list = NULL;
    }
    tc_buf_free(&canonical);
    return status;
}

size_t tc_stream_list_count(const tc_stream_list *list)
{
    return list->streams.count;
}

tc_stream *tc_stream_list_get(const tc_stream_list *list, size_t index)
{
    return index < list->streams.count ? list->streams.items[index] : NULL;
}

void tc_stream_list_close(tc_stream_list *list)
{
    if (list != NULL) {
        close_all(list->streams.items, list->streams.count);
        TC_VEC_FREE(&list->streams);
        free(list);
    }
}
