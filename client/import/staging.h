/* staging: sorts any number of rows by stream, then time, then arrival, in bounded memory.
 *
 * Rows gather in a batch, and each full batch goes sorted to an unnamed temporary file, as blocks.
 * Reading merges the batches, and can be repeated. */
#ifndef TC_CLIENT_IMPORT_STAGING_H
#define TC_CLIENT_IMPORT_STAGING_H

#include "client/import/batch.h"

typedef struct tc_staging tc_staging;

TC_MUST_CHECK tc_status tc_staging_new(size_t batch_bytes, tc_staging **staging);
void tc_staging_free(tc_staging *staging);
TC_MUST_CHECK tc_status tc_staging_add(tc_staging *staging, const tc_batched_row *row,
                                       const tc_row_cell *cells);

/* Starts reading, after which no row may be added. */
TC_MUST_CHECK tc_status tc_staging_rewind(tc_staging *staging);

/* The next rows, which last until the next call. Their count is zero at the end. */
TC_MUST_CHECK tc_status tc_staging_next(tc_staging *staging, tc_row_block *block);

#endif
