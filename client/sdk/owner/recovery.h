/* recovery: what was found and done in recovering one stream, and that in words. */
#ifndef TC_CLIENT_SDK_OWNER_RECOVERY_H
#define TC_CLIENT_SDK_OWNER_RECOVERY_H

#include "client/sdk/home/definition_store.h"
#include "client/sdk/session/contacts.h"

typedef struct {
    tc_recovery outcome;
    uint64_t seen_version; /* the home's newest; zero for none */
    uint32_t key_number;   /* of the identity */
    tc_definition_store_entry entry;
    tc_definition *remembered; /* the entry's, opened; NULL for none, or for another's stream */
    tc_state *found;           /* what the server had; NULL for nothing */
    tc_annex *last_names;      /* of a broken table, if the home has a copy */
} tc_recovery_facts;

/* Whether it is an own catalog that is broken, which a recovery makes afresh. */
bool tc_recovery_remakes(const tc_recovery_facts *facts);

/* Whether it is an own table that is broken. Only its owner writes a table, so the server has lost
 * part of the manifest, and a repair would find nothing sound. */
bool tc_recovery_gives_up(const tc_recovery_facts *facts);

/* What the owner last decided for the stream that was found. It is empty if the home remembers
 * nothing, or only a namesake. */
const tc_stream_config *tc_recovery_decision(const tc_recovery_facts *facts);

/* Appends lines of text. */
void tc_recovery_describe(const tc_recovery_facts *facts, const tc_contacts *contacts, tc_buf *out);

/* Appends what to call a table or a catalog, which has no name that its owner knows. */
void tc_recovery_name_hidden(const tc_recovery_facts *facts, tc_buf *out);

#endif
