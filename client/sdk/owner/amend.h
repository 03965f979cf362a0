/* amend: the owner's one way to change a definition. It edits the newest stream config, commits
 * that with fresh keys for every member, and then fills any new view. */
#ifndef TC_CLIENT_SDK_OWNER_AMEND_H
#define TC_CLIENT_SDK_OWNER_AMEND_H

#include "client/core/write/view.h"
#include "client/sdk/session/outcomes.h"
#include "client/sdk/session/stream.h"

/* Edits a copy of the state's stream config, and sets `changed` if it did. It may run several
 * times. What the stream config comes to borrow can go in the arena. */
typedef tc_status tc_amendment(void *context, const tc_state *state, tc_arena *arena,
                               tc_stream_config *config, bool *changed);

/* What becomes of streams that lie in tables. */
typedef enum {
    TC_AMEND_ALONE, /* they first go to stand alone */
    /* A table is amended if all its streams are, and it allows the result. Otherwise they first go
     * to one of their own. The amendment is tried on the table before that, and must not need a
     * stream's columns. */
    TC_AMEND_TABLES,
    TC_AMEND_UNMIXED_TABLES, /* likewise, but only one that has never held another stream */
} tc_amend_scope;

typedef struct {
    tc_amendment *amend;
    void *context;
    tc_amend_scope scope;
    /* For a change that must work whatever others have done to the stream. It is a single commit,
     * which reads no data and adds no view. If the handle has found the stream broken, it returns
     * to its last sound state, if it has one. */
    bool is_forced;
    bool tags_all; /* it goes on until every run has the writers' tag */
} tc_amending;

/* For the streams that have no outcome yet. One that gets a newer format also gets its tags. */
TC_MUST_CHECK tc_status tc_streams_amend(tc_outcomes *outcomes, const tc_amending *amending);

/* The same, with a visitor as for the public functions. */
TC_MUST_CHECK tc_status tc_streams_amend_all(tc_stream *const *streams, size_t count,
                                             const tc_amending *amending, tc_outcome_visitor *visit,
                                             void *context);

/* For one stream, which it has stand alone. */
TC_MUST_CHECK tc_status tc_stream_amend(tc_stream *stream, tc_amendment *amend, void *context);

#endif
