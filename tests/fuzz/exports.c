/* exports: each reader of another program's export, as rows. The first byte holds options. */
#include <archive.h>
#include <archive_entry.h>

#include "client/formats/exports/message.h"
#include "client/formats/exports/reading.h"
#include "client/sdk/dump/dump_set.h"
#include "client/sdk/session/stream.h"
#include "tests/fuzz/machine.h"
#include "tests/fuzz/world.h"

static tc_status check_row(tc_row_sink *sink, const tc_row *row)
{
    REQUIRE(row->line > 0 && row->stream.len > 0 && row->cell_count > 0);
    REQUIRE(row->time.fraction_ns >= 0 && row->time.fraction_ns < TC_NS_PER_S);
    for (size_t i = 0; i < row->cell_count; i++) {
        REQUIRE(row->cells[i].column < sink->columns.keys.count);
        REQUIRE(row->cells[i].value.type != TC_TYPE_NONE);
    }
    return TC_OK;
}

static bool read_file(uint8_t flags, tc_bytes content)
{
    static const char *all[] = {"*"};
    tc_read_options options = {
        .stream = "s", .records = flags & 1 ? "a" : NULL, .decimal_mark = flags & 2 ? ',' : 0};
    tc_row_sink sink = {.put = check_row};
    tc_reading reading = {&options, &sink, .sheets = {all, flags >> 2 & 1, 1},
                          .members = {all, flags >> 3 & 1, 1}};
    tc_status status = tc_reading_run(&reading, scratch_file("export", content));
    MUST(status == TC_ERR_INVALID || status == TC_ERR_LIMIT ? TC_OK : status);
    tc_reading_free(&reading);
    tc_row_sink_free(&sink);
    return status == TC_OK;
}

static bool run_file(tc_bytes input)
{
    tc_cursor in = tc_cursor_over(input);
    uint8_t flags = tc_cursor_u8(&in);
    return !in.failed && read_file(flags, in.rest);
}

/* An at sign sets none of the options. */
static void sow_json(void)
{
    SEED_TEXTS("@{\"unit\":\"Wh\",\"a\":[{\"type\":\"p\",\"values\":[{\"date\":\"2021-03-30\","
               "\"value\":1.5}]},{\"values\":[{\"date\":\"2021-03-31\",\"value\":null}]}]}",
               "@{\"ts\":1617062400,\"p\":{\"g\":true},\"l\":[1,[2]]}\n{\"ts\":1617062401,\"s\":"
               "\"x\\ny\"}",
               "@{\"a\":{\"time\":[\"2021-03-30\",\"2021-03-31\"],\"v\":[1]}}",
               "@{\"columns\":[\"t\",\"v\"],\"a\":[[1617062400,1,2]]}",
               "@{\"2021-03-30\":{\"v\":1},\"2021-03-31\":2}");
}

static void sow_prometheus(void)
{
    SEED_TEXTS("@{\"data\":{\"resultType\":\"matrix\",\"result\":[{\"metric\":{\"__name__\":\"up\","
               "\"j\":\"a\"},\"values\":[[1.5,\"1\"],[2,\"NaN\"]]}]}}",
               "@{\"metric\":{\"__name__\":\"up\"},\"values\":[1,null],\"timestamps\":[1,2]}");
}

static void sow_health(void)
{
    SEED_TEXTS("@<!DOCTYPE a><HealthData><Record type='HKQuantityTypeIdentifierS' unit='m' "
               "sourceName='a' value='1' startDate='2021-03-30 10:00:00 +0100'/>"
               "<Record type='HKCategoryTypeIdentifierS' value='HKCategoryValueSx' "
               "startDate='2021-03-30' endDate='2021-03-31'/>"
               "<Workout duration='1' startDate='2021-03-30'/></HealthData>");
}

