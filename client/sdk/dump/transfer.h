/* transfer: the settings and the counts of a dump or a load. */
#ifndef TC_CLIENT_SDK_DUMP_TRANSFER_H
#define TC_CLIENT_SDK_DUMP_TRANSFER_H

#include "client/sdk/session/stream.h"
#include "timecrypt/dumps.h"

struct tc_transfer {
    tc_client *client;
    void (*progress)(void *context, double fraction);
    void (*note)(void *context, bool is_warning, const char *text);
    void *context;
    tc_period window; /* zeroed for each stream's own */
    bool omits_grants;
    uint64_t streams, points;
};

void tc_transfer_advance(const tc_transfer *transfer, double fraction);

/* Passes on the thread's message. */
void tc_transfer_tell(const tc_transfer *transfer, bool is_warning);

#define TC_TRANSFER_WARN(transfer, ...)                                                            \
    (tc_error_set(__VA_ARGS__), tc_transfer_tell(transfer, true))

#endif
