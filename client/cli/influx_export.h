/* influx_export: spells an export as InfluxDB reads it, with the names that its own lines would
 * have had.
 *
 * InfluxDB wants one type for a field in all of a measurement's series, so the streams are read
 * twice: first for their types. */
#ifndef TC_CLIENT_CLI_INFLUX_EXPORT_H
#define TC_CLIENT_CLI_INFLUX_EXPORT_H

#include "client/cli/command.h"

/* Set the database. */
typedef struct {
    const char *database;
    tc_map fields;         /* a measurement, a NUL and a column */
    TC_VEC(uint8_t) kinds; /* of value that each has, as bits */
    uint64_t left_out, renamed;

    /* The current stream. */
    tc_buf series, key;
    TC_VEC(size_t) columns; /* each of the scan's among the fields */
    TC_VEC(bool) booleans;
} tc_influx_export;

/* TC_ERR_INVALID if InfluxDB cannot have its name. */
TC_MUST_CHECK tc_status tc_influx_export_begin(tc_influx_export *influx, tc_stream *stream,
                                               const tc_scan *scan);

/* For each row of the first pass, and of the second. */
void tc_influx_export_survey(tc_influx_export *influx, const tc_value *values);
void tc_influx_export_put(tc_influx_export *influx, const tc_scan *scan, int64_t time_ns,
                          const tc_value *values, tc_buf *out);

/* Warns of what it has changed, and frees it. */
void tc_influx_export_end(tc_influx_export *influx);

#endif
