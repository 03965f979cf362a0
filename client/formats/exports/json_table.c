#include "client/formats/exports/json_table.h"

#include "client/formats/exports/json_records.h"
#include "client/formats/exports/json_walk.h"
#include "client/formats/unit.h"

#include <stdio.h>

/* Values that wait to be written, each as u8 whether it is a number, and a blob. */
typedef struct {
    tc_buf values;
    size_t taken;
} column;

typedef struct {
    size_t depth, column;
    tc_bytes text;
} outer_string;

typedef struct {
    tc_json_walk walk;
    tc_transcript *transcript;
    tc_json_records records;
    tc_map names, tuple_names;
    TC_VEC(column) columns;
    size_t last_column, used_columns, waiting_bytes;
    bool is_in_record;
    size_t record_depth; /* of the record as a value */
    TC_VEC(outer_string) outer;
    tc_arena outer_texts;
    uint64_t groups;
    tc_buf name, unit, scratch;
} table_walk;

static tc_status find_column(table_walk *t, tc_bytes name)
{
    t->last_column = tc_map_find_after(&t->names, name, t->last_column);
    if (t->last_column < t->columns.count) {
        return TC_OK;
    }
    if (t->columns.count == TC_JSON_MAX_COLUMNS) {
        return TC_FAIL(
            TC_ERR_INVALID,
            "the records have more than %d keys; --records PATH chooses an array inside them",
            TC_JSON_MAX_COLUMNS);
    }
    TC_TRY(tc_map_add(&t->names, name, &t->last_column));
    return TC_PUSH(&t->columns, (column){0});
}

static tc_status add_value(table_walk *t, size_t at, bool is_number, tc_bytes text)
{
    tc_buf *values = &t->columns.items[at].values;
    bool is_columnar = t->records.shape == TC_JSON_COLUMNS;
    size_t limit = is_columnar ? TC_JSON_MAX_COLUMNAR_BYTES : TC_MAX_LINE_BYTES;
    values->len = is_columnar ? values->len : 0;
    tc_buf_u8(values, is_number);
    tc_buf_blob(values, text);
    t->used_columns = TC_MAX(t->used_columns, at + 1);
    t->waiting_bytes += text.len + 2;
    return t->waiting_bytes <= limit
               ? tc_buf_status(values)
               : TC_FAIL(TC_ERR_INVALID, "%s more than %zu MiB",
                         is_columnar ? "the arrays of one object take" : "a record takes",
                         limit >> 20);
}

static tc_status add_named(table_walk *t, const char *name, tc_bytes text)
{
    TC_TRY(find_column(t, tc_bytes_text(name)));
    return add_value(t, t->last_column, false, text);
}

/* Gives each column that has no value of its own what the objects around the record say. */
static tc_status add_outer_strings(table_walk *t)
{
    TC_EACH (string, &t->outer) {
        const column *own = &t->columns.items[string->column];
        TC_TRY(own->taken == own->values.len ? add_value(t, string->column, false, string->text)
                                             : TC_OK);
    }
    if (t->outer.count > 0 || t->groups < 2) {
        return TC_OK;
    }
    char number[32];
    snprintf(number, sizeof number, "#%llu", (unsigned long long)t->groups);
    return add_named(t, "group", tc_bytes_text(number));
}

/* Writes one row, or for columns as many as the longest has values. */
static tc_status write_rows(table_walk *t)
{
    for (bool has_more = t->used_columns > 0; has_more;) {
        size_t waiting_bytes = t->waiting_bytes;
        TC_TRY(add_outer_strings(t));
        t->waiting_bytes = waiting_bytes;
        has_more = false;
        for (column *c = t->columns.items; c < t->columns.items + t->used_columns; c++) {
            tc_cursor in =
                tc_cursor_over(c->taken < c->values.len ? tc_bytes_at(c->values.data + c->taken,
                                                                      c->values.len - c->taken)
                                                        : tc_bytes_at("\0", 2));
            bool is_number = tc_cursor_u8(&in);
            (is_number ? tc_transcript_number : tc_transcript_text)(t->transcript,
                                                                    tc_cursor_blob(&in));
            c->taken = in.rest.len > 0 ? c->values.len - in.rest.len : 0;
            c->values.len = in.rest.len > 0 ? c->values.len : 0;
            has_more |= in.rest.len > 0;
            if (c->values.len == 0 && c->values.capacity > 4096) {
                tc_buf_free(&c->values);
                *c = (column){0};
            }
        }
        TC_TRY(tc_transcript_end_row(t->transcript));
    }
    t->used_columns = t->waiting_bytes = 0;
    return TC_OK;
}

