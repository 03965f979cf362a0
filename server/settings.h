/* settings: timecryptd's flags. */
#ifndef TC_SERVER_SETTINGS_H
#define TC_SERVER_SETTINGS_H

#include "server/admission.h"
#include "server/observe/log.h"

typedef struct {
    const char *data, *listen;
    const char *tls_cert, *tls_key, *admit, *metrics; /* NULL if not given */
    size_t cache_bytes, max_request_bytes;
    tc_limits limits;
    tc_log_format log_format;
} tc_settings;

/* Exits after --help and --version. */
TC_MUST_CHECK tc_status tc_settings_parse(int argc, char **argv, tc_settings *settings);

#endif
