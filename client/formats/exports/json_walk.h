/* json_walk: walks one JSON value or many in a row, through YAJL, in bounded memory. */
#ifndef TC_CLIENT_FORMATS_EXPORTS_JSON_WALK_H
#define TC_CLIENT_FORMATS_EXPORTS_JSON_WALK_H

#include "client/formats/input.h"

enum {
    TC_JSON_WALK_MAX_DEPTH = 64,
    TC_JSON_WALK_MAX_PATH_BYTES = 4096
};

typedef enum {
    TC_JSON_OPENS,
    TC_JSON_CLOSES,
    TC_JSON_NUMBER, /* or true or false */
    TC_JSON_STRING,
    TC_JSON_NULL
} tc_json_event;

/* An array or an object that is open. Level 0 stands for the file, as an array of its values. */
typedef struct {
    bool is_array;
    size_t path_len; /* of its own path */
    size_t count;    /* of the values in it before the current one */
} tc_json_level;

/* Embed it with `visit` set. A failure of that with TC_ERR_INVALID gets the place put in front. */
typedef struct tc_json_walk {
    /* A value is in levels[depth]. One that opens or closes is itself levels[depth + 1]. */
    tc_status (*visit)(struct tc_json_walk *walk, tc_json_event event, tc_bytes text);
    tc_json_level levels[TC_JSON_WALK_MAX_DEPTH + 2];
    size_t depth;
    tc_buf path; /* the keys that lead to the value, each after a dot */
} tc_json_walk;

TC_MUST_CHECK tc_status tc_json_walk_input(tc_input *input, tc_json_walk *walk);

/* The part of the path between the first `from` and `to` bytes, without its first dot. */
static inline tc_bytes tc_json_walk_keys(const tc_json_walk *walk, size_t from, size_t to)
{
    return from < to ? tc_bytes_at(walk->path.data + from + 1, to - from - 1) : tc_bytes_text("");
}

/* The value's own key; empty in an array. */
static inline tc_bytes tc_json_walk_key(const tc_json_walk *walk)
{
    return tc_json_walk_keys(walk, walk->levels[walk->depth].path_len, walk->path.len);
}

#endif
