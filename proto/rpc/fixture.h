/* fixture: ports, certificates and child processes for the tests of this directory. */
#ifndef TC_PROTO_RPC_FIXTURE_H
#define TC_PROTO_RPC_FIXTURE_H

#include "base/clock.h"
#include "base/file.h"
#include "proto/rpc/rpc.h"
#include "tests/support/check.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* Only turns a hang into a failure. */
    TIMEOUT_MS = 60000,
    ADDRESS_BYTES = 64
};

#define EVENTUALLY(condition)                                                                      \
    for (int64_t since_ = tc_clock_monotonic_ms(); !(condition); tc_clock_sleep_ms(10)) {          \
        cr_assert_lt(tc_clock_monotonic_ms() - since_, TIMEOUT_MS, "never %s: %s", #condition,     \
                     tc_last_error());                                                             \
    }

static inline void free_address(char address[ADDRESS_BYTES])
{
    struct sockaddr_in where = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t len = sizeof where;
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    cr_assert(fd >= 0 && bind(fd, (struct sockaddr *)&where, len) == 0 &&
              getsockname(fd, (struct sockaddr *)&where, &len) == 0);
    close(fd);
    snprintf(address, ADDRESS_BYTES, "127.0.0.1:%d", ntohs(where.sin_port));
}

/* A child that dies with the test. */
static inline pid_t fork_child(void)
{
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    } else {
        cr_assert_gt(child, 0);
    }
    return child;
}

static inline void pause_child(pid_t child)
{
    cr_assert(kill(child, SIGSTOP) == 0 && waitpid(child, NULL, WUNTRACED) == child);
}

static inline void end_child(pid_t child)
{
    cr_assert(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child);
}

/* Runs a program in `directory`, with its output in the file "log" there. */
static inline pid_t spawn(const char *directory, const char *const *arguments)
{
    pid_t child = fork_child();
    if (child == 0) {
        if (chdir(directory) == 0 && freopen("log", "a", stderr) != NULL) {
            execvp(arguments[0], (char *const *)arguments);
        }
        _exit(127);
    }
    return child;
}

/* A certificate for 127.0.0.1 that is its own authority, in the files "crt" and "key". */
typedef struct {
    char directory[SCRATCH_PATH_BYTES], certificate[2048], key[2048];
    tc_rpc_credentials tls;
} certificates;

static inline void read_pem(const char *directory, const char *name, char *text, size_t size)
{
    tc_buf path = {0}, contents = {0};
    tc_buf_printf(&path, "%s/%s", directory, name);
    OK(tc_file_read(tc_buf_text(&path), size - 1, &contents));
    snprintf(text, size, "%s", tc_buf_text(&contents));
    tc_buf_free(&path);
    tc_buf_free(&contents);
}

static inline void make_certificates(certificates *made)
{
    int code;
    scratch_directory(made->directory);
    const char *command[] = {"openssl",
                             "req",
                             "-x509",
                             "-newkey",
                             "ec",
                             "-pkeyopt",
                             "ec_paramgen_curve:P-256",
                             "-nodes",
                             "-subj",
                             "/CN=test",
                             "-addext",
                             "subjectAltName=IP:127.0.0.1",
                             "-keyout",
                             "key",
                             "-out",
                             "crt",
                             NULL};
    cr_assert(waitpid(spawn(made->directory, command), &code, 0) > 0 && code == 0);
    read_pem(made->directory, "crt", made->certificate, sizeof made->certificate);
    read_pem(made->directory, "key", made->key, sizeof made->key);
    made->tls = (tc_rpc_credentials){made->certificate, made->certificate, made->key};
}

#endif
