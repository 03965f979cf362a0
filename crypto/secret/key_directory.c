#include "crypto/secret/key_directory.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/map.h"

typedef struct {
    tc_held_log held;
    int64_t asked_ms;
} known_log;

struct tc_key_directory {
    pthread_mutex_t lock;
    tc_map places;
    TC_VEC(known_log) logs;
    tc_buf groups;
    atomic_bool is_behind;
};

tc_status tc_key_directory_new(tc_key_directory **directory)
{
    TC_TRY(TC_NEW(*directory, 1));
    pthread_mutex_init(&(*directory)->lock, NULL);
    return TC_OK;
}

void tc_key_directory_free(tc_key_directory *directory)
{
    if (directory != NULL) {
        TC_EACH (known, &directory->logs) {
            tc_buf_free(&known->held.bytes);
        }
        TC_VEC_FREE(&directory->logs);
        tc_map_free(&directory->places);
        tc_buf_free(&directory->groups);
        pthread_mutex_destroy(&directory->lock);
        free(directory);
    }
}

/* Takes the lock, which `release` lets go of. */
static const known_log *look_up(tc_key_directory *directory, const tc_stream_id *place)
{
    static const known_log unknown = {.asked_ms = INT64_MIN};
    if (directory == NULL) {
        return &unknown;
    }
    pthread_mutex_lock(&directory->lock);
    size_t number = tc_map_find(&directory->places, TC_BYTES_OF(*place));
    return number != TC_MAP_MISSING ? &directory->logs.items[number] : &unknown;
}

/* A place has only 80 bits of a hash, so a log that is found there may be another id's. */
static const tc_key_log *log_for(const known_log *known, const tc_public_key *id)
{
    static const tc_key_log none;
    return TC_SAME(known->held.log.id, *id) ? &known->held.log : &none;
}

static void release(tc_key_directory *directory)
{
    if (directory != NULL) {
        pthread_mutex_unlock(&directory->lock);
    }
}

/* Needs the lock. */
static tc_status provide(tc_key_directory *directory, const tc_stream_id *place, known_log **known)
{
    size_t number;
    TC_TRY(TC_RESERVE(&directory->logs, 1));
    TC_TRY(tc_map_add(&directory->places, TC_BYTES_OF(*place), &number));
    if (number == directory->logs.count) {
        directory->logs.items[directory->logs.count++] = (known_log){.asked_ms = INT64_MIN};
    }
    *known = &directory->logs.items[number];
    return TC_OK;
}

/* For bytes that have been read before. After a failure it holds what it did. */
static tc_status hold(tc_bytes bytes, tc_held_log *held)
{
    tc_held_log made = {0};
    tc_buf_put(&made.bytes, bytes);
    TC_TRY(tc_buf_status(&made.bytes));
    TC_ASSERT(bytes.len == 0 || tc_key_log_read(tc_buf_view(&made.bytes), &made.log) == TC_OK);
    tc_buf_free(&held->bytes);
    *held = made;
    return TC_OK;
}

/* Needs the lock. */
static tc_status take_in(tc_key_directory *directory, const tc_stream_id *place, tc_bytes bytes)
{
    tc_key_log offered;
    known_log *known;
    tc_status status = tc_key_log_verify(bytes, &offered);
    if (status != TC_OK && status != TC_ERR_FORMAT) {
        return TC_ERR_VERIFY;
    }
    if (!TC_SAME(tc_key_log_place(&offered.id), *place)) {
        return TC_FAIL(TC_ERR_VERIFY, "a key log is another id's");
    }
    TC_TRY(provide(directory, place, &known));
    if (known->held.bytes.len > 0 &&
        !(status == TC_OK ? tc_key_log_follows(&offered, &known->held.log)
                          : tc_bytes_equal(offered.pin, known->held.log.pin))) {
        return TC_FAIL_FOR(TC_CAUSE_ROLLED_BACK, TC_ERR_VERIFY,
                           "a key log does not follow the one that this client has seen");
    }
    return TC_THEN(status, hold(bytes, &known->held));
}

tc_status tc_key_directory_offer(tc_key_directory *directory, const tc_stream_id *place,
                                 tc_bytes log, bool *is_news)
{
    bool is_known = tc_bytes_equal(look_up(directory, place)->held.log.bytes, log) && log.len > 0;
    tc_status status = is_known ? TC_OK : take_in(directory, place, log);
    release(directory);
    *is_news = !is_known && status == TC_OK;
    return status;
}

