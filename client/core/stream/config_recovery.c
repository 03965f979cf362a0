#include "client/core/stream/config_recovery.h"

/* After a rollback one number can stand for two views, so views are compared by what they hold. */
static bool same_view(const tc_series *a, const tc_series *b)
{
    return tc_period_equal(a->grid.period, b->grid.period) && a->parts == b->parts &&
           tc_bytes_equal(a->column_masks, b->column_masks) &&
           tc_bounds_equal(a->bounds, b->bounds);
}

const tc_grant_terms *tc_config_recovery_find(const tc_stream_config *config,
                                              const tc_stream_config *other,
                                              const tc_grant_terms *grant)
{
    TC_EACH (held, &config->grants) {
        if (TC_SAME(held->reader, grant->reader) && held->kind == grant->kind &&
            held->times.from == grant->times.from && held->times.to == grant->times.to &&
            held->expiry_s == grant->expiry_s &&
            same_view(&config->series.items[held->series], &other->series.items[grant->series])) {
            return held;
        }
    }
    return NULL;
}

void tc_config_recovery_distrust(const tc_grant_terms *known, const tc_stream_config *config,
                                 tc_grant_terms *grant)
{
    tc_grant_take_key(known, grant);
    grant->is_private |= known != NULL && known->is_private;
    if (known != NULL && known->kind == TC_GRANT_WRITE) {
        grant->is_device = known->is_device;
        grant->own_generation = TC_MIN(TC_MAX(grant->own_generation, 1U), known->own_generation);
    }
    /* Someone may have had a device's keys under a grant that is no longer listed. */
    grant->own_generation = grant->is_device ? 0 : grant->own_generation;
    grant->generations =
        TC_MIN(grant->generations, (uint32_t)(config->nonces.len / sizeof(tc_block)));
}

tc_status tc_config_recovery_apply(const tc_stream_config *intended, tc_stream_config *config)
{
    TC_EACH (grant, &config->grants) {
        const tc_grant_terms *known = tc_config_recovery_find(intended, config, grant);
        if (known == NULL || known->revoked) {
            tc_stream_config_revoke(config, grant);
        }
        tc_config_recovery_distrust(known, config, grant);
    }
    TC_EACH (grant, &intended->grants) {
        if (grant->kind != TC_GRANT_RESOLUTION && config->grants.count < TC_MAX_GRANTS &&
            tc_config_recovery_find(config, intended, grant) == NULL) {
            tc_grant_terms lost = *grant;
            lost.revoked = true;
            lost.generations = 0; /* whatever it signed is lost too */
            TC_TRY(TC_PUSH(&config->grants, lost));
        }
    }
    if (intended->attestation != TC_ATTESTATION_NONE) {
        config->attestation = intended->attestation;
    }
    return TC_OK;
}
