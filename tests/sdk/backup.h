/* backup: copies a stopped server's data, and later starts the server on the copy. */
#ifndef TC_TESTS_SDK_BACKUP_H
#define TC_TESTS_SDK_BACKUP_H

#include "server/node/node.h"
#include "tests/support/service.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    char directory[SCRATCH_PATH_BYTES];
} backup;

static inline void copy_directory(char *from, char to[SCRATCH_PATH_BYTES])
{
    char *words[] = {(char *)"cp", (char *)"-aT", from, to, NULL};
    pid_t child;
    int result;
    scratch_directory(to);
    cr_assert_eq(posix_spawnp(&child, words[0], NULL, NULL, words, environ), 0);
    cr_assert(waitpid(child, &result, 0) == child && result == 0);
}

static inline void backup_take(service *server, backup *copy)
{
    service_stop(server);
    copy_directory(server->directory, copy->directory);
    OK(tc_node_open(server->directory, 1 << 20, &server->node));
    OK(tc_frontend_start(server->address, &server->faulty.interface, &server->frontend));
}

static inline void backup_restore(backup *copy, service *server)
{
    copy_directory(copy->directory, server->directory);
    service_restart(server);
}

#endif
