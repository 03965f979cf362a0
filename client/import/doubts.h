/* doubts: an import's warnings. It watches the sorted rows for signs that the file was misread or
 * holds false readings, and says what would mend that. */
#ifndef TC_CLIENT_IMPORT_DOUBTS_H
#define TC_CLIENT_IMPORT_DOUBTS_H

#include "client/import/load.h"

enum {
    TC_KEPT_REPEATS = 64
};

/* What one column of the current stream has held. */
typedef struct {
    uint64_t count, falls, dips;
    double first, last, before_last;
    double lows[2], highs[2]; /* the extreme, and the next distinct value */
    uint32_t dip_line, last_line;
} tc_column_watch;

typedef struct {
    const tc_load *load;
    tc_column_watch *columns;
    uint64_t values, repeats, first_repeat_line;
    int64_t repeats_s[TC_KEPT_REPEATS]; /* the first distinct ones, on the clock of their streams */
    size_t kept_repeats;
    tc_buf notes;
    size_t doubted_columns;
} tc_doubts;

/* Free it whatever this returns. */
TC_MUST_CHECK tc_status tc_doubts_start(tc_doubts *doubts, const tc_load *load);
void tc_doubts_free(tc_doubts *doubts);

void tc_doubts_watch(tc_doubts *doubts, const tc_row_block *block);
void tc_doubts_note_repeat(tc_doubts *doubts, size_t stream, const tc_packed_row *row);

/* Once the stream's target has its columns. */
void tc_doubts_end_stream(tc_doubts *doubts, size_t stream);

/* Gives all the warnings, those of the file's reader too. */
void tc_doubts_warn(tc_doubts *doubts);

#endif
