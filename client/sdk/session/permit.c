/* permit: describes grants: everyone's, or what the caller may read. */
#include "base/clock.h"
#include "client/core/read/readable.h"
#include "client/core/stream/disclosure.h"
#include "client/core/values/statistic.h"
#include "client/sdk/session/contacts.h"
#include "client/sdk/session/stream.h"

struct tc_permit {
    const tc_state *state;
    uint32_t resident;
    const tc_grant_terms *grant;
    const tc_series *view; /* NULL for single points */
    const char *holder;
    char holder_id[TC_PUBLIC_ID_BYTES], resolution[TC_TEXT_BYTES];
    tc_buf *description; /* empty until it is asked for */
};

static void show(const tc_state *state, uint32_t resident, const tc_grant_terms *grant,
                 const tc_contacts *contacts, tc_permit_visitor *visit, void *context)
{
    tc_buf description = {0};
    tc_permit permit = {state, resident, grant, .description = &description};
    if (grant->kind == TC_GRANT_RESOLUTION) {
        permit.view = tc_state_series(state, grant->series);
        tc_period_format(permit.view->grid.period, permit.resolution);
    }
    tc_public_id_format(&grant->reader, permit.holder_id);
    permit.holder = tc_contacts_label(contacts, &grant->reader, permit.holder_id);
    visit(context, &permit);
    tc_buf_free(&description);
}

tc_status tc_stream_each_grant(tc_stream *stream, tc_permit_visitor *visit, void *context)
{
    tc_contacts contacts = {0};
    uint32_t resident;
    tc_state *state = tc_stream_present_state(stream, &resident);
    tc_status status = tc_contacts_load(stream->client, &contacts);
    for (size_t i = 0; state != NULL && i < state->definition->config.grants.count; i++) {
        const tc_grant_terms *grant = &state->definition->config.grants.items[i];
        if (status == TC_OK && !grant->revoked &&
            !tc_has_expired(grant->expiry_s, tc_clock_now_ns() / TC_NS_PER_S)) {
            show(state, resident, grant, &contacts, visit, context);
        }
    }
    tc_state_release(state);
    tc_contacts_free(&contacts);
    return status;
}

void tc_stream_each_permit(tc_stream *stream, tc_permit_visitor *visit, void *context)
{
    const tc_contacts none = {0};
    uint32_t resident;
    tc_state *state = tc_stream_present_state(stream, &resident);
    if (tc_state_exists(state) && tc_state_is_full_writer(state)) {
        tc_grant_terms all = {stream->client->keys.public_key, TC_GRANT_WRITE,
                              .times = {TC_TIME_MIN, TC_TIME_MAX}};
        show(state, resident, &all, &none, visit, context);
    }
    for (const tc_grant_terms *grant = NULL;
         tc_state_exists(state) && (grant = tc_readable_next_grant(state, grant)) != NULL;) {
        show(state, resident, grant, &none, visit, context);
    }
    tc_state_release(state);
}

tc_grant_kind tc_permit_kind(const tc_permit *permit)
{
    return permit->grant->kind;
}

const char *tc_permit_holder(const tc_permit *permit)
{
    return permit->holder;
}

const char *tc_permit_holder_id(const tc_permit *permit)
{
    return permit->holder_id;
}

const char *tc_permit_description(const tc_permit *permit)
{
    if (permit->description->len == 0) {
        tc_disclosure_brief(permit->state, permit->grant, permit->description);
    }
    return tc_buf_text(permit->description);
}

int64_t tc_permit_expiry(const tc_permit *permit)
{
    return permit->grant->expiry_s != 0 ? permit->grant->expiry_s * TC_NS_PER_S : TC_TIME_MAX;
}

bool tc_permit_is_private(const tc_permit *permit)
{
    return permit->grant->is_private;
}

tc_device_keys tc_permit_device_keys(const tc_permit *permit)
{
    return !permit->grant->is_device           ? TC_DEVICE_KEYS_NONE
           : permit->grant->own_generation > 0 ? TC_DEVICE_KEYS_CURRENT
                                               : TC_DEVICE_KEYS_STRANDED;
}

const char *tc_permit_resolution(const tc_permit *permit)
{
    return permit->resolution;
}

bool tc_permit_has_column(const tc_permit *permit, const char *name)
{
    size_t column = tc_resident_find_column(permit->state, permit->resident, name);
    if (column == TC_MAP_MISSING || permit->view == NULL) {
        return column != TC_MAP_MISSING && permit->grant->kind != TC_GRANT_RELAY;
    }
    tc_column_set set = {0};
    tc_column_set_add(&set, column);
    return tc_series_has(permit->view, 0, &set);
}

bool tc_permit_has_stat(const tc_permit *permit, tc_stat stat)
{
    return tc_stat_name(stat) != NULL && permit->grant->kind != TC_GRANT_RELAY &&
           (permit->view == NULL || (tc_statistic_parts(stat) & ~permit->view->parts) == 0);
}

void tc_permit_clip(const tc_permit *permit, int64_t *from_ns, int64_t *to_ns)
{
    tc_range times =
        tc_readable_of_grant(permit->state, permit->grant, (tc_range){*from_ns, *to_ns});
    *from_ns = times.from;
    *to_ns = times.to;
}
