/* rows: what the readers of every format produce, and the options that they follow. */
#ifndef TC_CLIENT_FORMATS_ROWS_H
#define TC_CLIENT_FORMATS_ROWS_H

#include "base/flags.h"
#include "base/map.h"
#include "client/formats/cell.h"
#include "client/formats/input.h"
#include "client/formats/known_series.h"

typedef struct {
    const char *stream; /* canonical: the name of the streams, before measurements and labels */
    tc_names time_columns, tag_columns, skipped_columns;
    tc_date_order date_order;
    int64_t precision_ns;  /* the unit of Unix times; 0 to go by the format */
    char decimal_mark;     /* 0 to go by the file */
    uint64_t header_line;  /* likewise */
    tc_names text_columns; /* of CSV */
    tc_names missing_values;
    const char *records;       /* the path to JSON's; NULL to go by the file */
    const char *database;      /* the only one to take from InfluxDB's dump; may be NULL */
    bool has_influxdb_escapes; /* in line protocol, a backslash never escapes another */
    int64_t arrival_ns;        /* unless 0: the time of the rows of a table that has no times */
} tc_read_options;

typedef struct {
    uint32_t column; /* in the sink's `columns` */
    bool is_boolean;
    tc_value value; /* a text lasts as long as the row */
} tc_row_cell;

typedef struct {
    uint64_t line;
    tc_bytes stream; /* its name, with the labels in any order */
    tc_wall_time time;
    uint32_t text_hash; /* of the text that was skipped */
    const tc_row_cell *cells;
    size_t cell_count;
    tc_series_note *note; /* may be NULL: the same for rows of the same stream */
    bool has_text;        /* true if any cell is one */
    int32_t elapsed_s;    /* to add once the time is placed in its zone */
    bool lacks_time;      /* so that it has been given the present one */
} tc_row;

typedef struct tc_row_sink {
    /* A failure with TC_ERR_INVALID gets the file and line put in front of its message. */
    tc_status (*put)(struct tc_row_sink *sink, const tc_row *row);
    /* May be NULL. Line protocol calls it for a bad line, and goes on if it returns TC_OK. */
    tc_status (*pass_over)(struct tc_row_sink *sink);
    /* May be NULL. Release 0.1.0 read two backslashes in a series as one. Where that gives another
     * name, line protocol asks which to take. `is_exported` says that the series is spelt as an
     * export spells it. */
    tc_status (*chooses_former)(struct tc_row_sink *sink, const char *former, const char *name,
                                bool is_exported, bool *chooses);
    /* May be NULL. An empty `stream` stands for all that have no unit of their own there. */
    tc_status (*set_unit)(struct tc_row_sink *sink, tc_bytes stream, uint32_t column,
                          const char *unit);
    tc_buf notes;        /* warnings, each with a NUL after it */
    tc_map columns;      /* names, added by the reader */
    tc_map text_columns; /* of CSV: those whose values are to be left out after all */
    char decimal_mark;   /* that a CSV file turned out to have */
} tc_row_sink;

#define TC_NOTE(notes, ...) (tc_buf_printf(notes, __VA_ARGS__), tc_buf_u8(notes, 0))

/* For the "%s" after a noun. */
#define TC_PLURAL(count) ((count) == 1 ? "" : "s")

void tc_row_sink_free(tc_row_sink *sink);

/* Gives a column's number, and adds it if it is new. */
TC_MUST_CHECK tc_status tc_row_sink_column(tc_row_sink *sink, tc_bytes name, uint32_t *column);
TC_MUST_CHECK tc_status tc_row_sink_unit(tc_row_sink *sink, tc_bytes stream, uint32_t column,
                                         const char *unit);

/* Starts the name STEM.MEASUREMENT, or for an empty measurement STEM, and adds a label to one
 * unless its value is empty. */
void tc_row_name_start(const char *stem, tc_bytes measurement, tc_buf *name);
void tc_row_name_label(tc_bytes key, tc_bytes value, tc_buf *name);

/* Whether the options say that this text, or else this number, stands for no value in a column.
 * Each of their missing values is VALUE, or COLUMN=VALUE. */
bool tc_read_options_omit(const tc_read_options *options, tc_bytes column, tc_bytes text,
                          tc_value value);

static inline tc_wall_time tc_wall_time_at(int64_t time_ns)
{
    return (tc_wall_time){tc_floor_div(time_ns, 1000000000), tc_floor_mod(time_ns, 1000000000),
                          true, 0};
}

static inline TC_MUST_CHECK tc_status tc_row_put(tc_row_sink *sink, const tc_input *input,
                                                 const tc_row *row)
{
    tc_status status = row->cell_count > 0 ? sink->put(sink, row) : TC_OK;
    return status == TC_ERR_INVALID || status == TC_ERR_LIMIT
               ? TC_BAD_LINE(input, row->line, "%s", tc_last_error())
               : status;
}

static inline bool tc_names_have(const tc_names *names, tc_bytes name)
{
    TC_EACH (each, names) {
        if (tc_bytes_equal(tc_bytes_text(*each), name)) {
            return true;
        }
    }
    return false;
}

#endif
