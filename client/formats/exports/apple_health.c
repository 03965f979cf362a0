#include "client/formats/exports/apple_health.h"

#include "base/number.h"
#include "client/formats/exports/xml.h"
#include "client/formats/unit.h"

#include <stdio.h>

typedef struct {
    tc_xml xml;
    const tc_read_options *options;
    tc_row_sink *sink;
    tc_buf stream, key;
    tc_first_units first_units; /* by a column's number and a stream's name */
    uint64_t summaries;
} reader;

static tc_bytes after_prefix(const char *name, const char *prefix)
{
    size_t len = strlen(prefix);
    return tc_bytes_text(strncmp(name, prefix, len) == 0 && name[len] != '\0' ? name + len : name);
}

static tc_bytes short_type(const char *type)
{
    const char *end = strstr(type, "TypeIdentifier");
    return end != NULL ? after_prefix(end, "TypeIdentifier") : after_prefix(type, "HKDataType");
}

static tc_status read_time(const char **attributes, const char *name, tc_wall_time *wall)
{
    tc_bytes text = tc_bytes_text(tc_xml_attribute(attributes, name));
    tc_cell_time time;
    if (!tc_cell_date(text, TC_ORDER_UNKNOWN, &time) || !time.year_first) {
        return TC_FAIL(TC_ERR_INVALID, "the %s '%.*s' is not a valid time", name, TC_QUOTE(text));
    }
    *wall = time.wall;
    return TC_OK;
}

/* Leaves the stream's name with the label that its unit needs. */
static tc_status place_unit(reader *r, uint32_t column, const char *unit)
{
    for (;;) {
        size_t known = r->first_units.places.keys.count;
        tc_bytes first;
        r->key.len = 0;
        tc_buf_u64(&r->key, column);
        tc_buf_put(&r->key, tc_buf_view(&r->stream));
        TC_TRY(tc_buf_status(r->stream.failed ? &r->stream : &r->key));
        TC_TRY(
            tc_first_units_add(&r->first_units, tc_buf_view(&r->key), tc_bytes_text(unit), &first));
        if (r->first_units.places.keys.count > known) {
            return tc_row_sink_unit(r->sink, tc_buf_view(&r->stream), column, unit);
        }
        if (tc_bytes_equal(first, tc_bytes_text(unit))) {
            return TC_OK;
        }
        tc_row_name_label(tc_bytes_text("unit"), tc_bytes_text(unit[0] != '\0' ? unit : "none"),
                          &r->stream);
    }
}

static tc_status put(reader *r, tc_wall_time time, tc_bytes column, tc_value value,
                     const char *unit)
{
    tc_row_cell cell = {.value = value};
    size_t plain_len = r->stream.len;
    if (tc_names_have(&r->options->skipped_columns, column)) {
        return TC_OK;
    }
    TC_TRY(tc_row_sink_column(r->sink, column, &cell.column));
    TC_TRY(place_unit(r, cell.column, unit));
    tc_row row = {r->xml.line, tc_buf_view(&r->stream), time, .cells = &cell, .cell_count = 1};
    r->stream.len = plain_len;
    return r->sink->put(r->sink, &row);
}

static tc_status read_record(reader *r, const char **attributes)
{
    const char *type = tc_xml_attribute(attributes, "type"),
               *text = tc_xml_attribute(attributes, "value");
    tc_wall_time start, end;
    tc_value value;
    if (type[0] == '\0') {
        return TC_FAIL(TC_ERR_INVALID, "a record has no type");
    }
    TC_TRY(read_time(attributes, "startDate", &start));
    tc_row_name_start(r->options->stream, short_type(type), &r->stream);
    tc_row_name_label(tc_bytes_text("source"),
                      tc_bytes_text(tc_xml_attribute(attributes, "sourceName")), &r->stream);
    if (tc_cell_number_with_either_mark(tc_bytes_text(text), &value)) {
        return put(r, start, tc_bytes_text("value"), value, tc_xml_attribute(attributes, "unit"));
    }
    if (strncmp(type, "HKQuantity", strlen("HKQuantity")) == 0) {
        return tc_cell_value(tc_bytes_text(text), '.', &value) != TC_CELL_TEXT
                   ? TC_OK
                   : TC_FAIL(TC_ERR_INVALID, "the value '%.80s' is not a number", text);
    }
    TC_TRY(read_time(attributes, "endDate", &end));
    tc_bytes column = after_prefix((const char *)after_prefix(text, "HKCategoryValue").data,
                                   (const char *)short_type(type).data);
    return put(r, start,
               column.len == 0 || tc_text_is(column, "NotApplicable") ? tc_bytes_text("duration")
                                                                      : column,
               tc_value_int(end.local_s - end.offset_s - (start.local_s - start.offset_s)), "s");
}

static tc_status read_workout(reader *r, const char **attributes)
{
    static const char *const totals[][2] = {{"duration", "durationUnit"},
                                            {"totalDistance", "totalDistanceUnit"},
                                            {"totalEnergyBurned", "totalEnergyBurnedUnit"}};
    tc_wall_time start;
    tc_value value;
    TC_TRY(read_time(attributes, "startDate", &start));
    tc_row_name_start(r->options->stream, tc_bytes_text("Workout"), &r->stream);
    tc_row_name_label(
        tc_bytes_text("activity"),
        after_prefix(tc_xml_attribute(attributes, "workoutActivityType"), "HKWorkoutActivityType"),
        &r->stream);
    tc_row_name_label(tc_bytes_text("source"),
                      tc_bytes_text(tc_xml_attribute(attributes, "sourceName")), &r->stream);
    for (size_t i = 0; i < TC_COUNT(totals); i++) {
        if (tc_number_parse(tc_bytes_text(tc_xml_attribute(attributes, totals[i][0])), '.',
                            &value)) {
            TC_TRY(put(r, start, tc_bytes_text(totals[i][0]), value,
                       tc_xml_attribute(attributes, totals[i][1])));
        }
    }
    return TC_OK;
}

/* The records inside a correlation, such as a blood pressure, are at the top too. */
static tc_status start(tc_xml *xml, const char *name, const char **attributes)
{
    reader *r = (reader *)xml;
    if (xml->depth != 2) {
        return TC_OK;
    }
    if (strcmp(name, "Record") == 0) {
        return read_record(r, attributes);
    }
    r->summaries += !tc_text_is_among(tc_bytes_text(name), "Workout|Correlation|ExportDate|Me");
    return strcmp(name, "Workout") == 0 ? read_workout(r, attributes) : TC_OK;
}

tc_status tc_apple_health_read(tc_input *input, const tc_read_options *options, tc_row_sink *sink)
{
    reader r = {{start, .root = "<HealthData"}, options, .sink = sink};
    tc_status status = tc_xml_walk(input, &r.xml);
    if (r.summaries > 0) {
        TC_NOTE(
            &sink->notes,
            "passed over %llu item%s other than records and workouts, such as activity summaries",
            (unsigned long long)r.summaries, TC_PLURAL(r.summaries));
    }
    tc_buf_free(&r.stream);
    tc_buf_free(&r.key);
    tc_first_units_free(&r.first_units);
    return status;
}
