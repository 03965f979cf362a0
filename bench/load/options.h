/* options: the flags of timecrypt-bench, and the layout of the data that follows from them. */
#ifndef TC_BENCH_LOAD_OPTIONS_H
#define TC_BENCH_LOAD_OPTIONS_H

#include "base/address.h"
#include "base/flags.h"

enum {
    TC_LOAD_MAX_SERVERS = 64,
    TC_LOAD_BUCKETS = 100
};

typedef enum {
    TC_LOAD_WRITE,
    TC_LOAD_RECENT, /* this and the rest are queries */
    TC_LOAD_SHORT,
    TC_LOAD_LONG,
    TC_LOAD_ALIGNED,
    TC_LOAD_BUCKETED,
    TC_LOAD_MINMAX,
    TC_LOAD_KINDS
} tc_load_kind;

typedef struct {
    const char *server, *ca, *home; /* NULL if not given */
    bool help, keep, bulk, json;
    uint64_t streams, columns, points, threads, rate, operations, queries, preload, seed;
    const char *window;
    int64_t interval_ns, window_ns, duration_ns; /* a duration of 0 is none */
    int64_t origin_ns;                           /* of the first point; it starts a window */
    uint64_t weights[TC_LOAD_KINDS], total_weight;
    tc_address metrics[TC_LOAD_MAX_SERVERS];
    size_t metrics_count;
} tc_load_options;

extern const tc_syntax tc_load_syntax;
extern const char *const tc_load_kind_names[TC_LOAD_KINDS];

/* The options borrow from `argv`. */
TC_MUST_CHECK tc_status tc_load_options_parse(int argc, char **argv, tc_load_options *options);

/* How many points a column can hold before its times would come near the end of time. */
int64_t tc_load_max_points(const tc_load_options *options);

#endif
