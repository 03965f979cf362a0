/* memory: the newest verified version of each stream, shared by all processes that use one home.
 *
 * The file "seen" is a log of 112-byte entries after a header of that size, "timecrypt seen 1":
 *
 *   stream id, u64 version, manifest hash, u64 definition number, definition hash, u64 1 if the
 *   stream is the identity's own, u64 checksum
 *
 * A stream's last entry counts, and version 0 forgets it. Writers append under an exclusive lock,
 * and replace the file when it is mostly stale. Losing the newest entries in a power cut only
 * weakens the check for a rollback, so the file is synced only when it is closed, or when the
 * dossier (client/sdk/home/dossier.h) has changed. */
#ifndef TC_CLIENT_SDK_HOME_MEMORY_H
#define TC_CLIENT_SDK_HOME_MEMORY_H

#include "client/core/stream/state.h"

typedef struct tc_memory tc_memory;

TC_MUST_CHECK tc_status tc_memory_open(const char *home, tc_memory **memory);
void tc_memory_close(tc_memory *memory);

const char *tc_memory_home(const tc_memory *memory);

/* Takes in what other processes have stored. */
TC_MUST_CHECK tc_status tc_memory_refresh(tc_memory *memory);

/* As of the last refresh. */
tc_anchor tc_memory_recall(tc_memory *memory, const tc_stream_id *stream);
TC_MUST_CHECK tc_status tc_memory_own_streams(tc_memory *memory, tc_stream_ids *streams);

/* Stores an anchor unless a newer one is there. TC_ERR_VERIFY if its version is known with another
 * hash. An anchor of version 0 forgets the stream. `known` is what was there. */
TC_MUST_CHECK tc_status tc_memory_store(tc_memory *memory, const tc_stream_id *stream, bool own,
                                        const tc_anchor *anchor, tc_anchor *known);

/* Durably stores an anchor of another history, in one step, whatever was there. */
TC_MUST_CHECK tc_status tc_memory_replace(tc_memory *memory, const tc_stream_id *stream, bool own,
                                          const tc_anchor *anchor);

/* Makes all that is stored durable. */
TC_MUST_CHECK tc_status tc_memory_sync(tc_memory *memory);

#endif
