#include "client/cli/influx_export.h"

#include "base/name.h"
#include "base/number.h"
#include "client/formats/line_protocol.h"
#include "client/formats/line_series.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    BOOLEAN = 1,
    INTEGER = 2,
    FLOAT = 4,
    TEXT = 8
};

/* InfluxDB cannot end a name with a backslash, which would escape what follows. */
static bool put_series(const char *name, tc_buf *out)
{
    const char *labels = tc_name_find(name, ",");
    bool follows_backslash = false, can_spell = name[0] != '#';
    for (const char *at = name; *at != '\0'; at++) {
        bool is_escaped = *at == '\\';
        at += is_escaped;
        can_spell &= !(follows_backslash && !is_escaped && (*at == ',' || *at == '='));
        if (is_escaped && (*at == ',' || *at == ' ' || (*at == '=' && at > labels))) {
            tc_buf_u8(out, '\\');
        }
        tc_buf_u8(out, (uint8_t)*at);
        follows_backslash = *at == '\\';
    }
    return can_spell && !follows_backslash;
}

tc_status tc_influx_export_begin(tc_influx_export *influx, tc_stream *stream, const tc_scan *scan)
{
    const char *name = tc_name_after_owner(tc_stream_name(stream));
    influx->key.len = influx->series.len = influx->columns.count = influx->booleans.count = 0;
    tc_name_escape(tc_bytes_text(influx->database), false, &influx->key);
    tc_buf_u8(&influx->key, '.');
    if (tc_bytes_start_with(tc_bytes_text(name), tc_buf_text(&influx->key)) &&
        strchr(",", name[influx->key.len]) == NULL) {
        name += influx->key.len;
    }
    if (!put_series(name, &influx->series)) {
        return TC_FAIL(TC_ERR_INVALID,
                       "%s: in InfluxDB a name cannot start with # or have a part that ends with a "
                       "backslash; rename it",
                       tc_stream_name(stream));
    }
    for (size_t i = 0, number; i < tc_scan_column_count(scan); i++) {
        influx->key.len = 0;
        tc_buf_printf(&influx->key, "%.*s%c%s", (int)(tc_name_find(name, ",") - name), name, 0,
                      tc_scan_column_name(scan, i));
        TC_TRY(tc_buf_status(&influx->key));
        TC_TRY(tc_map_add(&influx->fields, tc_buf_view(&influx->key), &number));
        TC_TRY(number == influx->kinds.count ? TC_PUSH(&influx->kinds, 0) : TC_OK);
        TC_TRY(TC_PUSH(&influx->columns, number));
        TC_TRY(TC_PUSH(&influx->booleans,
                       tc_stream_has_boolean_column(stream, tc_scan_column_name(scan, i))));
    }
    return tc_buf_status(&influx->series);
}

static bool can_be_stored(tc_value value)
{
    return value.type != TC_TYPE_NONE && (value.type != TC_TYPE_DOUBLE || isfinite(value.as.d));
}

void tc_influx_export_survey(tc_influx_export *influx, const tc_value *values)
{
    for (size_t i = 0; i < influx->columns.count; i++) {
        tc_value value = values[i];
        influx->kinds.items[influx->columns.items[i]] |=
            !can_be_stored(value)                                               ? 0
            : value.type == TC_TYPE_TEXT                                        ? TEXT
            : value.type == TC_TYPE_DOUBLE                                      ? FLOAT
            : influx->booleans.items[i] && (value.as.i == 0 || value.as.i == 1) ? BOOLEAN
                                                                                : INTEGER;
    }
}

static void put_field(tc_influx_export *influx, const char *name, uint8_t kinds, tc_value value,
                      tc_buf *out)
{
    char text[TC_TEXT_BYTES];
    const char *suffix = value.type == TC_TYPE_TEXT && (kinds & ~TEXT) != 0            ? "_text"
                         : strcmp(name, "time") == 0 || name[strlen(name) - 1] == '\\' ? "_"
                                                                                       : "";
    for (const char *at = name; *at != '\0'; at++) {
        tc_buf_put(out, tc_bytes_text(tc_line_is_special((uint8_t)*at) ? "\\" : ""));
        tc_buf_u8(out, (uint8_t)*at);
    }
    tc_buf_put(out, tc_bytes_text(suffix));
    tc_buf_u8(out, '=');
    influx->renamed += suffix[0] != '\0';
    if (value.type == TC_TYPE_TEXT) {
        tc_line_protocol_put_string(value.as.text, out);
    } else if ((kinds & ~TEXT) == BOOLEAN && value.type == TC_TYPE_INT) {
        tc_buf_put(out, tc_bytes_text(value.as.i != 0 ? "true" : "false"));
    } else {
        tc_buf_put(out, tc_bytes_at(text, tc_value_format(value, text)));
        tc_buf_put(out,
                   tc_bytes_text(value.type == TC_TYPE_INT && (kinds & FLOAT) == 0 ? "i" : ""));
    }
}

void tc_influx_export_put(tc_influx_export *influx, const tc_scan *scan, int64_t time_ns,
                          const tc_value *values, tc_buf *out)
{
    bool has_field = false;
    for (size_t i = 0; i < influx->columns.count; i++) {
        if (can_be_stored(values[i])) {
            tc_buf_put(out, has_field ? (tc_bytes){0} : tc_buf_view(&influx->series));
            tc_buf_u8(out, has_field ? ',' : ' ');
            put_field(influx, tc_scan_column_name(scan, i),
                      influx->kinds.items[influx->columns.items[i]], values[i], out);
            has_field = true;
        } else {
            influx->left_out += values[i].type != TC_TYPE_NONE;
        }
    }
    if (has_field) {
        tc_buf_printf(out, " %" PRId64 "\n", time_ns);
    }
}

void tc_influx_export_end(tc_influx_export *influx)
{
    if (influx->left_out > 0) {
        fprintf(stderr,
                "timecrypt: warning: left out %" PRIu64
                " value%s that InfluxDB cannot store: NaN or infinite\n",
                influx->left_out, TC_PLURAL(influx->left_out));
    }
    if (influx->renamed > 0) {
        fprintf(stderr,
                "timecrypt: warning: %" PRIu64
                " value%s under another field: NAME_text for the texts of one that has numbers "
                "too, and NAME_ for a name that InfluxDB refuses\n",
                influx->renamed, influx->renamed == 1 ? " is" : "s are");
    }
    tc_map_free(&influx->fields);
    TC_VEC_FREE(&influx->kinds);
    TC_VEC_FREE(&influx->columns);
    TC_VEC_FREE(&influx->booleans);
    tc_buf_free(&influx->series);
    tc_buf_free(&influx->key);
}
