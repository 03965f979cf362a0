#include "server/node/access.h"

tc_status tc_access_definition(tc_snapshot *snapshot, tc_definition_envelope *definition)
{
    tc_bytes bytes;
    TC_TRY(tc_snapshot_definition(snapshot, &bytes));
    tc_status status = tc_envelope_read_definition(bytes, definition);
    return status == TC_ERR_INVALID ? TC_DAMAGED("definition") : status;
}

tc_status tc_access_find(tc_snapshot *snapshot, const tc_public_key *caller, tc_member *member)
{
    /* The head names the owner, who is served without reading the definition. */
    tc_definition_envelope definition = {.owner = snapshot->head.owner};
    bool exists = snapshot->head.version > 0;
    if (exists && !TC_SAME(definition.owner, *caller)) {
        TC_TRY(tc_access_definition(snapshot, &definition));
    }
    return exists && tc_envelope_find_member(&definition, caller, member)
               ? TC_OK
               : TC_FAIL(TC_ERR_NOT_FOUND, "no such stream");
}
