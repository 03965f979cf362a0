/* load_terms: gives the loaded streams of a set their retention, digests and grants, and the owner
 * their rules. */
#ifndef TC_CLIENT_SDK_DUMP_LOAD_TERMS_H
#define TC_CLIENT_SDK_DUMP_LOAD_TERMS_H

#include "client/sdk/dump/dump_set.h"
#include "client/sdk/dump/transfer.h"

/* How many grants each reader has got. Zeroed, it is empty. */
typedef struct {
    tc_map readers;
    TC_VEC(uint64_t) counts;
    tc_map revoked; /* the readers who were, on a stream that exists */
} tc_load_tally;

TC_MUST_CHECK tc_status tc_load_retention(const tc_transfer *transfer, const tc_dump_set *set,
                                          tc_stream *const *streams, const bool *existed);
TC_MUST_CHECK tc_status tc_load_digests(const tc_transfer *transfer, const tc_dump_set *set,
                                        tc_stream *const *streams);

/* A reader who has or has had grants on a stream gets none there, unless the load `is_resumed` and
 * they are in force. */
TC_MUST_CHECK tc_status tc_load_grants(const tc_transfer *transfer, const tc_dump_set *set,
                                       tc_stream *const *streams, bool is_resumed,
                                       tc_load_tally *tally);
TC_MUST_CHECK tc_status tc_load_rules(const tc_transfer *transfer, tc_bytes encoded,
                                      const tc_load_tally *tally);

/* Tells of each reader, and frees it. */
void tc_load_tally_end(const tc_transfer *transfer, tc_load_tally *tally);

#endif
