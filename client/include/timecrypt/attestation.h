/* Signed points, and audits.
 * timecrypt.h has the conventions. */
#ifndef TIMECRYPT_ATTESTATION_H
#define TIMECRYPT_ATTESTATION_H

#include "timecrypt/schemes.h"
#include "timecrypt/streams.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A reader's keys, with the server's help, can forge answers for other readers. In an attested
 * stream the writers also sign each window's points, and an audit checks everything else against
 * those. */
TC_API TC_MUST_CHECK tc_status tc_stream_options_set_attestation(tc_stream_options *options,
                                                                 tc_attestation scheme);

/* As the handle last saw it. */
TC_API tc_attestation tc_stream_attestation(tc_stream *stream);

/* Has every writer sign from now on, and signs the stored windows that have no valid signature,
 * after checking that a writer made them. `signed_windows`, which may be NULL, gets their number.
 * Only an owner may change the scheme, and never back to none; a writer may call this with the
 * stream's scheme. If it fails, calling again finishes the work. */
TC_API TC_MUST_CHECK tc_status tc_stream_set_attestation(tc_stream *stream, tc_attestation scheme,
                                                         uint64_t *signed_windows);

typedef struct tc_audit tc_audit;

/* Reads the windows that a range touches, in one version of the stream. Checks their points against
 * the signatures, and against the points their digests and summaries, the index's sums, and the
 * published buckets that lie inside. Open ends stop where the points that may be read do.
 *
 * TC_ERR_VERIFY, naming the time, for anything altered or unsigned. TC_ERR_INVALID if the stream is
 * not attested, and TC_ERR_INCOMPLETE for a given start whose points have decayed. */
TC_API TC_MUST_CHECK tc_status tc_stream_audit(tc_stream *stream, int64_t from_ns, int64_t to_ns,
                                               tc_audit **audit);

/* What passed: signed windows, buckets of views, and points in the range. Of the points, some may
 * be in the window that is still open, for which the signed manifest vouches. */
TC_API uint64_t tc_audit_windows(const tc_audit *audit);
TC_API uint64_t tc_audit_buckets(const tc_audit *audit);
TC_API uint64_t tc_audit_points(const tc_audit *audit);
TC_API uint64_t tc_audit_open_points(const tc_audit *audit);

/* If decay cut an open start short, the time before which nothing was checked; else TC_TIME_MIN. */
TC_API int64_t tc_audit_decayed_before(const tc_audit *audit);

/* Calls `visit` for each signer and scheme. `signer` is a contact's name where there is one, and
 * `access` is TC_ACCESS_NONE for one whose write grant has since been revoked. */
TC_API void tc_audit_each_signer(const tc_audit *audit,
                                 void (*visit)(void *context, const char *signer, tc_access access,
                                               tc_attestation scheme, uint64_t windows),
                                 void *context);

/* Calls `visit` with each column's count and sum in the range, from the signed points. The sum is
 * exact, in decimal, and empty for no points. */
TC_API void tc_audit_each_column(const tc_audit *audit,
                                 void (*visit)(void *context, const char *name, uint64_t count,
                                               const char *sum),
                                 void *context);
TC_API void tc_audit_free(tc_audit *audit);

#ifdef __cplusplus
}
#endif

#endif
