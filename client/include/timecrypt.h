/* libtimecrypt: the client of TimeCrypt, an end-to-end encrypted time-series store.
 *
 * Keys stay in this library. It encrypts what is written and verifies all that is read. This header
 * includes one for each topic.
 *
 * Conventions
 *   - Arguments go handle, inputs, outputs. Strings are UTF-8 and end in NUL.
 *   - A function that fails returns a status other than TC_OK and leaves a message for
 *     tc_last_error(). Handles that it would have returned are NULL.
 *   - Times are nanoseconds since 1970-01-01T00:00:00Z. Ranges are half-open: [from, to).
 *   - Every *_free and *_close function accepts NULL.
 *   - Inputs are copied, so the caller's strings and arrays need not outlive a call. What a visitor
 *     is given lasts only until it returns. It may use that, but not the handle being visited.
 *   - An index must be below its count, or the program aborts, unless a function says otherwise.
 *   - Threads may share a tc_client, a tc_stream and a tc_zone. Any other handle belongs to one
 *     thread at a time, and a tc_column to its writer's. Free a handle before those it was made
 *     from; but a writer, a query, a scan, a bulk read and an inference keep their own hold on a
 *     stream.
 *   - Handles do not survive fork().
 *   - Calls need the default rounding mode for doubles, to nearest.
 *
 * Compatibility
 *   A program built on this header builds, links and runs on every later release. Those may add
 *   functions and values of enums, so treat an unknown status as a failure, and never index
 *   an array by an enum unchecked. Messages, reports, descriptions and disclosures are for people,
 *   and their wording changes. Names that start with tc_ or TC_ are reserved.
 */
#ifndef TIMECRYPT_H
#define TIMECRYPT_H

#include "timecrypt/attestation.h"
#include "timecrypt/cancelling.h"
#include "timecrypt/client.h"
#include "timecrypt/cohorts.h"
#include "timecrypt/coverage.h"
#include "timecrypt/devices.h"
#include "timecrypt/dumps.h"
#include "timecrypt/groups.h"
#include "timecrypt/identity.h"
#include "timecrypt/inference.h"
#include "timecrypt/points.h"
#include "timecrypt/policies.h"
#include "timecrypt/queries.h"
#include "timecrypt/rotation.h"
#include "timecrypt/rules.h"
#include "timecrypt/schemes.h"
#include "timecrypt/sharing.h"
#include "timecrypt/statistics.h"
#include "timecrypt/status.h"
#include "timecrypt/streams.h"
#include "timecrypt/values.h"
#include "timecrypt/writing.h"

#endif
