/* spool: sorts any number of rows by stream, then time, then arrival, in bounded memory.
 *
 * Rows gather in memory, and each full batch goes sorted to an unnamed temporary file. Reading
 * merges the batches, and can be repeated. */
#ifndef TC_CLIENT_IMPORT_SPOOL_H
#define TC_CLIENT_IMPORT_SPOOL_H

#include "client/formats/rows.h"

typedef struct {
    int64_t time_ns;
    uint32_t stream, cell_count;
    uint32_t line, text_hash;
} tc_spool_row;

typedef struct tc_spool tc_spool;

TC_MUST_CHECK tc_status tc_spool_new(size_t batch_bytes, tc_spool **spool);
void tc_spool_free(tc_spool *spool);
TC_MUST_CHECK tc_status tc_spool_add(tc_spool *spool, const tc_spool_row *row,
                                     const tc_row_cell *cells);

/* Starts reading, after which no row may be added. */
TC_MUST_CHECK tc_status tc_spool_rewind(tc_spool *spool);

/* `*cells` is NULL at the end, and otherwise lasts until the next call. */
TC_MUST_CHECK tc_status tc_spool_next(tc_spool *spool, tc_spool_row *row,
                                      const tc_row_cell **cells);

#endif
