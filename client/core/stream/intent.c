#include "client/core/stream/intent.h"

/* After a rollback one number can stand for two views, so views are compared by what they hold. */
static bool same_view(const tc_series *a, const tc_series *b)
{
    return tc_period_equal(a->grid.period, b->grid.period) && a->parts == b->parts &&
           tc_bytes_equal(a->column_masks, b->column_masks) &&
           tc_bounds_equal(a->bounds, b->bounds);
}

const tc_grant_terms *tc_intent_find(const tc_charter *charter, const tc_charter *other,
                                     const tc_grant_terms *grant)
{
    TC_EACH (held, &charter->grants) {
        if (TC_SAME(held->reader, grant->reader) && held->kind == grant->kind &&
            held->times.from == grant->times.from && held->times.to == grant->times.to &&
            same_view(&charter->series.items[held->series], &other->series.items[grant->series])) {
            return held;
        }
    }
    return NULL;
}

tc_status tc_intent_apply(const tc_charter *intended, tc_charter *charter)
{
    TC_EACH (grant, &charter->grants) {
        const tc_grant_terms *known = tc_intent_find(intended, charter, grant);
        if (known == NULL || known->revoked) {
            tc_charter_revoke(charter, grant);
        }
    }
    TC_EACH (grant, &intended->grants) {
        if (grant->kind != TC_GRANT_RESOLUTION && charter->grants.count < TC_MAX_GRANTS &&
            tc_intent_find(charter, intended, grant) == NULL) {
            tc_grant_terms lost = *grant;
            lost.revoked = true;
            lost.generations = 0; /* whatever it signed is lost too */
            TC_TRY(TC_PUSH(&charter->grants, lost));
        }
    }
    if (intended->attestation != TC_ATTESTATION_NONE) {
        charter->attestation = intended->attestation;
    }
    return TC_OK;
}
