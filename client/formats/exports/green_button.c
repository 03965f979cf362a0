#include "client/formats/exports/green_button.h"

#include "base/clock.h"
#include "base/number.h"
#include "client/formats/exports/xml.h"

#include <stdio.h>

enum {
    MAX_LINKS = 100000, /* distinct ones, apart from the blocks' own */
    MAX_LINK_BYTES = 512,
    MAX_ENTRIES = 1 << 22,
    MAX_RELATED = 8,
    COST_POWER = -5
};

#define NONE UINT32_MAX

/* What is known of the thing that a link names. */
typedef struct {
    bool is_type, is_reading, has_blocks;
    int64_t unit, power, flow, currency, length_s, meaning[4]; /* of a type */
    uint32_t related[MAX_RELATED];                             /* of a meter reading */
    size_t related_count;
    uint32_t reading; /* that lists it as related */
} resource;

typedef struct {
    tc_xml xml;
    const tc_read_options *options;
    tc_row_sink *sink;
    tc_map links;
    TC_VEC(resource) resources;
    TC_VEC(uint32_t) collections; /* for each entry, that of its blocks, or NONE */
    size_t type_count;
    bool has_several_streams;
    uint32_t last_type;

    /* The entry under way. */
    size_t entries;
    resource entry;
    tc_buf self, up, stream;
    const resource *type;

    /* The interval under way. */
    bool is_in_interval, has_start;
    tc_row row;
    tc_row_cell cells[2];
} reader;

static tc_status find_link(reader *r, tc_bytes link, uint32_t *found)
{
    size_t number;
    link.len -= link.len > 0 && link.data[link.len - 1] == '/';
    if (r->resources.count == MAX_LINKS || link.len > MAX_LINK_BYTES) {
        return TC_FAIL(TC_ERR_INVALID, "a feed has at most %d links, of %d bytes", MAX_LINKS,
                       MAX_LINK_BYTES);
    }
    TC_TRY(tc_map_add(&r->links, link, &number));
    *found = (uint32_t)number;
    return number == r->resources.count ? TC_PUSH(&r->resources, (resource){.reading = NONE})
                                        : TC_OK;
}

static tc_status read_integer(const char *name, tc_bytes text, int64_t *number)
{
    tc_value value;
    size_t start = strspn((const char *)text.data, " \t\r\n");
    tc_bytes digits =
        tc_bytes_at(text.data + start,
                    TC_MIN(text.len - start, strcspn((const char *)text.data + start, " \t\r\n")));
    *number = 0;
    if (digits.len > 0 && (!tc_number_parse(digits, '.', &value) || value.type != TC_TYPE_INT)) {
        return TC_FAIL(TC_ERR_INVALID, "the %s '%.*s' is not a whole number", name,
                       TC_QUOTE(digits));
    }
    *number = digits.len > 0 ? value.as.i : 0;
    return TC_OK;
}

/* ---- The first pass: what the links tie together ---- */

static tc_status start_in_survey(tc_xml *xml, const char *name, const char **attributes)
{
    reader *r = (reader *)xml;
    r->entry.is_type |= strcmp(name, "ReadingType") == 0;
    r->entry.is_reading |= strcmp(name, "MeterReading") == 0;
    r->entry.has_blocks |= strcmp(name, "IntervalBlock") == 0;
    if (strcmp(name, "link") != 0 || xml->depth < 3) {
        return TC_OK;
    }
    const char *relation = tc_xml_attribute(attributes, "rel");
    tc_bytes link = tc_bytes_text(tc_xml_attribute(attributes, "href"));
    if (strcmp(relation, "related") == 0 && r->entry.related_count < MAX_RELATED) {
        return find_link(r, link, &r->entry.related[r->entry.related_count++]);
    }
    tc_buf *kept = strcmp(relation, "self") == 0 ? &r->self
                   : strcmp(relation, "up") == 0 ? &r->up
                                                 : NULL;
    if (kept != NULL) {
        kept->len = 0;
        tc_buf_put(kept, link);
    }
    return TC_OK;
}

/* Without a link up, a block's collection is the start of its own link. */
static tc_status note_blocks(reader *r, uint32_t *collection)
{
    const char *self = tc_buf_text(&r->self), *end = strstr(self, "IntervalBlock");
    TC_TRY(find_link(
        r,
        r->up.len > 0
            ? tc_buf_view(&r->up)
            : tc_bytes_at(self, end != NULL ? (size_t)(end - self) + strlen("IntervalBlock") : 0),
        collection));

    r->resources.items[*collection].has_blocks = true;
    return TC_OK;
}

