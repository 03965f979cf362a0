#include "client/formats/exports/message.h"

#include "client/formats/csv_reader.h"
#include "client/formats/exports/json_table.h"
#include "client/formats/line_protocol.h"
#include "client/formats/unit.h"

void tc_message_reader_free(tc_message_reader *reader)
{
    tc_buf_free(&reader->header);
    tc_buf_free(&reader->text);
    tc_buf_free(&reader->stream);
    tc_known_series_free(&reader->known);
}

static tc_status read_table(tc_message_reader *reader, tc_input *table, tc_read_options options)
{
    tc_csv_layout layout;
    options.header_line = 1;
    tc_status status = tc_csv_layout_find(table, &options, &layout);
    if (status == TC_OK && reader->header.len > 0) {
        reader->date_order = layout.time.order;
    }
    TC_THEN(status, tc_csv_read(table, &layout, &options, reader->sink));
    tc_csv_layout_free(&layout);
    return status;
}

static tc_status read_under_header(tc_message_reader *reader, tc_bytes header, tc_bytes row,
                                   tc_read_options options)
{
    tc_input table;
    reader->text.len = 0;
    tc_buf_put(&reader->text, header);
    tc_buf_u8(&reader->text, '\n');
    tc_buf_put(&reader->text, row);
    TC_TRY(tc_buf_status(&reader->text));
    tc_input_over("", tc_buf_view(&reader->text), &table);
    table.counts = reader->header.len > 0 ? TC_COUNTS_LINES : TC_COUNTS_RECORDS;
    options.date_order =
        options.date_order != TC_ORDER_UNKNOWN ? options.date_order : reader->date_order;
    return read_table(reader, &table, options);
}

static tc_status read_object(tc_message_reader *reader, tc_bytes text, tc_read_options options)
{
    tc_input input, table = {0};
    tc_transcript transcript = {0};
    tc_input_over("", text, &input);
    tc_status status = tc_json_table_open(&input, &options, &transcript, &table);
    TC_THEN(status, read_table(reader, &table, options));
    tc_input_close(&table);
    tc_transcript_free(&transcript);
    return status;
}

static bool is_payload(tc_message_reader *reader, tc_bytes text)
{
    tc_value value;
    return tc_bytes_start_with(text, "{") || tc_bytes_start_with(text, "[{") ||
           tc_cell_value(text, '.', &value) != TC_CELL_TEXT ||
           tc_unit_split(text, &reader->text, &(tc_bytes){0}) ||
           (reader->options->decimal_mark == ',' && tc_number_parse(text, ',', &value));
}

/* A topic may have spaces, but before a number not in its last level, where they would be prose. */
static tc_bytes take_topic(tc_message_reader *reader, tc_bytes *line)
{
    enum {
        MAX_TOPIC_BYTES = 1024
    };
    for (size_t at = 1; at + 1 < TC_MIN(line->len, (size_t)MAX_TOPIC_BYTES); at++) {
        tc_bytes topic = tc_bytes_at(line->data, at),
                 rest = tc_bytes_at(line->data + at + 1, line->len - at - 1);
        const uint8_t *slash = memrchr(topic.data, '/', topic.len),
                      *last = slash != NULL ? slash : topic.data;
        bool is_topic = line->data[at] == ' ' &&
                        !tc_cell_date(topic, TC_ORDER_UNKNOWN, &(tc_cell_time){0}) &&
                        (slash != NULL || !tc_is_digit(topic.data[0])) &&
                        (rest.data[0] == '{' ||
                         memchr(last, ' ', (size_t)(topic.data + topic.len - last)) == NULL);
        if (is_topic && is_payload(reader, rest)) {
            *line = rest;
            return topic;
        }
    }
    return (tc_bytes){0};
}

static bool is_header(const tc_message_reader *reader, tc_bytes line)
{
    bool has_separator = false, has_digit = false;
    for (size_t at = 0; at < line.len; at++) {
        has_separator |= line.data[at] != 0 && strchr(",;\t|", line.data[at]) != NULL;
        has_digit |= tc_is_digit(line.data[at]);
    }
    return !reader->has_read && !tc_is_digit(line.data[0]) &&
           (has_separator || reader->given_format == TC_FORMAT_CSV) &&
           (reader->header.len == 0 || !has_digit);
}

static void forget_header(tc_message_reader *reader)
{
    if (reader->header.len > 0) {
        TC_NOTE(&reader->sink->notes, "passed over '%.*s', which is no header after all",
                TC_QUOTE(tc_buf_view(&reader->header)));
    }
    reader->header.len = 0;
}

static tc_status read_row(tc_message_reader *reader, tc_bytes line, tc_read_options options)
{
    tc_bytes header = tc_buf_view(&reader->header);
    tc_status status =
        tc_bytes_equal(line, header) ? TC_OK : read_under_header(reader, header, line, options);
    reader->has_read |= status == TC_OK;
    return status;
}

/* A header holds only once a row has followed it, since a program's greeting can look like one. */
static tc_status read_line(tc_message_reader *reader, tc_bytes line, tc_read_options options)
{
    tc_input input;
    tc_bytes topic = {0};
    bool is_lines = reader->given_format == TC_FORMAT_LINE,
         may_be_payload = reader->given_format != TC_FORMAT_CSV;
    tc_input_over("", line, &input);
    if (reader->header.len > 0 && reader->has_read) {
        return read_row(reader, line, options);
    }
    if (reader->given_format == TC_FORMAT_DETECT && line.data[0] != '{' &&
        memmem(line.data, line.len, " {", 2) == NULL) {
        TC_TRY(tc_line_protocol_detect(&input, &is_lines));
    }
    if (is_lines || (may_be_payload &&
                     (is_payload(reader, line) || (topic = take_topic(reader, &line)).len > 0))) {
        forget_header(reader);
        reader->has_read = true;
        tc_row_name_start(options.stream, (tc_bytes){0}, &reader->stream);
        tc_row_name_label(tc_bytes_text("topic"), topic, &reader->stream);
        options.stream = tc_buf_text(&reader->stream);
        return is_lines ? tc_line_protocol_read_more(&input, reader->options, options.arrival_ns,
                                                     &reader->known, reader->sink)
               : line.data[0] == '{' || line.data[0] == '['
                   ? read_object(reader, line, options)
                   : read_under_header(reader, tc_bytes_text("value"), line, options);
    }
    if (is_header(reader, line)) {
        forget_header(reader);
        tc_buf_put(&reader->header, line);
        return tc_buf_status(&reader->header);
    }
    return reader->header.len > 0
               ? read_row(reader, line, options)
               : TC_FAIL(TC_ERR_INVALID,
                         "'%.*s' is not line protocol, JSON, a number, or CSV after a header",
                         TC_QUOTE(line));
}

tc_status tc_message_read(tc_message_reader *reader, tc_bytes line, int64_t arrival_ns)
{
    tc_read_options options = *reader->options;
    tc_cursor in = tc_cursor_over(line);
    tc_cursor_take(&in, tc_bytes_start_with(line, "\xef\xbb\xbf") ? 3 : 0);
    while (tc_text_accept(&in, ' ')) {
    }
    if (in.rest.len == 0 || in.rest.data[0] == '#') {
        return TC_OK;
    }
    options.arrival_ns = arrival_ns;
    return read_line(reader, in.rest, options);
}
