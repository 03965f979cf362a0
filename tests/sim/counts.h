/* counts: the faults that a run suffered and the paths that it took. */
#ifndef TC_TESTS_SIM_COUNTS_H
#define TC_TESTS_SIM_COUNTS_H

#include <stdint.h>

/* clang-format off */
#define SIM_COUNTS(X) \
    X(events) X(simulated_ms) X(one_copy) X(two_copies) X(three_copies) X(five_copies) X(seeded) \
    X(crashes) X(power_cuts) X(writes_lost) X(writes_unreported) X(slow_writes) X(pauses) \
    X(one_way_cuts) X(two_way_cuts) X(wipes) X(wrong_hints) X(full_disks) X(leavings) \
    X(messages) X(messages_lost) X(messages_delayed) X(messages_repeated) X(messages_reordered) \
    X(messages_across_restarts) X(messages_voided) \
    X(etcd_outages) X(etcd_cuts) X(swaps) X(swaps_lost) X(swaps_refused) X(swaps_late) \
    X(swaps_unanswered) X(stale_configs) X(skipped_configs) \
    X(moves) X(preferences) X(reversals) \
    X(failovers) X(reclaims) X(handovers) X(tail_handovers) X(joins) X(removals) X(drops) \
    X(disk_writes) X(trims) X(batches_from_log) X(copies) X(copies_restarted) X(chunks) \
    X(fuzzy_chunks) X(acknowledged) X(in_doubt) X(in_doubt_committed) X(refused) X(refused_full) \
    X(reads) X(reads_abandoned)
/* clang-format on */

typedef struct {
#define SIM_FIELD(name) uint64_t name;
    SIM_COUNTS(SIM_FIELD)
#undef SIM_FIELD
} sim_counts;

#endif
