/* maintenance: the commits that follow a change of data: publishing what is due, then merging runs,
 * then tagging those that lack the writers' tag. */
#ifndef TC_CLIENT_SDK_CHANGE_MAINTENANCE_H
#define TC_CLIENT_SDK_CHANGE_MAINTENANCE_H

#include "client/core/write/merge.h"
#include "client/core/write/publish.h"
#include "client/core/write/tagging.h"
#include "client/sdk/change/change.h"

/* Zeroed, it is ready for tc_maintenance_begin. */
typedef struct {
    int64_t passed_ns;    /* how far the data is known to be complete */
    unsigned merges_left; /* taggings count too */
    tc_publish publish;
    tc_merge merge;
    tc_tagging tagging;
} tc_maintenance;

void tc_maintenance_begin(tc_maintenance *maintenance, int64_t passed_ns);
void tc_maintenance_free(tc_maintenance *maintenance);

/* As a tc_change's callbacks. */
TC_MUST_CHECK tc_status tc_maintenance_plan(tc_maintenance *maintenance, const tc_state *state,
                                            tc_asks *asks, bool *idle);
TC_MUST_CHECK tc_status tc_maintenance_build(tc_maintenance *maintenance, tc_salts *salts,
                                             tc_source *source, tc_draft *draft);
void tc_maintenance_settle(tc_maintenance *maintenance, bool stored);

/* A change that is one commit, on a fresh read, and then maintenance. Embed it with the callbacks
 * set. */
typedef struct tc_one_off_change {
    tc_change change;
    tc_status (*plan)(struct tc_one_off_change *one_off, const tc_state *state,
                      tc_asks *asks); /* may be NULL */
    tc_status (*build)(struct tc_one_off_change *one_off, tc_source *source, tc_draft *draft);
    tc_salts salts;
    tc_maintenance maintenance;
    bool committed;
    bool tags_all; /* its maintenance goes on until every run is tagged */
} tc_one_off_change;

/* Readies its change for tc_changes_run. Afterwards, free its maintenance. */
void tc_one_off_change_init(tc_one_off_change *one_off, tc_stream *stream);

/* All of that, for one stream. */
TC_MUST_CHECK tc_status tc_one_off_change_run(tc_one_off_change *one_off, tc_stream *stream);

/* Only the maintenance, until every run is tagged. */
TC_MUST_CHECK tc_status tc_maintenance_run(tc_stream *container);

/* The `build` of a one-off change that is only for its maintenance. */
tc_status tc_one_off_build_nothing(tc_one_off_change *one_off, tc_source *source, tc_draft *draft);

#endif
