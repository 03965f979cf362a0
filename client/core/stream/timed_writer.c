#include "client/core/stream/timed_writer.h"

#include "client/core/stream/disclosure.h"

int64_t tc_timed_first_window(const tc_stream_config *config, uint32_t series, int64_t from_ns)
{
    return from_ns == TC_TIME_MIN
               ? -TC_MAX_WINDOW
               : tc_grid_cell(&config->series.items[series].grid, from_ns - 1) + 1;
}

tc_status tc_timed_check_change(const tc_state *state, int64_t time_ns)
{
    return time_ns >= tc_timed_start(state->definition)
               ? TC_OK
               : tc_disclosure_deny(state, "a change to earlier data");
}

int64_t tc_timed_maintained_from(const tc_state *state)
{
    int64_t from_ns = tc_timed_start(state->definition);
    for (uint32_t series = 0; from_ns > TC_TIME_MIN && series < tc_state_series_count(state);
         series++) {
        const tc_runs *runs = tc_state_runs(state, series);
        for (size_t at = state->trees[series]->has_untagged ? runs->count : 0; at-- > 0;) {
            const tc_run *run = &runs->items[at];
            if (!run->tagged && !tc_run_is_pending(run)) {
                from_ns =
                    TC_MAX(from_ns, tc_grid_start(tc_state_grid(state, series), run->windows.to));
                break;
            }
        }
    }
    return from_ns;
}

static bool is_before(const tc_definition *definition, const tc_grant_terms *grant, uint32_t series,
                      int64_t window)
{
    return window < tc_timed_first_window(&definition->config, series, grant->times.from);
}

tc_checks tc_timed_checks(const tc_definition *definition, uint32_t series, const tc_run *run,
                          int64_t window)
{
    const tc_grant_terms *own = definition->timed_grant;
    if (definition->keyring.has_secrets) {
        return run->tagged ? TC_CHECKS_WRITERS_TAG : TC_CHECKS_MAC;
    }
    if (own == NULL || !run->tagged || is_before(definition, own, series, window)) {
        return TC_CHECKS_AS_READER;
    }
    return run->generation >= own->own_generation ? TC_CHECKS_WRITERS_TAG : TC_CHECKS_MAC;
}

bool tc_timed_could_forge(const tc_definition *definition, uint32_t series, const tc_run *run,
                          int64_t window)
{
    for (size_t i = 0; definition->had_timed_writers && i < definition->config.grants.count; i++) {
        const tc_grant_terms *grant = &definition->config.grants.items[i];
        if (tc_grant_is_timed(grant) && run->generation >= grant->own_generation &&
            (!grant->revoked || run->generation < grant->generations) &&
            is_before(definition, grant, series, window)) {
            return true;
        }
    }
    return false;
}

int64_t tc_timed_next_border(const tc_definition *definition, uint32_t series, int64_t window)
{
    int64_t next = TC_MAX_WINDOW;
    for (size_t i = 0; definition->had_timed_writers && i < definition->config.grants.count; i++) {
        const tc_grant_terms *grant = &definition->config.grants.items[i];
        int64_t border = tc_grant_is_timed(grant)
                             ? tc_timed_first_window(&definition->config, series, grant->times.from)
                             : window;
        next = border > window ? TC_MIN(next, border) : next;
    }
    return next;
}
