/* granted: finds and opens the keys that a definition has for a caller. A reader's are those of all
 * members that are the caller or one of its groups, and have not expired. */
#ifndef TC_CLIENT_CORE_STREAM_GRANTED_H
#define TC_CLIENT_CORE_STREAM_GRANTED_H

#include "client/core/stream/definition.h"

/* What is carried from the boxes to the stream config, which opens only with their keys. Zeroed, it
 * is empty. */
typedef struct {
    TC_VEC(tc_member) members; /* those that opened, apart from private ones */
    tc_buf private_grants, keys;
} tc_granted;

/* Sets the definition's keyring, access and key number. `boxes` has one for each member.
 * TC_ERR_NOT_FOUND if it grants the caller nothing. */
TC_MUST_CHECK tc_status tc_granted_open(const tc_keys *caller, tc_cursor *boxes,
                                        tc_granted *granted, tc_definition *definition);

/* Once the stream config is decoded: adds the private grants, marks those that are held, and sets a
 * reader's spans. */
TC_MUST_CHECK tc_status tc_granted_apply(const tc_granted *granted, tc_definition *definition);

void tc_granted_free(tc_granted *granted);

#endif
