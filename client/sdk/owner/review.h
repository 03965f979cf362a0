/* review: which grants, rules, groups' members and contacts outlast a rotation. Those that this
 * home saw in force stay. Any other may be a thief's, and goes unless a person chooses to keep it.
 *
 * A rotation passes over everything twice: first to list what is unseen, and then to act. */
#ifndef TC_CLIENT_SDK_OWNER_REVIEW_H
#define TC_CLIENT_SDK_OWNER_REVIEW_H

#include "client/core/stream/state.h"
#include "client/sdk/session/contacts.h"

/* What is alike on many streams is one. */
typedef struct {
    size_t streams;
    bool is_kept;
    tc_buf line; /* complete after tc_review_close_list */
} tc_unseen;

/* Initialise `client`, and leave the rest zero. */
typedef struct {
    tc_client *client;
    tc_contacts contacts;
    tc_zone *utc;
    bool is_closed;
    tc_map keys;
    TC_VEC(tc_unseen) unseen;
    tc_buf key;
} tc_review;

TC_MUST_CHECK tc_status tc_review_begin(tc_review *review);
TC_MUST_CHECK tc_status tc_review_close_list(tc_review *review);
void tc_review_free(tc_review *review);

/* Cuts a copy of an own container's stream config down to what stays. It may come to borrow from
 * the arena. Once the list is closed, this also gives the home the contacts that are kept. */
TC_MUST_CHECK tc_status tc_review_container(tc_review *review, const tc_state *state,
                                            tc_arena *arena, tc_stream_config *config);

/* Gives the members that stay in a group which the identity administers. */
TC_MUST_CHECK tc_status tc_review_group(tc_review *review, const tc_key_log *log,
                                        tc_public_keys *members);

#endif
