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
    TC_VEC(tc_stream *) streams;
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

TC_MUST_CHECK tc_status tc_streams_open(tc_client *client, tc_list_scope scope,
                                        tc_stream_list **list);

TC_MUST_CHECK tc_status tc_locator_read(tc_client *client, const char *name, bool pattern,
                                        tc_locator *where);

/* A refused stream matters if the pattern matches its name, or that is unknown, and it is the
 * caller's own or its owner was named. */
TC_MUST_CHECK tc_status tc_streams_check_rejects(const tc_stream_list *list,
                                                 const tc_locator *where);

/* Keeps the streams that match, in order; a NULL `where` matches all. */
void tc_streams_keep(tc_stream_list *list, const tc_locator *where);

#endif
