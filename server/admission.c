#include "server/admission.h"

#include "base/file.h"
#include "base/map.h"
#include "base/size.h"
#include "base/text_cursor.h"
#include "crypto/public/public_id.h"

#include <pthread.h>

enum {
    MAX_FILE_BYTES = 8 << 20,

    QUOTED_BYTES = 70
};

typedef struct {
    tc_map keys;
    TC_VEC(tc_limits) limits;
} entries;

struct tc_admission {
    const char *path;
    tc_limits defaults;
    tc_buf text; /* as last read, broken or not */
    bool unreadable;

    pthread_mutex_t lock;
    entries admitted;
};

#define QUOTE(text) (int)TC_MIN((text).len, (size_t)QUOTED_BYTES), (const char *)(text).data

/* Takes the text up to the first of `ends`, and skips that one. */
static tc_bytes take_until(tc_cursor *in, const char *ends)
{
    size_t len = 0;
    while (len < in->rest.len &&
           (in->rest.data[len] == 0 || strchr(ends, in->rest.data[len]) == NULL)) {
        len++;
    }
    tc_bytes text = tc_cursor_take(in, len);
    tc_cursor_take(in, in->rest.len > 0);
    return text;
}

/* Empty at the end of the line. */
static tc_bytes take_word(tc_cursor *line)
{
    tc_bytes word = {0};
    while (word.len == 0 && line->rest.len > 0) {
        word = take_until(line, " \t\r");
    }
    return word;
}

static tc_status parse_limit(tc_bytes word, tc_limits *limits)
{
    tc_cursor in = tc_cursor_over(word);
    tc_bytes name = take_until(&in, "=");
    if (tc_text_is(name, "streams")) {
        return tc_count_parse("streams=", in.rest, &limits->streams);
    }
    if (tc_text_is(name, "bytes")) {
        return tc_size_parse("bytes=", in.rest, &limits->bytes);
    }
    return TC_FAIL(TC_ERR_INVALID, "'%.*s' is neither streams=N nor bytes=SIZE", QUOTE(word));
}

static tc_status parse_line(tc_cursor line, tc_limits limits, entries *list)
{
    line = tc_cursor_over(take_until(&line, "#"));
    tc_bytes id = take_word(&line);
    if (id.len == 0) {
        return TC_OK;
    }
    tc_public_key key;
    TC_TRY(tc_public_id_parse(id, &key));
    for (tc_bytes word; (word = take_word(&line)).len > 0;) {
        TC_TRY(parse_limit(word, &limits));
    }
    size_t number;
    TC_TRY(tc_map_add(&list->keys, TC_BYTES_OF(key), &number));
    return number == list->limits.count
               ? TC_PUSH(&list->limits, limits)
               : TC_FAIL(TC_ERR_INVALID, "%.*s is listed twice", QUOTE(id));
}

static void free_entries(entries *list)
{
    tc_map_free(&list->keys);
    TC_VEC_FREE(&list->limits);
}

static tc_status adopt_text(tc_admission *admission)
{
    entries list = {0};
    tc_cursor in = tc_cursor_over(tc_buf_view(&admission->text));
    for (size_t line = 1; in.rest.len > 0; line++) {
        tc_status status =
            parse_line(tc_cursor_over(take_until(&in, "\n")), admission->defaults, &list);
        if (status != TC_OK) {
            free_entries(&list);
            return TC_FAIL(status, "%s, line %zu: %s", admission->path, line, tc_last_error());
        }
    }
    pthread_mutex_lock(&admission->lock);
    entries former = admission->admitted;
    admission->admitted = list;
    pthread_mutex_unlock(&admission->lock);
    free_entries(&former);
    return TC_OK;
}

tc_status tc_admission_refresh(tc_admission *admission, bool *changed)
{
    *changed = false;
    if (admission->path == NULL) {
        return TC_OK;
    }
    /* Contents are compared because a file's times can miss two edits in quick succession. */
    tc_buf text = {0};
    tc_status status = tc_file_read(admission->path, MAX_FILE_BYTES, &text);
    bool was_unreadable = admission->unreadable;
    admission->unreadable = status != TC_OK;
    if (status != TC_OK || tc_bytes_equal(tc_buf_view(&text), tc_buf_view(&admission->text))) {
        tc_buf_free(&text);
        return was_unreadable ? TC_OK : status;
    }
    tc_buf_free(&admission->text);
    admission->text = text;
    TC_TRY(adopt_text(admission));
    *changed = true;
    return TC_OK;
}

tc_status tc_admission_open(const char *path, tc_limits defaults, tc_admission **admission)
{
    TC_TRY(TC_NEW(*admission, 1));
    **admission = (tc_admission){.path = path, .defaults = defaults};
    pthread_mutex_init(&(*admission)->lock, NULL);
    bool changed;
    if (tc_admission_refresh(*admission, &changed) != TC_OK) {
        tc_admission_close(*admission);
        *admission = NULL;
        return TC_FAIL(TC_ERR_INVALID, "--admit: %s", tc_last_error());
    }
    return TC_OK;
}

void tc_admission_close(tc_admission *admission)
{
    if (admission != NULL) {
        free_entries(&admission->admitted);
        tc_buf_free(&admission->text);
        pthread_mutex_destroy(&admission->lock);
        free(admission);
    }
}

static bool find(tc_admission *admission, const tc_public_key *key, tc_limits *limits)
{
    *limits = admission != NULL ? admission->defaults : (tc_limits){INT64_MAX, INT64_MAX};
    if (admission == NULL || admission->path == NULL) {
        return true;
    }
    pthread_mutex_lock(&admission->lock);
    size_t number = tc_map_find(&admission->admitted.keys, TC_BYTES_OF(*key));
    if (number != TC_MAP_MISSING) {
        *limits = admission->admitted.limits.items[number];
    }
    pthread_mutex_unlock(&admission->lock);
    return number != TC_MAP_MISSING;
}

tc_status tc_admission_check(tc_admission *admission, const tc_public_key *caller)
{
    tc_limits limits;
    if (find(admission, caller, &limits)) {
        return TC_OK;
    }
    char id[TC_PUBLIC_ID_BYTES];
    tc_public_id_format(caller, id);
    return TC_FAIL(TC_ERR_DENIED,
                   "this server has not admitted %s; ask its operator to add that id to the "
                   "--admit file",
                   id);
}

tc_limits tc_admission_limits(tc_admission *admission, const tc_public_key *owner)
{
    tc_limits limits;
    find(admission, owner, &limits);
    return limits;
}