static void sow_green_button(void)
{
    SEED_TEXTS("@<feed xmlns='http://naesb.org/espi'><entry><link rel='self' "
               "href='T'/><ReadingType><uom>72</uom><powerOfTenMultiplier>-3</"
               "powerOfTenMultiplier></ReadingType></entry>"
               "<entry><link rel='self' href='M'/><link rel='related' "
               "href='T'/><MeterReading/></entry><entry><link rel='up' "
               "href='M/B'/><IntervalBlock><IntervalReading>"
               "<start>5</start><cost>1</cost><value>2</value></IntervalReading></IntervalBlock></"
               "entry></feed>");
}

static void sow_nem12(void)
{
    SEED_TEXTS("@100,NEM12\n200,A,E1,1,E1,N,M,KWH,720,\n300,20210330,1,2.5,V\n400,1,1,N\n500,"
               "O\n200,B,E1,1,B1,N,M,x,1440,\n300,20210330,1,A\n900\n");
}

static void sow_influxdb(void)
{
    SEED_TEXTS("@#group,false,false,false,false,true,true\n#datatype,string,long,dateTime,string,"
               "string,string\n#default,r,,,,f,\n,result,table,_time,_value,_field,k\n,,0,2021-03-"
               "30T00:00:00Z,a,,b\n",
               "@#datatype measurement,tag,long,boolean,dateTime:number\nm,k,n,b,t\nc,a,1,true,5\n",
               "@# DDL\nCREATE DATABASE a\n# DML\n# CONTEXT-DATABASE:a\n# "
               "CONTEXT-RETENTION-POLICY:r\nm,k=\\\\,x v=1 1\n# CONTEXT-RETENTION-POLICY:q\nm v=1 "
               "1\n# CONTEXT-DATABASE:b\nm s=\"\n#\" 2\n");
}

/* The members' checksums would refuse nearly every mutation of a zip, so the input is its members:
 * names and contents in turn, with a bar between them. */
static void pack(tc_bytes members, tc_buf *out)
{
    size_t room = 1024 + 128 * members.len, used = 0;
    struct archive *zip = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    char *all = text_of(members), *rest = all;
    uint8_t *to = tc_buf_extend(out, room);
    REQUIRE(archive_write_set_format_zip(zip) == ARCHIVE_OK &&
            archive_write_zip_set_compression_store(zip) == ARCHIVE_OK);
    REQUIRE(archive_write_set_bytes_in_last_block(zip, 1) == ARCHIVE_OK &&
            archive_write_open_memory(zip, to, room, &used) == ARCHIVE_OK);
    for (const char *name, *content;
         (name = strsep(&rest, "|")) != NULL && (content = strsep(&rest, "|")) != NULL;) {
        archive_entry_set_pathname(entry, name[0] != '\0' ? name : "none");
        archive_entry_set_filetype(entry, AE_IFREG);
        archive_entry_set_size(entry, (la_int64_t)strlen(content));
        if (archive_write_header(zip, entry) == ARCHIVE_OK) {
            archive_write_data(zip, content, strlen(content));
        }
    }
    archive_write_free(zip);
    archive_entry_free(entry);
    free(all);
    out->len -= room - used;
}

static bool run_members(tc_bytes input)
{
    tc_cursor in = tc_cursor_over(input);
    tc_buf zip = {0};
    uint8_t flags = tc_cursor_u8(&in);
    pack(in.failed ? tc_bytes_text("") : in.rest, &zip);
    bool is_read = read_file(flags, tc_buf_view(&zip));
    tc_buf_free(&zip);
    return is_read;
}

#define TABLES "a.csv|t,v\n2021-03-30,1|b/c.csv|t,v\n2021-03-31,2|d|text"

static void sow_members(void)
{
    SEED_TEXTS("@" TABLES);
}

