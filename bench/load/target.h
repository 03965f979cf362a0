/* target: the identity, client and streams that a load runs on, and their removal afterwards. */
#ifndef TC_BENCH_LOAD_TARGET_H
#define TC_BENCH_LOAD_TARGET_H

#include "bench/load/options.h"
#include "timecrypt.h"

enum {
    TC_LOAD_NAME_BYTES = 48
};

typedef struct {
    tc_buf throwaway; /* the path of a home to remove; empty for none */
    tc_identity *identity;
    tc_client *client;
    char name[TC_LOAD_NAME_BYTES]; /* stream i is NAME,n=i */
    tc_stream **streams;
    size_t stream_count;
} tc_load_target;

/* `target` starts zeroed. Close it even if this fails. */
TC_MUST_CHECK tc_status tc_load_target_open(tc_load_target *target, const tc_load_options *options);

/* Deletes the streams unless they are to be kept, and frees everything even if that fails. */
TC_MUST_CHECK tc_status tc_load_target_close(tc_load_target *target, bool keep);

#endif
