#include "client/formats/rows.h"

#include "base/name.h"
#include "base/number.h"

void tc_row_sink_free(tc_row_sink *sink)
{
    tc_map_free(&sink->columns);
    tc_map_free(&sink->text_columns);
    tc_buf_free(&sink->notes);
}

tc_status tc_row_sink_column(tc_row_sink *sink, tc_bytes name, uint32_t *column)
{
    size_t number = 0;
    tc_status status = tc_map_add(&sink->columns, name, &number);
    *column = (uint32_t)number;
    return status;
}

tc_status tc_row_sink_unit(tc_row_sink *sink, tc_bytes stream, uint32_t column, const char *unit)
{
    return sink->set_unit != NULL && unit[0] != '\0' ? sink->set_unit(sink, stream, column, unit)
                                                     : TC_OK;
}

void tc_row_name_start(const char *stem, tc_bytes measurement, tc_buf *name)
{
    const char *labels = tc_name_find(stem, ",");
    name->len = 0;
    tc_buf_put(name, tc_bytes_at(stem, (size_t)(labels - stem)));
    if (measurement.len > 0) {
        tc_buf_u8(name, '.');
        tc_name_escape(measurement, false, name);
    }
    tc_buf_put(name, tc_bytes_text(labels));
}

void tc_row_name_label(tc_bytes key, tc_bytes value, tc_buf *name)
{
    if (value.len > 0) {
        tc_buf_u8(name, ',');
        tc_name_escape(key, true, name);
        tc_buf_u8(name, '=');
        tc_name_escape(value, true, name);
    }
}

bool tc_read_options_omit(const tc_read_options *options, tc_bytes column, tc_bytes text,
                          tc_value value)
{
    TC_EACH (each, &options->missing_values) {
        bool is_its_own = strlen(*each) > column.len && (*each)[column.len] == '=' &&
                          memcmp(*each, column.data, column.len) == 0;
        tc_bytes given = tc_bytes_text(*each + (is_its_own ? column.len + 1 : 0));
        tc_value missing;
        if (text.len > 0 ? tc_bytes_equal(text, given)
                         : tc_cell_number_with_either_mark(given, &missing) &&
                               tc_value_to_double(missing) == tc_value_to_double(value)) {
            return true;
        }
    }
    return false;
}