static void sow_workbook(void)
{
    SEED_TEXTS("@xl/workbook.xml|<w><workbookPr date1904='0'/><sheet name='A' id='a'/><sheet "
               "name='B' id='b'/></w>|xl/_rels/workbook.xml.rels|<r>"
               "<Relationship Id='a' Type='/worksheet' Target='a'/><Relationship Id='b' "
               "Type='/worksheet' Target='/xl/b'/><Relationship Type='/styles' Target='s'/>"
               "<Relationship Type='/sharedStrings' Target='t'/></r>|xl/s|<s><numFmts><f "
               "numFmtId='164' formatCode='[h]:mm\\ \"x\"'/></numFmts><cellXfs><x numFmtId='0'/>"
               "<x numFmtId='14'/><x "
               "numFmtId='164'/></cellXfs></s>|xl/t|<s><si><t>date</t></si></s>|xl/b|<w/>|xl/"
               "a|<w><d><row r='2'><c t='s'><v>0</v></c>"
               "<c r='C2' t='inlineStr'><is><t>v</t></is></c></row><row><c "
               "s='1'><v>44285</v></c><c s='2'><v>0.5</v></c><c><f/><v>1.5</v></c></row></d></w>");
}

static void sow_zip(void)
{
    tc_buf input = {0};
    tc_buf_u8(&input, 0);
    pack(tc_bytes_text(TABLES), &input);
    seed_buf(&input);
}

static void sow_messages(void)
{
    SEED_TEXTS(
        "21.5\na b/c 19 W\nt {\"Time\":\"2021-03-30T00:00:00\",\"p\":{\"q\":1}}\nm,k=a v=1,s=\"x\"",
        "date;v\n30.03.2021;1,5\n01.04.2021;2");
}

static bool run_messages(tc_bytes input)
{
    tc_row_sink sink = {.put = check_row};
    tc_message_reader reader = {&(tc_read_options){.stream = "s"}, .sink = &sink};
    bool is_read = true;
    for (tc_cursor in = tc_cursor_over(input); in.rest.len > 0;
         tc_cursor_take(&in, in.rest.len > 0)) {
        const uint8_t *end = memchr(in.rest.data, '\n', in.rest.len);
        tc_status status = tc_message_read(
            &reader, tc_cursor_take(&in, end != NULL ? (size_t)(end - in.rest.data) : in.rest.len),
            NOW);
        MUST(status == TC_ERR_INVALID || status == TC_ERR_LIMIT ? TC_OK : status);
        is_read &= status == TC_OK;
    }
    tc_message_reader_free(&reader);
    tc_row_sink_free(&sink);
    return is_read;
}

/* A dump's description of its streams. Its points and summaries have the targets of records. */
static void sow_set(void)
{
    tc_stream *stream;
    tc_buf encoded = {0};
    uint32_t resident;
    tc_stream_list *list;
    MUST(tc_stream_list_open(world.clients[OWNER], "*", &list));
    for (size_t i = 0; i < tc_stream_list_count(list); i++) {
        stream = tc_stream_list_get(list, i);
        tc_state *state = tc_stream_look(stream, &resident);
        MUST(tc_dump_set_encode(
            state, &(tc_dumped_stream){tc_name_after_owner(tc_stream_name(stream)), resident}, 1,
            true, &encoded));
        seed_buf(&encoded);
        tc_state_release(state);
    }
    tc_stream_list_close(list);
}

static bool run_set(tc_bytes input)
{
    tc_cursor in = tc_cursor_over(input);
    tc_dump_set set;
    tc_status status = tc_dump_set_decode(&in, &set);
    tc_dump_set_free(&set);
    return status == TC_OK && tc_cursor_done(&in);
}

const decoder export_decoders[] = {
    {"json", "records", sow_json, run_file, 500},
    {"json", "Prometheus's", sow_prometheus, run_file, 300},
    {"xml", "Apple Health", sow_health, run_file, 300},
    {"xml", "Green Button", sow_green_button, run_file, 300},
    {"nem12", "records", sow_nem12, run_file, 300},
    {"influxdb", "dumps and annotated CSV", sow_influxdb, run_file, 300},
    {"xlsx", "parts", sow_workbook, run_members, 100},
    {"zip", "members", sow_members, run_members, 50},
    {"zip", "files", sow_zip, run_file, 100},
    {"follow", "messages", sow_messages, run_messages, 500},
    {"dump", "sets", sow_set, run_set, 300},
    {0},
};
