/* annex: the page that a table or a catalog has beside those of any stream:
 *
 *   u8 'A', varint generation, its contents salted and sealed under that generation's label key
 *
 * A catalog's contents are in catalog.h. A table's name the streams in it, its *residents*:
 *
 *   u64 revision, and for each resident its move (move.h), its name and a NUL
 *
 * Residents are numbered from 0 and never leave the list. A deleted one has an empty name. The
 * revision is a random number that changes whenever the table gains a name. */
#ifndef TC_CLIENT_CORE_STREAM_ANNEX_H
#define TC_CLIENT_CORE_STREAM_ANNEX_H

#include <stdatomic.h>

#include "client/core/stream/columns.h"

/* This bit of the revision is set once a resident has been renamed. */
#define TC_REVISION_RENAMED UINT64_C(2)

typedef struct {
    const char *name;
    const tc_move *move; /* NULL while it is settled */
} tc_resident;

typedef TC_VEC(tc_resident) tc_residents;

/* Immutable, and shared between the versions that have it. */
typedef struct {
    atomic_size_t references;
    tc_hash hash; /* of its page */
    tc_buf contents;
    /* A table's. */
    uint64_t revision;
    tc_residents residents;
    tc_arena moves;
} tc_annex;

/* For a resident that has gone. */
extern const tc_resident tc_deleted_resident;

static inline tc_move_stage tc_resident_stage(const tc_resident *resident)
{
    return resident->move != NULL ? resident->move->stage : TC_SETTLED;
}

void tc_annex_write_residents(uint64_t revision, const tc_residents *residents, tc_buf *contents);

/* Copies the contents. Release it whatever this returns. */
TC_MUST_CHECK tc_status tc_annex_new(tc_stream_kind kind, tc_bytes contents, tc_annex **annex);

/* Gives a new one its hash, and appends its page. */
TC_MUST_CHECK tc_status tc_annex_seal(tc_annex *annex, const tc_definition *definition,
                                      tc_buf *page);

/* Release it whatever this returns. */
TC_MUST_CHECK tc_status tc_annex_load(const tc_definition *definition, const tc_hash *hash,
                                      const tc_page_lookup *lookup, tc_annex **annex);

/* Both accept NULL. */
tc_annex *tc_annex_retain(const tc_annex *annex);
void tc_annex_release(tc_annex *annex);

#endif
