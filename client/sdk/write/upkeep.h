/* upkeep: the commits that follow a change of data: publishing what is due, then merging runs, then
 * tagging those that lack the writers' tag. */
#ifndef TC_CLIENT_SDK_WRITE_UPKEEP_H
#define TC_CLIENT_SDK_WRITE_UPKEEP_H

#include "client/core/write/merge.h"
#include "client/core/write/publish.h"
#include "client/core/write/tagging.h"
#include "client/sdk/write/change.h"

/* Zeroed, it is ready for tc_upkeep_begin. */
typedef struct {
    int64_t passed_ns;    /* how far the data is known to be complete */
    unsigned merges_left; /* taggings count too */
    tc_publish publish;
    tc_merge merge;
    tc_tagging tagging;
} tc_upkeep;

void tc_upkeep_begin(tc_upkeep *upkeep, int64_t passed_ns);
void tc_upkeep_free(tc_upkeep *upkeep);

/* As a tc_change's callbacks. */
TC_MUST_CHECK tc_status tc_upkeep_plan(tc_upkeep *upkeep, const tc_state *state, tc_asks *asks,
                                       bool *idle);
TC_MUST_CHECK tc_status tc_upkeep_build(tc_upkeep *upkeep, tc_salts *salts, tc_source *source,
                                        tc_draft *draft);
void tc_upkeep_settle(tc_upkeep *upkeep, bool stored);

/* A change that is one commit, on a fresh read, and then upkeep. Embed it with the callbacks set.
 */
typedef struct tc_chore {
    tc_change change;
    tc_status (*plan)(struct tc_chore *chore, const tc_state *state,
                      tc_asks *asks); /* may be NULL */
    tc_status (*build)(struct tc_chore *chore, tc_source *source, tc_draft *draft);
    tc_salts salts;
    tc_upkeep upkeep;
    bool committed;
    bool tags_all; /* its upkeep goes on until every run is tagged */
} tc_chore;

TC_MUST_CHECK tc_status tc_chore_run(tc_chore *chore, tc_stream *stream);

#endif
