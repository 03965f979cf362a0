#include "server/node/gate.h"

void tc_gate_before(tc_gate *gate, tc_terms *terms)
{
    if (gate != NULL) {
        gate->terms(gate, terms);
    }
}

tc_shard_set tc_gate_after(tc_gate *gate, const tc_terms *terms)
{
    if (gate == NULL) {
        return TC_ALL_SHARDS;
    }
    tc_terms now;
    tc_shard_set served = 0;
    gate->terms(gate, &now);
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        served |= now.of[shard] != 0 && now.of[shard] == terms->of[shard] ? TC_SHARD_BIT(shard) : 0;
    }
    return served;
}

tc_status tc_gate_open_snapshot(tc_gate *gate, tc_store *store, tc_shard_set *shards,
                                tc_snapshot *snapshot)
{
    tc_terms terms;
    tc_gate_before(gate, &terms);
    tc_status status = tc_snapshot_open(store, snapshot);
    if (gate != NULL) {
        *shards = status == TC_OK ? gate->confirm(gate, &terms, *shards) : 0;
    }
    return gate != NULL ? TC_OK : status; /* another copy may do better */
}

tc_status tc_gate_defer_damage(tc_gate *gate, unsigned shard, tc_status status)
{
    return gate != NULL && tc_is_damage(status) && gate->has_sound_copy(gate, shard)
               ? TC_FAIL(TC_ERR_UNAVAILABLE,
                         "this copy of the shard is damaged, and another is taking over")
               : status;
}