/* The keys and the places in arrays that lead from a level to the value. */
static tc_bytes name_from(table_walk *t, size_t level, size_t last_level)
{
    const tc_json_walk *walk = &t->walk;
    t->name.len = 0;
    for (; level <= last_level; level++) {
        const tc_json_level *each = &walk->levels[level];
        tc_buf_put(&t->name, tc_bytes_text(t->name.len > 0 ? "." : ""));
        if (each->is_array) {
            tc_buf_printf(&t->name, "%zu", each->count);
        } else {
            tc_buf_put(&t->name,
                       tc_json_walk_keys(walk, each->path_len,
                                         level < walk->depth ? each[1].path_len : walk->path.len));
        }
    }
    const char *name = tc_buf_text(&t->name);
    return tc_bytes_at(name, t->name.failed ? 0 : t->name.len);
}

static tc_bytes name_in_record(table_walk *t)
{
    const tc_json_walk *walk = &t->walk;
    size_t place = walk->levels[walk->depth].count;
    if (walk->depth == t->record_depth) {
        return tc_bytes_text("value");
    }
    if (t->records.shape == TC_JSON_TUPLES && walk->depth == t->record_depth + 1) {
        return place < t->tuple_names.keys.count ? t->tuple_names.keys.items[place]
               : place < 2                       ? tc_bytes_text(place == 0 ? "time" : "value")
                                                 : name_from(t, walk->depth, walk->depth);
    }
    return name_from(t, t->record_depth + 1, walk->depth - (t->records.shape == TC_JSON_COLUMNS));
}

static tc_status take_scalar(table_walk *t, tc_json_event event, tc_bytes text)
{
    const tc_json_walk *walk = &t->walk;
    if (t->records.shape == TC_JSON_COLUMNS &&
        !(walk->levels[walk->depth].is_array && !walk->levels[walk->depth - 1].is_array)) {
        return TC_OK;
    }
    tc_bytes name = name_in_record(t);
    TC_TRY(find_column(t, name));
    if (event == TC_JSON_NUMBER && t->unit.len > 0 && tc_text_is(name, "value") &&
        !tc_is_letter(text.data[0]) && memchr(text.data, 'E', text.len) == NULL &&
        memchr(text.data, 'e', text.len) == NULL) {
        t->scratch.len = 0;
        tc_buf_printf(&t->scratch, "%.*s %s", (int)text.len, (const char *)text.data,
                      tc_buf_text(&t->unit));
        text = tc_buf_view(&t->scratch);
    }
    return add_value(t, t->last_column, event == TC_JSON_NUMBER, text);
}

static bool starts_record(const table_walk *t, tc_json_event event)
{
    const tc_json_walk *walk = &t->walk;
    const tc_json_level *level = &walk->levels[walk->depth];
    tc_json_shape shape = t->records.shape;
    size_t path_len = shape == TC_JSON_BY_TIME ? level->path_len : walk->path.len;
    if (event == TC_JSON_CLOSES ||
        !tc_bytes_equal(tc_bytes_at(walk->path.data, path_len), tc_buf_view(&t->records.path))) {
        return false;
    }
    bool is_object = event == TC_JSON_OPENS && !level[1].is_array;
    return shape == TC_JSON_BY_TIME   ? !level->is_array
           : shape == TC_JSON_COLUMNS ? is_object
           : shape == TC_JSON_OBJECTS ? is_object && level->is_array
                                      : event == TC_JSON_OPENS && !is_object && level->is_array &&
                                            (walk->depth > 0 || !t->records.is_one_document);
}

static bool is_inside_array(const table_walk *t)
{
    bool is_inside = !t->records.is_one_document;
    for (size_t level = 1; level < t->walk.depth; level++) {
        is_inside |= t->walk.levels[level].is_array;
    }
    return is_inside;
}

