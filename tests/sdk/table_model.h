/* table_model: what some streams of one owner should hold, and the checks that they do. */
#ifndef TC_TESTS_SDK_TABLE_MODEL_H
#define TC_TESTS_SDK_TABLE_MODEL_H

#include "tests/support/service.h"

/* Slots lie 23 minutes apart, for some ten days. */
enum {
    NAMES = 32,
    SLOTS = 600,
    COLUMNS = 2
};
#define STEP_NS (23 * MINUTE + 1)

typedef struct {
    bool exists, is_granted, has_column[COLUMNS];
    int32_t values[SLOTS][COLUMNS]; /* 0 for none */
} model_stream;

extern model_stream model_streams[NAMES];
extern const char *const model_columns[COLUMNS];

/* "s,k=00" and so on. */
const char *model_name(size_t number);

static inline int64_t slot_time(int64_t slot)
{
    return START + slot * STEP_NS;
}

/* That the handle gives a model stream's points, columns and extent. */
void check_points(tc_stream *stream, const model_stream *expected);

/* That the person lists just the streams that exist, or that are granted to them, and that a query
 * of all of those over some slots is right. Adds the answers to the transcript. */
void check_all(const person *who, bool is_reader, tc_range slots, const char *every,
               tc_buf *transcript);

#endif
