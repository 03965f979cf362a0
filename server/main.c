/* timecryptd: a frontend and a storage node in one process. */
#include "server/frontend/frontend.h"
#include "server/frontend/traffic.h"
#include "server/node/node.h"
#include "server/observe/log.h"
#include "server/observe/monitor.h"
#include "server/settings.h"

#include <signal.h>
#include <stdio.h>

enum {
    EXIT_USAGE = 2,
    REFRESH_INTERVAL_NS = 500 * 1000 * 1000
};

/* The admission list is reread here, so that no call waits for a file. */
static void serve_until(const sigset_t *stop, const tc_settings *settings, tc_admission *admission)
{
    while (sigtimedwait(stop, NULL, &(struct timespec){.tv_nsec = REFRESH_INTERVAL_NS}) < 0) {
        bool changed;
        if (tc_admission_refresh(admission, &changed) != TC_OK) {
            TC_LOG(TC_LOG_WARN, "keeping the previous admission list",
                   TC_LOG_TEXT("error", tc_last_error()));
        } else if (changed) {
            TC_LOG(TC_LOG_INFO, "reloaded the admission list",
                   TC_LOG_TEXT("file", settings->admit));
        }
    }
}

static void collect(void *context, tc_buf *out)
{
    (void)context;
    tc_traffic_collect(out);
}

static tc_status check_ready(void *context)
{
    tc_backend *backend = context;
    return backend->check(backend, false);
}

int main(int argc, char **argv)
{
    /* Threads inherit the mask, so only sigtimedwait sees these. */
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    sigaddset(&stop, SIGINT);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    tc_settings settings;
    tc_tls tls = {0};
    tc_admission *admission = NULL;
    tc_backend *node = NULL;
    tc_frontend *frontend = NULL;
    tc_monitor *monitor = NULL;
    tc_status status = tc_settings_parse(argc, argv, &settings);
    tc_log_set_format(settings.log_format);
    bool has_tls = settings.tls_cert != NULL, has_list = settings.admit != NULL;
    TC_THEN(status, tc_frontend_check_address(settings.listen, has_tls, has_list));
    TC_THEN(status, has_tls ? tc_tls_load(settings.tls_cert, settings.tls_key, &tls) : TC_OK);
    TC_THEN(status, tc_admission_open(settings.admit, settings.limits, &admission));
    TC_THEN(status, tc_node_open(settings.data, settings.cache_bytes, &node));
    if (status == TC_OK) {
        tc_node_set_limits(node, admission);
        tc_frontend_guards guards = {has_tls ? &tls : NULL, has_list ? admission : NULL,
                                     settings.max_request_bytes};
        status = tc_frontend_start_guarded(settings.listen, &guards, node, &frontend);
    }
    if (status == TC_OK && settings.metrics != NULL) {
        tc_monitor_options options = {settings.metrics, collect, check_ready, node};
        status = tc_monitor_start(&options, &monitor);
    }
    if (status == TC_OK) {
        TC_LOG(TC_LOG_INFO, "listening", TC_LOG_TEXT("address", tc_frontend_address(frontend)));
        serve_until(&stop, &settings, admission);
    } else if (status == TC_ERR_INVALID) {
        fprintf(stderr, "timecryptd: %s\n", tc_last_error());
    } else {
        TC_LOG(TC_LOG_ERROR, "cannot start", TC_LOG_TEXT("error", tc_last_error()));
    }
    tc_monitor_stop(monitor);
    tc_frontend_stop(frontend);
    tc_node_close(node);
    tc_admission_close(admission);
    tc_tls_free(&tls);
    return status == TC_OK ? EXIT_SUCCESS : status == TC_ERR_INVALID ? EXIT_USAGE : EXIT_FAILURE;
}
