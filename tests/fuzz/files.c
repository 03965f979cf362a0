/* files: CSV and line protocol, as rows and as a whole import. The first byte holds options. */
#include <zlib.h>

#include "base/name.h"
#include "client/formats/csv_reader.h"
#include "client/formats/line_protocol.h"
#include "client/import/import.h"
#include "tests/fuzz/machine.h"
#include "tests/fuzz/world.h"

static const char *const tables[] = {
    "time,a,b\n2021-03-30T00:00:00Z,1.5,7\n2021-03-30T00:01:00Z,NA,-8\n2021-03-30T00:02:00Z,1e3,"
    "9\n",
    "Station 4\n\nDate;Time;Temp;site\n;;\xc2\xb0"
    "C;\n30/03/2021;01:00;1,5;x\n"
    "31/03/2021;2:00 PM;\"1.234,5\";\"y\"\"\nz\"\n",
    "\xef\xbb\xbf\"ts\"\t\"on\"\t\"site\"\r\n1\t1617062400."
    "5\ttrue\ta\r\n2\t1617062401\tfalse\tb\r\n",
    "year,month,day,hour,v\r2021,10,31,1,5\r2021,10,31,1,\xe2\x88\x92"
    "6\r2021,10,31,2,Inf\r",
    "when|v|site\n3 Mar 2021 10:00 +01:00|1 000|a\nMarch 4, 2021|2|a\n20210305|3|b\n",
    "1617062400000,1\n1617062460000,2\n",
    "Fecha;Hora;v (kWh)\n21.03.30;1;$5\n21.03.30;24;-1,5 kW\n;;3\nTotal;;4\nend\n",
    "t,v\n20210330:0010 to 20210330:0020,1 W\n\"Tue, 30 Mar 2021 at 1:00 CET\",2 "
    "kW\n2021033002,3\n",
};

static const char *const lines[] = {
    "m,host=a,dc=x\\ y v=1.5,n=7i,u=3u,on=t,s=\"a \\\"b\\\"\nc\" 1617062400000000000\n# note\n",
    "m\\,1 v=-1e3\r\nm v=2 -5\n\nm,t=\\= k\\ 1=false 1617062400\n",
};

static void sow_with_options(const char *const *texts, size_t count)
{
    for (size_t i = 0; i < 2 * count; i++) {
        tc_buf input = {0};
        tc_buf_u8(&input, i < count ? 0 : 3);
        tc_buf_put(&input, tc_bytes_text(texts[i % count]));
        seed_buf(&input);
    }
}

static tc_read_options read_options(uint8_t flags)
{
    static const char *tags[] = {"site"}, *times[] = {"Date", "Time"};
    return (tc_read_options){.stream = "s",
                             .tag_columns = {tags, flags & 1, 1},
                             .date_order = flags & 2 ? TC_ORDER_DMY : TC_ORDER_UNKNOWN,
                             .precision_ns = flags & 4 ? TC_NS_PER_S : 0,
                             .decimal_mark = flags & 8 ? ',' : 0,
                             .header_line = flags & 16 ? 3 : 0,
                             .time_columns = {times, flags & 32 ? 2 : 0, 2}};
}

static tc_status check_row(tc_row_sink *sink, const tc_row *row)
{
    REQUIRE(row->line > 0 && row->stream.len > 0);
    REQUIRE(row->time.fraction_ns >= 0 && row->time.fraction_ns < TC_NS_PER_S);
    for (size_t i = 0; i < row->cell_count; i++) {
        REQUIRE(row->cells[i].column < sink->columns.keys.count);
        REQUIRE(row->cells[i].value.type != TC_TYPE_NONE);
    }
    return TC_OK;
}

static tc_status go_on(tc_row_sink *sink)
{
    (void)sink;
    return TC_OK;
}

static bool read_rows(bool is_csv, tc_bytes bytes)
{
    tc_cursor in = tc_cursor_over(bytes);
    tc_read_options options = read_options(tc_cursor_u8(&in));
    if (in.failed) {
        return false;
    }
    tc_input input;
    tc_csv_layout layout = {0};
    tc_row_sink sink = {.put = check_row, .pass_over = go_on};
    tc_input_over("input", in.rest, &input);
    tc_status status = is_csv ? tc_csv_layout_find(&input, &options, &layout) : TC_OK;
    TC_THEN(status, is_csv ? tc_csv_read(&input, &layout, &options, &sink)
                           : tc_line_protocol_read(&input, &options, NOW, &sink));
    MUST(status == TC_ERR_INVALID || status == TC_ERR_LIMIT ? TC_OK : status);
    tc_csv_layout_free(&layout);
    tc_row_sink_free(&sink);
    return status == TC_OK;
}

static void sow_csv(void)
{
    sow_with_options(tables, TC_COUNT(tables));
}

static bool run_csv(tc_bytes input)
{
    return read_rows(true, input);
}

static void sow_lines(void)
{
    sow_with_options(lines, TC_COUNT(lines));
}

static bool run_lines(tc_bytes input)
{
    return read_rows(false, input);
}

static void sow_files(void)
{
    sow_csv();
    sow_lines();
    tc_buf input = {0};
    tc_buf_put(&input, tc_bytes_at("\0\xff\xfe", 3));
    for (const char *at = tables[0]; *at != '\0'; at++) {
        tc_buf_put(&input, TC_BYTES_OF(((char[]){*at, 0})));
    }
    seed_buf(&input);

    uint8_t packed[256] = {0};
    z_stream gzip = {.next_in = (Bytef *)tables[0],
                     .avail_in = (uInt)strlen(tables[0]),
                     .next_out = packed + 1,
                     .avail_out = sizeof packed - 1};
    REQUIRE(deflateInit2(&gzip, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY) == Z_OK);
    REQUIRE(deflate(&gzip, Z_FINISH) == Z_STREAM_END && deflateEnd(&gzip) == Z_OK);
    seed(tc_bytes_at(packed, 1 + gzip.total_out));
}

static void hear_warning(const char *message)
{
    REQUIRE(message[0] != '\0');
}

static void hear_progress(const char *doing, double fraction)
{
    REQUIRE(doing[0] != '\0' && fraction >= 0);
}

static bool run_file(tc_bytes bytes)
{
    tc_cursor in = tc_cursor_over(bytes);
    uint8_t flags = tc_cursor_u8(&in);
    tc_buf preview = {0};
    tc_import_options options = {scratch_file("import", in.rest),
                                 read_options(flags),
                                 .duplicates =
                                     flags & 64 ? TC_DUPLICATES_KEEP : TC_DUPLICATES_UNSET,
                                 .zone = "Europe/London",
                                 .encoding = flags & 128 ? "WINDOWS-1252" : NULL,
                                 .preview = &preview,
                                 .warn = hear_warning,
                                 .progress = hear_progress};
    tc_import_report report;
    tc_status status = tc_import_run(world.clients[OWNER], &options, &report);
    MUST(status == TC_ERR_INVALID || status == TC_ERR_LIMIT ? TC_OK : status);
    tc_buf_free(&preview);
    return status == TC_OK;
}

const decoder file_decoders[] = {
    {"csv", "rows", sow_csv, run_csv, 2000},
    {"line", "rows", sow_lines, run_lines, 3000},
    {"import", "files", sow_files, run_file, 100},
    {0},
};
