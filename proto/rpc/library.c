/* library: what is set up once for all of a process's use of gRPC. */
#include "proto/rpc/call.h"

#include <grpc/support/log.h>
#include <openssl/crypto.h>
#include <pthread.h>
#include <stdlib.h>

static bool is_forked;

/* gRPC's own resolver, c-ares, bypasses nsswitch.conf and with it names such as pi.local. Only this
 * variable turns it off, and it is set before a program can have threads that read the environment.
 */
__attribute__((constructor)) static void choose_resolver(void)
{
    setenv("GRPC_DNS_RESOLVER", "native", 0);
}

/* gRPC's threads use OpenSSL for TLS and outlive main(), so OpenSSL must not be torn down at exit.
 * Only its first initialisation can say so. */
__attribute__((constructor)) static void keep_openssl_at_exit(void)
{
    (void)OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
}

static void note_fork(void)
{
    is_forked = true;
}

static void start(void)
{
    pthread_atfork(NULL, NULL, note_fork);
    grpc_init();
}

void tc_grpc_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
}

bool tc_grpc_is_forked(void)
{
    return is_forked;
}

tc_status tc_grpc_check_process(void)
{
    return is_forked
               ? TC_FAIL(TC_ERR_INVALID, "this process was forked from one that had already called "
                                         "a server, and gRPC does not work in it; fork before the "
                                         "first call, or start the child with exec")
               : TC_OK;
}

/* Releases that have this header log through Abseil, which has no interface for C. */
#if __has_include(<grpc/credentials.h>)
void tc_rpc_set_logger(tc_rpc_logger *logger)
{
    (void)logger;
    setenv("GRPC_VERBOSITY", "NONE", 0);
}
#else
static tc_rpc_logger *chosen_logger;

static void pass_on(gpr_log_func_args *line)
{
    chosen_logger(line->message);
}

void tc_rpc_set_logger(tc_rpc_logger *logger)
{
    chosen_logger = logger;
    gpr_set_log_function(pass_on);
}
#endif