/* What lies around the records: a unit, the names of a tuple's places, and strings to pass on. */
static tc_status take_surroundings(table_walk *t, tc_json_event event, tc_bytes text)
{
    const tc_json_walk *walk = &t->walk;
    const tc_json_level *level = &walk->levels[walk->depth];
    while (event == TC_JSON_CLOSES && level->is_array && t->outer.count > 0 &&
           t->outer.items[t->outer.count - 1].depth > walk->depth) {
        t->outer.count--;
    }
    if (t->outer.count == 0) {
        tc_arena_free(&t->outer_texts);
    }
    if (event != TC_JSON_STRING || walk->depth == 0 || text.len > TC_JSON_WALK_MAX_PATH_BYTES) {
        return TC_OK;
    }
    if (level->is_array) {
        if (!tc_text_is_among(tc_json_walk_keys(walk, level[-1].path_len, walk->path.len),
                              "columns|fields|header|headers") ||
            level->count >= TC_JSON_MAX_COLUMNS) {
            return TC_OK;
        }
        if (level->count == 0) {
            tc_map_free(&t->tuple_names);
        }
        return tc_map_append(&t->tuple_names, text, &(size_t){0});
    }
    if (tc_text_is(tc_json_walk_key(walk), "unit")) {
        t->unit.len = 0;
        tc_buf_put(&t->unit, tc_unit_is_known(text) ? text : (tc_bytes){0});
    } else if (is_inside_array(t) && t->outer.count < TC_JSON_MAX_COLUMNS) {
        TC_TRY(find_column(t, tc_json_walk_key(walk)));
        TC_TRY(tc_arena_keep(&t->outer_texts, &text));
        TC_TRY(TC_PUSH(&t->outer, (outer_string){walk->depth, t->last_column, text}));
    }
    return TC_OK;
}

static tc_status visit(tc_json_walk *walk, tc_json_event event, tc_bytes text)
{
    table_walk *t = (table_walk *)walk;
    if (!t->is_in_record) {
        if (!starts_record(t, event)) {
            return take_surroundings(t, event, text);
        }
        t->is_in_record = true;
        t->record_depth = walk->depth;
        t->groups += walk->levels[walk->depth].count == 0 || t->records.shape == TC_JSON_COLUMNS;
        TC_TRY(t->records.shape == TC_JSON_BY_TIME ? add_named(t, "time", tc_json_walk_key(walk))
                                                   : TC_OK);
    }
    TC_TRY(event != TC_JSON_OPENS && event != TC_JSON_CLOSES ? take_scalar(t, event, text) : TC_OK);
    t->is_in_record = event == TC_JSON_OPENS || walk->depth > t->record_depth;
    return t->is_in_record ? TC_OK : write_rows(t);
}

tc_status tc_json_table_open(tc_input *input, const tc_read_options *options,
                             tc_transcript *transcript, tc_input *table)
{
    *transcript = (tc_transcript){input, options->decimal_mark, .has_typed_fraction = true};
    table_walk t = {{.visit = visit},
                    .transcript = transcript,
                    .outer_texts.limit_bytes = 2 * TC_MAX_LINE_BYTES};
    tc_status status = TC_OK;
    /* A message that arrives is one record, whatever it holds. */
    if (options->arrival_ns == 0 || options->records != NULL) {
        status = tc_json_records_find(input, options, &t.records);
    }
    TC_THEN(status, tc_json_walk_input(input, &t.walk));
    if (status == TC_OK && t.names.keys.count == 0) {
        status = TC_FAIL(TC_ERR_INVALID, "%s has no records with values", input->name);
    }
    TC_THEN(status, tc_transcript_open(transcript, &t.names, input->name, table));
    TC_EACH (each, &t.columns) {
        tc_buf_free(&each->values);
    }
    TC_VEC_FREE(&t.columns);
    TC_VEC_FREE(&t.outer);
    tc_arena_free(&t.outer_texts);
    tc_map_free(&t.names);
    tc_map_free(&t.tuple_names);
    tc_buf_free(&t.records.path);
    tc_buf_free(&t.name);
    tc_buf_free(&t.unit);
    tc_buf_free(&t.scratch);
    return status;
}
