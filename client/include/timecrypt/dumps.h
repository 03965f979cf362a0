/* Moving streams whole, through a file.
 * timecrypt.h has the conventions. */
#ifndef TIMECRYPT_DUMPS_H
#define TIMECRYPT_DUMPS_H

#include "timecrypt/client.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A *dump* holds an owner's streams, sealed so that only their identity opens it: the points, what
 * decay has left, the settings, units, digests and grants, and the rules. */
typedef struct tc_transfer tc_transfer;

TC_API TC_MUST_CHECK tc_status tc_transfer_new(tc_client *client, tc_transfer **transfer);
TC_API void tc_transfer_free(tc_transfer *transfer);

/* `progress` hears a fraction from 0 to 1, and `note` a line of text about what a load has granted
 * or has had to leave out. Either may be NULL. */
TC_API void
tc_transfer_set_observers(tc_transfer *transfer, void (*progress)(void *context, double fraction),
                          void (*note)(void *context, bool is_warning, const char *text),
                          void *context);

/* For a load: new streams get this window in place of their own. Grants' ends round inward to it.
 */
TC_API TC_MUST_CHECK tc_status tc_transfer_set_window(tc_transfer *transfer, const char *window);

/* For a load: false leaves out the grants and the standing grants. */
TC_API void tc_transfer_set_grants(tc_transfer *transfer, bool restores);

/* Durably writes the caller's streams that match, and the rules whose patterns the pattern matches.
 * TC_ERR_EXISTS if there is such a file. The work is in PATH.part until it is whole, and a call
 * with the same pattern goes on from there. Each window comes from one snapshot. */
TC_API TC_MUST_CHECK tc_status tc_transfer_dump(tc_transfer *transfer, const char *pattern,
                                                const char *path);

/* Checks the whole file, and then durably stores it. No rule applies to the streams that it makes,
 * and their readers get their grants again, even if they were revoked after the dump. A stream that
 * exists needs the same zone and window. It gets the points, and keeps its retention and what it
 * has granted or revoked. After a failure, a call with the same file and home goes on where it
 * stopped. */
TC_API TC_MUST_CHECK tc_status tc_transfer_load(tc_transfer *transfer, const char *path);

/* What the file of the last call holds. */
TC_API uint64_t tc_transfer_stream_count(const tc_transfer *transfer);
TC_API uint64_t tc_transfer_point_count(const tc_transfer *transfer);

#ifdef __cplusplus
}
#endif

#endif
