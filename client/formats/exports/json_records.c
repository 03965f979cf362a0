#include "client/formats/exports/json_records.h"

#include "base/number.h"
#include "client/formats/csv_header.h"
#include "client/formats/exports/json_walk.h"

enum {
    MAX_PLACES = 10000,
    MOST_NAMED = 8,
    JUDGED_VALUES = 200, /* of each array */
    JUDGED_DOCUMENTS = 10000
};

typedef struct {
    tc_json_walk walk;
    tc_map places; /* a shape's number, and a path */
    TC_VEC(bool) have_times;
    tc_buf key;
    size_t keyed_depth; /* of the values of an object whose keys are times; 0 outside one */
} survey;

static bool is_date(tc_bytes text)
{
    tc_value value;
    return !tc_number_parse(text, '.', &value) &&
           tc_cell_date(text, TC_ORDER_UNKNOWN, &(tc_cell_time){0});
}

/* Whether a key or a string is a date, or a Unix time since 1973. */
static bool is_time(tc_bytes text)
{
    tc_value value;
    return tc_cell_date(text, TC_ORDER_UNKNOWN, &(tc_cell_time){0}) ||
           (tc_number_parse(text, '.', &value) && tc_value_to_double(value) >= 1e8);
}

static tc_status note(survey *s, tc_json_shape shape, size_t level, bool has_times)
{
    size_t number;
    s->key.len = 0;
    tc_buf_u8(&s->key, (uint8_t)shape);
    tc_buf_put(&s->key, tc_bytes_at(s->walk.path.data, s->walk.levels[level].path_len));
    TC_TRY(tc_buf_status(&s->key));
    TC_TRY(tc_map_add(&s->places, tc_buf_view(&s->key), &number));
    TC_TRY(number == s->have_times.count ? TC_PUSH(&s->have_times, false) : TC_OK);
    s->have_times.items[number] |= has_times;
    return number < MAX_PLACES
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "it has arrays at more than %d paths", MAX_PLACES);
}

/* A time counts for the innermost collection that it is in. */
static tc_status judge_scalar(survey *s, tc_bytes text)
{
    const tc_json_walk *walk = &s->walk;
    const tc_json_level *level = &walk->levels[walk->depth];
    size_t array = walk->depth;
    while (!walk->levels[array].is_array) {
        array--;
    }
    if (walk->depth == 0 || (walk->levels[array].count >= JUDGED_VALUES && array > 0) ||
        walk->levels[0].count >= JUDGED_DOCUMENTS) {
        return TC_OK;
    }
    bool is_in_tuple = level->is_array && walk->depth > 1 && level[-1].is_array;
    tc_bytes key = level->is_array ? tc_json_walk_keys(walk, level[-1].path_len, walk->path.len)
                                   : tc_json_walk_key(walk);
    if (!is_date(text) &&
        !((is_in_tuple ? level->count == 0 : tc_csv_sounds_like_time(key)) && is_time(text))) {
        return TC_OK;
    }
    return !level->is_array     ? note(s, TC_JSON_OBJECTS, array, true)
           : level[-1].is_array ? note(s, TC_JSON_TUPLES, walk->depth, true)
                                : note(s, TC_JSON_COLUMNS, walk->depth - 1, true);
}

static tc_status visit(tc_json_walk *walk, tc_json_event event, tc_bytes text)
{
    survey *s = (survey *)walk;
    const tc_json_level *level = &walk->levels[walk->depth];
    s->keyed_depth = walk->depth >= s->keyed_depth ? s->keyed_depth : 0;
    if (s->keyed_depth > 0 || event == TC_JSON_CLOSES) {
        return TC_OK;
    }
    if (!level->is_array && level->count == 0 && is_time(tc_json_walk_key(walk))) {
        s->keyed_depth = walk->depth;
        return note(s, TC_JSON_BY_TIME, walk->depth, true);
    }
    if (event != TC_JSON_OPENS) {
        return judge_scalar(s, text);
    }
    return level->is_array && level->count == 0 && !level[1].is_array
               ? note(s, TC_JSON_OBJECTS, walk->depth, false)
               : TC_OK;
}

static tc_bytes path_at(const survey *s, size_t place)
{
    tc_bytes key = s->places.keys.items[place];
    return tc_bytes_at(key.data + 1, key.len - 1);
}

static tc_bytes shown_path(const survey *s, size_t place)
{
    tc_bytes path = path_at(s, place);
    return path.len > 1 ? tc_bytes_at(path.data + 1, path.len - 1) : tc_bytes_text(".");
}

/* A lone document's own times, such as when it was made, yield to any records inside it. */
static int rank(const survey *s, size_t place, bool is_lone_object, const char *wanted)
{
    bool is_wrapper = is_lone_object && path_at(s, place).len == 0 &&
                      s->places.keys.items[place].data[0] == TC_JSON_OBJECTS;
    if (wanted != NULL &&
        !tc_bytes_equal(shown_path(s, place),
                        tc_bytes_text(wanted + (wanted[0] == '.' && wanted[1] != '\0')))) {
        return 0;
    }
    return s->have_times.items[place] ? 4 - is_wrapper : 2 - is_wrapper;
}

static tc_status refuse(const survey *s, const tc_input *input, bool is_lone_object, int least_rank,
                        const char *wanted)
{
    tc_buf list = {0};
    for (size_t i = 0, named = 0; i < s->have_times.count && named < MOST_NAMED; i++) {
        if (rank(s, i, is_lone_object, NULL) >= least_rank) {
            tc_buf_printf(&list, "%s--records %.*s", named++ > 0 ? " or " : "; choose with ",
                          TC_QUOTE(shown_path(s, i)));
        }
    }
    tc_error_set("%s has %s%.80s%s", input->name,
                 wanted != NULL ? "no records at "
                 : list.len > 0 ? "records in several places"
                                : "no records",
                 wanted != NULL ? wanted : "", tc_buf_text(&list));
    tc_buf_free(&list);
    return TC_ERR_INVALID;
}

static tc_status choose(const survey *s, const tc_input *input, const char *wanted,
                        tc_json_records *records)
{
    records->is_one_document = s->walk.levels[0].count == 1;
    bool is_lone_object = records->is_one_document && !s->walk.levels[1].is_array;
    size_t best = 0, ties = 0;
    int best_rank = 0;
    for (size_t i = 0; i < s->have_times.count; i++) {
        int each = rank(s, i, is_lone_object, wanted);
        ties = each > best_rank
                   ? 0
                   : ties + (each == best_rank && !tc_bytes_equal(path_at(s, i), path_at(s, best)));
        best = each > best_rank ? i : best;
        best_rank = TC_MAX(best_rank, each);
    }
    if (best_rank == 0 || ties > 0) {
        return refuse(s, input, is_lone_object, TC_MAX(best_rank, 2),
                      best_rank == 0 ? wanted : NULL);
    }
    records->shape = (tc_json_shape)s->places.keys.items[best].data[0];
    tc_buf_put(&records->path, path_at(s, best));
    return tc_buf_status(&records->path);
}

tc_status tc_json_records_find(tc_input *input, const tc_read_options *options,
                               tc_json_records *records)
{
    survey s = {.walk.visit = visit};
    *records = (tc_json_records){0};
    tc_status status = tc_json_walk_input(input, &s.walk);
    TC_THEN(status, choose(&s, input, options->records, records));
    tc_map_free(&s.places);
    TC_VEC_FREE(&s.have_times);
    tc_buf_free(&s.key);
    return status;
}