void tc_key_directory_forget(tc_key_directory *directory, const tc_public_key *id)
{
    tc_stream_id place = tc_key_log_place(id);
    pthread_mutex_lock(&directory->lock);
    size_t number = tc_map_find(&directory->places, TC_BYTES_OF(place));
    if (number != TC_MAP_MISSING) {
        tc_buf_free(&directory->logs.items[number].held.bytes);
        directory->logs.items[number] = (known_log){.asked_ms = INT64_MIN};
    }
    release(directory);
}

tc_status tc_key_directory_get(tc_key_directory *directory, const tc_stream_id *place,
                               tc_held_log *held)
{
    tc_status status = hold(look_up(directory, place)->held.log.bytes, held);
    release(directory);
    return status;
}

tc_status tc_key_directory_log_of(tc_key_directory *directory, const tc_public_key *id,
                                  tc_held_log *held)
{
    tc_stream_id place = tc_key_log_place(id);
    tc_status status = hold(log_for(look_up(directory, &place), id)->bytes, held);
    release(directory);
    held->log.id = *id;
    return status;
}

tc_key_facts tc_key_directory_facts(tc_key_directory *directory, const tc_public_key *id)
{
    tc_stream_id place = tc_key_log_place(id);
    const known_log *known = look_up(directory, &place);
    const tc_key_log *log = log_for(known, id);
    tc_key_facts facts = {
        {*id, log->key_number, log->key_number > 0 ? *tc_key_log_newest(log) : *id},
        log->is_group,
        log->administrator,
        log->administrator_key_number,
        log->oldest,
        known->asked_ms};
    release(directory);
    return facts;
}

tc_status tc_key_directory_note_asked(tc_key_directory *directory, const tc_stream_id *place,
                                      int64_t asked_ms)
{
    known_log *known;
    pthread_mutex_lock(&directory->lock);
    tc_status status = provide(directory, place, &known);
    if (status == TC_OK) {
        known->asked_ms = TC_MAX(known->asked_ms, asked_ms);
    }
    release(directory);
    return status;
}

bool tc_key_directory_agrees(tc_key_directory *directory, const tc_key_log *embedded)
{
    tc_stream_id place = tc_key_log_place(&embedded->id);
    const tc_key_log *known = &look_up(directory, &place)->held.log;
    bool agrees = tc_key_log_agrees(known, embedded);
    release(directory);
    return agrees;
}

tc_status tc_key_directory_set_groups(tc_key_directory *directory, tc_bytes groups)
{
    tc_buf copy = {0};
    tc_buf_put(&copy, groups);
    TC_TRY(tc_buf_status(&copy));
    pthread_mutex_lock(&directory->lock);
    tc_buf_free(&directory->groups);
    directory->groups = copy;
    release(directory);
    return TC_OK;
}

void tc_key_directory_put_groups(tc_key_directory *directory, tc_buf *groups)
{
    if (directory != NULL) {
        pthread_mutex_lock(&directory->lock);
        tc_buf_put(groups, tc_buf_view(&directory->groups));
        release(directory);
    }
}

/* Needs the lock. */
static tc_status open_group(const tc_keys *identity, const tc_key_log *log, uint32_t number,
                            tc_key_secrets *secrets)
{
    tc_key_directory *directory = identity->directory;
    bool is_ours = directory != NULL && log->is_group &&
                   tc_public_keys_have(tc_buf_view(&directory->groups), &log->id);
    const tc_group_member *member = is_ours ? tc_key_log_member(log, &identity->public_key) : NULL;
    if (member != NULL && number > log->key_number) {
        directory->is_behind = true;
    }
    if (member == NULL || number > log->key_number || member->key_number > identity->key_number) {
        return TC_ERR_NOT_FOUND;
    }
    tc_keys scratch;
    tc_status status = tc_key_secrets_unbox(
        log, &member->box, tc_keys_numbered(identity, member->key_number, &scratch), secrets);
    tc_keys_wipe_first(&scratch);
    return status == TC_ERR_VERIFY ? TC_ERR_NOT_FOUND : status;
}

tc_status tc_key_directory_group_key(const tc_keys *identity, const tc_public_key *group,
                                     uint32_t number, tc_keys *key)
{
    tc_stream_id place = tc_key_log_place(group);
    tc_key_secrets secrets = {0};
    tc_status status = open_group(identity, log_for(look_up(identity->directory, &place), group),
                                  number, &secrets);
    release(identity->directory);
    if (status == TC_OK) {
        tc_keys_from_seed(tc_key_secrets_seed(&secrets, number), key);
    }
    tc_key_secrets_free(&secrets);
    return status;
}

bool tc_key_directory_is_behind(tc_key_directory *directory)
{
    return directory != NULL && directory->is_behind &&
           atomic_exchange(&directory->is_behind, false);
}
