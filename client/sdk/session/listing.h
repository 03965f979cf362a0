/* listing: a list of streams from the inside, for the directory and for accepting rollbacks. */
#ifndef TC_CLIENT_SDK_SESSION_LISTING_H
#define TC_CLIENT_SDK_SESSION_LISTING_H

#include "client/sdk/session/contacts.h"
#include "client/sdk/session/directory.h"
#include "client/sdk/session/job.h"

/* A stream whose answer was refused, or that is of a newer format. */
typedef struct {
    tc_stream_id id;
    tc_refused_stream refusal;
    bool seen_before;
    tc_buf text; /* all that in words, once the list is made */
} tc_reject;

struct tc_stream_list {
    tc_client *client;
    tc_stream_refs streams;
    tc_map doubtful;      /* own names that a source has let go of */
    tc_stream_refs moved; /* the ones among those sources that stand alone */
    TC_VEC(tc_reject) rejects;
    tc_contacts contacts;
    tc_map declined; /* owners' keys */
};

typedef enum {
    TC_LIST_ALL,
    /* These leave out the own streams that the home remembers. */
    TC_LIST_OTHERS,
    TC_LIST_OTHERS_DETACHED
} tc_list_scope;

/* A name or a pattern, taken apart. */
typedef struct {
    tc_buf text;
    const char *rest; /* after any owner that is named exactly */
    bool has_owner;
    tc_public_key owner;
} tc_locator;

/* Handles to use again. */
typedef struct {
    tc_stream *const *items;
    size_t count;
} tc_known_handles;

/* Lists streams, in no order and with NULL for some. Of those in the identity's own tables it has
 * the ones that match `own_pattern`, or for NULL none. A stream that is moving may be there twice.
 * In a detached list, tables and the catalog stand for themselves. Close it whatever this returns.
 */
TC_MUST_CHECK tc_status tc_streams_open(tc_client *client, tc_list_scope scope,
                                        const char *own_pattern, tc_known_handles known,
                                        tc_stream_list **list);

static inline TC_MUST_CHECK tc_status tc_streams_open_others(tc_client *client,
                                                             tc_stream_list **list)
{
    return tc_streams_open(client, TC_LIST_OTHERS, NULL, (tc_known_handles){0}, list);
}

/* These are the public functions' work, apart from merging what is there twice. */
TC_MUST_CHECK tc_status tc_streams_list_matching(tc_client *client, const char *pattern,
                                                 bool needs_all, tc_stream_list **list);
TC_MUST_CHECK tc_status tc_streams_list_again(tc_client *client, tc_known_handles known,
                                              tc_stream_list **list);

/* A reference to the shared stream of a list that has this name, or NULL. */
TC_MUST_CHECK tc_status tc_streams_find_shared(const tc_stream_list *list, const tc_locator *where,
                                               tc_stream **stream);

void tc_reject_free(tc_reject *reject);

TC_MUST_CHECK tc_status tc_locator_read(tc_client *client, const char *name, bool pattern,
                                        tc_locator *where);

/* A refused stream matters if the pattern matches its name, or that is unknown, and it is the
 * caller's own or its owner was named. */
TC_MUST_CHECK tc_status tc_streams_check_rejects(const tc_stream_list *list,
                                                 const tc_locator *where);

/* Keeps the streams that match, in order; a NULL `where` matches all. */
void tc_streams_keep(tc_stream_list *list, const tc_locator *where);

#endif