static tc_status end_entry(reader *r)
{
    uint32_t self, collection = NONE;
    if (r->entry.is_type || r->entry.is_reading) {
        TC_TRY(find_link(r, tc_bytes_text(tc_buf_text(&r->self)), &self));
        resource *known = &r->resources.items[self];
        r->type_count += r->entry.is_type && (!known->is_type || known->power != r->entry.power ||
                                              known->unit != r->entry.unit);
        r->last_type = r->entry.is_type ? self : r->last_type;
        r->entry.reading = known->reading;
        *known = r->entry;
        for (size_t i = 0; r->entry.is_reading && i < r->entry.related_count; i++) {
            r->resources.items[r->entry.related[i]].reading = self;
        }
    }
    TC_TRY(r->entry.has_blocks ? note_blocks(r, &collection) : TC_OK);
    r->entry = (resource){0};
    r->self.len = r->up.len = 0;
    return r->collections.count < MAX_ENTRIES
               ? TC_PUSH(&r->collections, collection)
               : TC_FAIL(TC_ERR_INVALID, "a feed has at most %d entries", MAX_ENTRIES);
}

static tc_status end_in_survey(tc_xml *xml, const char *name, tc_bytes text)
{
    reader *r = (reader *)xml;
    int64_t *number = !r->entry.is_type                            ? NULL
                      : strcmp(name, "uom") == 0                   ? &r->entry.unit
                      : strcmp(name, "powerOfTenMultiplier") == 0  ? &r->entry.power
                      : strcmp(name, "flowDirection") == 0         ? &r->entry.flow
                      : strcmp(name, "intervalLength") == 0        ? &r->entry.length_s
                      : strcmp(name, "kind") == 0                  ? &r->entry.meaning[0]
                      : strcmp(name, "accumulationBehaviour") == 0 ? &r->entry.meaning[1]
                      : strcmp(name, "tou") == 0                   ? &r->entry.meaning[2]
                      : strcmp(name, "consumptionTier") == 0       ? &r->entry.meaning[3]
                      : strcmp(name, "currency") == 0              ? &r->entry.currency
                                                                   : NULL;
    return number != NULL               ? read_integer(name, text, number)
           : strcmp(name, "entry") == 0 ? end_entry(r)
                                        : TC_OK;
}

/* ---- The second pass: the intervals ---- */

/* The part of a link that follows a word, up to the next slash. */
static tc_bytes id_after(const char *link, const char *word)
{
    const char *id = strstr(link, word);
    return id != NULL ? tc_bytes_at(id + strlen(word), strcspn(id + strlen(word), "/"))
                      : tc_bytes_text("");
}

static const resource *type_of(const reader *r, uint32_t collection)
{
    const char *link = tc_map_text(&r->links, collection), *last = strrchr(link, '/');
    size_t reading = r->resources.items[collection].reading;
    reading = reading != NONE || last == NULL
                  ? reading
                  : tc_map_find(&r->links, tc_bytes_at(link, (size_t)(last - link)));
    for (size_t i = 0;
         reading < r->resources.count && i < r->resources.items[reading].related_count; i++) {
        const resource *related = &r->resources.items[r->resources.items[reading].related[i]];
        if (related->is_type) {
            return related;
        }
    }
    return r->type_count == 1 ? &r->resources.items[r->last_type] : NULL;
}

static const char *name_of_unit(int64_t code)
{
    static const struct {
        int64_t code;
        const char *name;
    } units[] = {{5, "A"},     {29, "V"},    {31, "J"},    {33, "Hz"},
                 {38, "W"},    {42, "m³"},   {61, "VA"},   {63, "var"},
                 {71, "VAh"},  {72, "Wh"},   {73, "varh"}, {119, "ft³"},
                 {128, "gal"}, {132, "Btu"}, {134, "L"},   {169, "therms"}};
    for (size_t i = 0; i < TC_COUNT(units); i++) {
        if (units[i].code == code) {
            return units[i].name;
        }
    }
    return "";
}

/* Some feeds have a meter reading for each bill, so what counts is its type, in the standard's
 * codes. */
static void name_stream(reader *r, uint32_t collection, bool has_labels)
{
    const resource *type = type_of(r, collection);
    char codes[160];
    tc_row_name_start(r->options->stream, (tc_bytes){0}, &r->stream);
    if (has_labels && type != NULL) {
        snprintf(codes, sizeof codes, "%lld-%lld-%lld-%lld-%lld-%lld", (long long)type->unit,
                 (long long)(type->length_s < 2 * TC_S_PER_DAY ? type->length_s : 0),
                 (long long)type->meaning[0], (long long)type->meaning[1],
                 (long long)type->meaning[2], (long long)type->meaning[3]);
        tc_row_name_label(tc_bytes_text("meter"),
                          id_after(tc_map_text(&r->links, collection), "UsagePoint/"), &r->stream);
        tc_row_name_label(tc_bytes_text("type"), tc_bytes_text(codes), &r->stream);
        tc_row_name_label(tc_bytes_text("flow"),
                          tc_bytes_text(type->flow == 1    ? "delivered"
                                        : type->flow == 19 ? "received"
                                        : type->flow == 4  ? "net"
                                                           : ""),
                          &r->stream);
    }
}

