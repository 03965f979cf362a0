/* scrub: plans the commits that make what a server stores agree with a sound manifest again.
 *
 * It reads every record and chunk, and the tail. A window with one that is missing, or that no
 * writer made, is dropped, and so is any record that the manifest does not list. Buckets of views
 * are published afresh where they can be. It does no I/O. */
#ifndef TC_CLIENT_CORE_WRITE_SCRUB_H
#define TC_CLIENT_CORE_WRITE_SCRUB_H

#include "client/core/write/draft.h"

typedef struct {
    uint64_t windows; /* of the base series */
    tc_range times;   /* from the first of them to the last */
    uint64_t buckets; /* that could not be published again */
    uint64_t strays;  /* records and segments that the manifest did not list */
} tc_scrub_losses;

/* One commit's share. The tail comes first, and then each series in order. */
typedef struct {
    bool past_tail;
    uint32_t series;
    tc_range windows;
    tc_scrub_losses losses; /* so far */
    uint64_t unsound;       /* windows and buckets, so far */
} tc_scrub;

/* Plans the step after `done`, which is zeroed for the first. Sets `finished` if none is left. */
TC_MUST_CHECK tc_status tc_scrub_plan(const tc_scrub *done, const tc_state *state, tc_scrub *step,
                                      tc_asks *asks, bool *finished);

/* Takes all the answers, and their end. Afterwards `step` is done, once the draft is stored. */
TC_MUST_CHECK tc_status tc_scrub_build(tc_scrub *step, tc_source *source, tc_draft *draft);

#endif
