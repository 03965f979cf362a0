/* grant: a grant as a program describes it. */
#ifndef TC_CLIENT_SDK_OWNER_GRANT_H
#define TC_CLIENT_SDK_OWNER_GRANT_H

#include "client/core/write/granting.h"

struct tc_grant {
    tc_grant_kind kind;
    tc_range times;
    char *texts[2]; /* in place of the two ends */
    tc_zone *zone;
    tc_period resolution;
    uint32_t parts;
    TC_VEC(char *) columns;
    int64_t expiry_s;
    char *expiry_text; /* in its place */
    bool is_private, is_device, rounds_inward;

    tc_buf disclosure, warnings;
};

/* It borrows from the grant. TC_ERR_INVALID if that lacks something, or the reader is unknown or is
 * the caller. */
TC_MUST_CHECK tc_status tc_grant_to_request(const tc_grant *grant, tc_client *client,
                                            const char *reader, tc_grant_request *request);

#endif
