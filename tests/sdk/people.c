#include "tests/sdk/people.h"

#include <stdio.h>

#include "tests/sdk/eavesdropper.h"

service server;
person owner, doctor, other;

void people_start(void)
{
    service_start(&server);
    person_new(&server, &owner);
    person_new(&server, &doctor);
    person_new(&server, &other);
}

void people_stop(void)
{
    eavesdropper_end();
    person_free(&owner);
    person_free(&doctor);
    person_free(&other);
    service_stop(&server);
}

tc_status write_day(const person *who, const char *name, int64_t day)
{
    tc_stream *stream = NULL;
    tc_status status = create_streams(who, &name, 1, false, &stream);
    TC_THEN(status, write_ramp(stream, (ramp){"v", START + day * DAY, HOUR, 24, 1}, true));
    tc_stream_close(stream);
    return status;
}

tc_status give(const person *who, const char *name, const char *reader, tc_grant *grant)
{
    tc_stream *stream = open_stream(who, name);
    tc_status status = tc_stream_grant(stream, reader, grant);
    tc_stream_close(stream);
    tc_grant_free(grant);
    return status;
}

void give_all(const person *who, const char *name, const char *reader, tc_grant_kind kind)
{
    OK(give(who, name, reader, new_grant(kind, ALL_TIME, NULL)));
}

const char *shared_name(const person *whose, const char *name)
{
    static char text[256];
    snprintf(text, sizeof text, "%s/%s", id_of(whose), name);
    return text;
}

double count_of(const person *who, const char *name)
{
    tc_stream *stream;
    tc_status status = tc_stream_open(who->client, name, &stream);
    if (status == TC_ERR_NOT_FOUND) {
        return -1;
    }
    OK(status);
    double count = stat_of(stream, "v", TC_STAT_COUNT, ALL_TIME);
    tc_stream_close(stream);
    return count;
}

static void add_one(void *count, const tc_permit *permit)
{
    (void)permit;
    ++*(size_t *)count;
}

size_t grant_count(const person *who, const char *name)
{
    size_t count = 0;
    tc_stream *stream = open_stream(who, name);
    OK(tc_stream_each_grant(stream, add_one, &count));
    tc_stream_close(stream);
    return count;
}

const char *recovery_key_of(const person *who)
{
    static char path[SCRATCH_PATH_BYTES + 16];
    snprintf(path, sizeof path, "%s/recovery", who->home);
    return path;
}

void pin(person *who)
{
    OK(tc_client_pin_recovery_key(who->client, recovery_key_of(who)));
}

tc_status try_rotate(person *who, const person *whose, bool keeps_unseen, size_t *unseen)
{
    tc_rotation *rotation;
    who->client->old_key_grace_ms = 0; /* the one frontend knows at once */
    TC_TRY(tc_rotation_begin(who->identity, who->client, recovery_key_of(whose), NULL, &rotation));
    *unseen = tc_rotation_unseen_count(rotation);
    for (size_t i = 0; keeps_unseen && i < *unseen; i++) {
        tc_rotation_keep(rotation, i);
    }
    tc_status status = tc_rotation_finish(rotation);
    tc_rotation_free(rotation);
    return status;
}

size_t rotate(person *who)
{
    size_t unseen;
    OK(try_rotate(who, who, false, &unseen));
    return unseen;
}

void restart(person *who)
{
    person next;
    person_twin(&server, who, &next);
    eavesdropper_replace_keys(&who->client->keys, &next.client->keys);
    person_free(who);
    *who = next;
}

size_t count_open(size_t first)
{
    static tc_aggregate opened[TC_GROUP_COLUMNS];
    const captured_list *all = eavesdropper_all();
    size_t count = 0;
    cr_assert_lt(first, all->count);
    for (const captured *item = all->items + first; item < all->items + all->count; item++) {
        count += eavesdropper_unseals(item, opened) ||
                 (!item->is_segment && eavesdropper_decrypts(item));
    }
    return count;
}