static void count_streams(reader *r)
{
    r->self.len = 0;
    for (uint32_t i = 0; i < r->resources.count && !r->has_several_streams; i++) {
        if (r->resources.items[i].has_blocks) {
            name_stream(r, i, true);
            tc_buf_put(&r->self, r->self.len == 0 ? tc_buf_view(&r->stream) : (tc_bytes){0});
            r->has_several_streams =
                !tc_bytes_equal(tc_buf_view(&r->self), tc_buf_view(&r->stream));
        }
    }
}

static tc_status start_block(reader *r)
{
    uint32_t collection =
        r->entries < r->collections.count ? r->collections.items[r->entries] : NONE;
    r->type = collection != NONE ? type_of(r, collection) : NULL;
    if (r->type == NULL) {
        return TC_FAIL(TC_ERR_INVALID, "no link leads from this block to its reading type, so its "
                                       "unit and scale are not known");
    }
    name_stream(r, collection, r->has_several_streams);
    r->row.stream = tc_buf_view(&r->stream);
    return tc_buf_status(&r->stream);
}

static tc_status start_in_blocks(tc_xml *xml, const char *name, const char **attributes)
{
    reader *r = (reader *)xml;
    (void)attributes;
    if (strcmp(name, "IntervalReading") == 0 && r->type != NULL) {
        r->is_in_interval = true;
        r->has_start = false;
        r->row.cell_count = 0;
    }
    return strcmp(name, "IntervalBlock") == 0 ? start_block(r) : TC_OK;
}

static tc_status add_cell(reader *r, const char *name, tc_bytes text, int64_t power,
                          const char *unit)
{
    char scaled[96];
    size_t start = strspn((const char *)text.data, " \t\r\n");
    int len = (int)strcspn((const char *)text.data + start, " \t\r\n");
    if (len == 0 || tc_names_have(&r->options->skipped_columns, tc_bytes_text(name))) {
        return TC_OK;
    }
    snprintf(scaled, sizeof scaled, "%.*se%lld", len, (const char *)text.data + start,
             (long long)power);
    tc_row_cell cell = {0};
    if (r->row.cell_count == TC_COUNT(r->cells) || len > 64 ||
        !tc_number_parse(tc_bytes_at(scaled, power == 0 ? (size_t)len : strlen(scaled)), '.',
                         &cell.value)) {
        return TC_FAIL(TC_ERR_INVALID,
                       "the %s '%.*s' is not a number, or not the interval's only one", name,
                       TC_QUOTE(text));
    }
    TC_TRY(tc_row_sink_column(r->sink, tc_bytes_text(name), &cell.column));
    r->cells[r->row.cell_count++] = cell;
    return tc_row_sink_unit(r->sink, r->row.stream, cell.column, unit);
}

static tc_status end_in_blocks(tc_xml *xml, const char *name, tc_bytes text)
{
    reader *r = (reader *)xml;
    r->entries += strcmp(name, "entry") == 0;
    if (!r->is_in_interval) {
        return TC_OK;
    }
    if (strcmp(name, "start") == 0) {
        r->has_start = text.len > 0;
        r->row.time = (tc_wall_time){.has_offset = true};
        text.len = strcspn((const char *)text.data, ".");
        return read_integer(name, text, &r->row.time.local_s);
    }
    if (strcmp(name, "value") == 0) {
        return add_cell(r, name, text, r->type->power, name_of_unit(r->type->unit));
    }
    if (strcmp(name, "cost") == 0) {
        return add_cell(r, name, text, COST_POWER,
                        r->type->currency == 840   ? "USD"
                        : r->type->currency == 124 ? "CAD"
                                                   : "");
    }
    if (strcmp(name, "IntervalReading") != 0) {
        return TC_OK;
    }
    r->is_in_interval = false;
    r->row.line = xml->line;
    return !r->has_start           ? TC_FAIL(TC_ERR_INVALID, "an interval has no start")
           : r->row.cell_count > 0 ? r->sink->put(r->sink, &r->row)
                                   : TC_OK;
}

tc_status tc_green_button_read(tc_input *input, const tc_read_options *options, tc_row_sink *sink)
{
    reader r = {{start_in_survey, .end = end_in_survey}, options, sink, .row.cells = r.cells};
    tc_status status = tc_xml_walk(input, &r.xml);
    count_streams(&r);
    r.xml = (tc_xml){start_in_blocks, .end = end_in_blocks};
    TC_THEN(status, tc_xml_walk(input, &r.xml));
    tc_map_free(&r.links);
    TC_VEC_FREE(&r.resources);
    TC_VEC_FREE(&r.collections);
    tc_buf_free(&r.self);
    tc_buf_free(&r.up);
    tc_buf_free(&r.stream);
    return status;
}
