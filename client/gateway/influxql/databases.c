#include "client/gateway/influxql/databases.h"

#include <pthread.h>
#include <stdio.h>

#include "client/gateway/core/naming.h"

enum {
    REMEMBERED = 256,
    NAME_BYTES = 512
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char created[REMEMBERED][NAME_BYTES];
static size_t count;

static bool is_listed(const char *name)
{
    for (size_t i = 0; i < TC_MIN(count, (size_t)REMEMBERED); i++) {
        if (strcmp(created[i], name) == 0) {
            return true;
        }
    }
    return false;
}

tc_status tc_ql_databases_add(const char *name)
{
    tc_buf stem = {0};
    bool is_possible = tc_naming_stem(name, &stem) == TC_OK && strlen(name) < NAME_BYTES;
    tc_buf_free(&stem);
    pthread_mutex_lock(&lock);
    if (is_possible && !is_listed(name)) {
        snprintf(created[count++ % REMEMBERED], NAME_BYTES, "%s", name);
    }
    pthread_mutex_unlock(&lock);
    return is_possible ? TC_OK : TC_FAIL(TC_ERR_INVALID, "invalid name: %.80s", name);
}

bool tc_ql_databases_have(const char *name)
{
    pthread_mutex_lock(&lock);
    bool has = is_listed(name);
    pthread_mutex_unlock(&lock);
    return has;
}

tc_status tc_ql_databases_list(tc_arena *arena, const char ***names)
{
    TC_TRY(TC_ARENA_NEW(arena, *names, REMEMBERED + 1));
    tc_status status = TC_OK;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < TC_MIN(count, (size_t)REMEMBERED) && status == TC_OK; i++) {
        tc_bytes name = tc_bytes_text(created[i]);
        status = tc_arena_keep(arena, &name);
        (*names)[i] = (const char *)name.data;
    }
    pthread_mutex_unlock(&lock);
    return status;
}
