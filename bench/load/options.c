#include "bench/load/options.h"

#include "base/grid.h"
#include "base/number.h"

#include <inttypes.h>

enum {
    MAX_STREAMS = 1000000,
    MAX_COLUMNS = 4096,
    MAX_WRITE_POINTS = 1 << 20,
    MAX_THREADS = 1024,
    MAX_RATE = 1000000,
    MAX_QUERIES = 1000000,
    MAX_WEIGHT = 1000000
};

#define MAX_COUNT (INT64_C(1) << 46)
#define NS_PER_DAY (TC_S_PER_DAY * TC_NS_PER_S)
#define MAX_LENGTH_NS (366 * NS_PER_DAY)
/* 2000-01-01. Writers treat future-dated points differently, so the data starts long ago. */
#define ORIGIN_NS (INT64_C(946684800) * TC_NS_PER_S)

const char *const tc_load_kind_names[TC_LOAD_KINDS] = {"write",   "recent",   "short", "long",
                                                       "aligned", "bucketed", "minmax"};

const tc_syntax tc_load_syntax = {
    .name = "timecrypt-bench",
    .operands = "",
    .details =
        "Writes synthetic data to new streams, queries it, checks every answer, and reports\n"
        "throughput, latency, CPU time and memory. Then it deletes the streams. Each thread takes "
        "its\n"
        "own streams in turn: one durable write, then some queries. Each of those is an operation.",
    .list_items = "recent short long aligned bucketed minmax",
    .flags =
        {
            {"help", NULL, "print this"},
            {NULL, NULL, "Target"},
            {"server", "HOST:PORT,...", "default $TIMECRYPT_SERVER, else " TC_DEFAULT_ADDRESS},
            {"ca", "FILE", "default $TIMECRYPT_CA, else ca.pem in your home if it is there"},
            {"home", "DIR", "use this home's identity instead of a throwaway one"},
            {"keep", NULL, "leave the streams on the server; needs --home"},
            {"metrics", "ADDRESS,...",
             "add up these servers' CPU time and memory; each is HOST:PORT or a URL"},
            {NULL, NULL, "Data"},
            {"streams", "N", "at least one for each thread, which is the default"},
            {"columns", "N", "in each stream (1)"},
            {"interval", "LENGTH", "between a column's points (1s)"},
            {"window", "LENGTH", "the streams' window, in units up to d (1h)"},
            {"preload", "N", "points in each column before measuring starts (0)"},
            {"seed", "N", "for the values and the queries (1)"},
            {NULL, NULL, "Load"},
            {"threads", "N", "working at once (4)"},
            {"points", "N", "for each column in a write; 0 only queries (500)"},
            {"bulk", NULL, "store each write as whole records, as an import does"},
            {"queries", "N", "after each write (4)"},
            {"mix", "KIND[=WEIGHT],...", "the queries (recent,short,long,bucketed,minmax)"},
            {"rate", "N", "operations a second, over all threads; 0 is flat out (0)"},
            {"duration", "LENGTH", "how long to measure (10s, unless --operations is given)"},
            {"operations", "N", "stop after this many"},
            {"format", "table|json", "of the report (table)"},
        },
    .epilogue = "A query asks for the count and sum of one column over:\n"
                "  recent    a window's length, up to the newest point\n"
                "  short     a window's length, anywhere\n"
                "  long      at least half of the data\n"
                "  aligned   any run of whole windows\n"
                "  bucketed  up to 100 windows, with a bucket for each\n"
                "  minmax    any range, with its minimum and maximum too\n\n"
                "With --rate, latency counts from when an operation was due, so a stall counts "
                "against all\n"
                "that it delays. Those still unsent at the end count as having waited until then. "
                "Flat out,\n"
                "latency is only service time, which understates what a steady stream of users "
                "would see.\n\n"
                "A wrong answer ends the run, as do four failures in a row on one thread.",
    .exit_codes = "Exit codes: 0 done, 1 other failure, 2 bad usage, 3 not permitted, 4 a wrong or "
                  "unverified\n"
                  "answer, 5 service unavailable.",
};

static tc_status read_number(const char *name, tc_bytes text, int64_t min, int64_t max,
                             uint64_t *number)
{
    tc_value value;
    if (!tc_number_parse(text, '.', &value) || value.type != TC_TYPE_INT || value.as.i < min ||
        value.as.i > max) {
        return TC_FAIL(TC_ERR_INVALID,
                       "%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%.*s'", name,
                       min, max, (int)text.len, (const char *)text.data);
    }
    *number = (uint64_t)value.as.i;
    return TC_OK;
}

static tc_status read_length(const char *name, const char *text, int64_t min_ns, int64_t *length_ns)
{
    tc_period period;
    if (tc_period_parse(text, &period) == TC_OK && period.unit <= TC_UNIT_DAYS) {
        *length_ns = period.count * (period.unit == TC_UNIT_DAYS ? NS_PER_DAY : 1);
        if (*length_ns >= min_ns && *length_ns <= MAX_LENGTH_NS) {
            return TC_OK;
        }
    }
    return TC_FAIL(TC_ERR_INVALID, "%s takes a length such as 10s or 1h, from %s to 366d, not '%s'",
                   name, min_ns == 1 ? "1ns" : "1ms", text);
}

static tc_status read_weight(tc_bytes item, tc_load_options *options)
{
    const uint8_t *equals = memchr(item.data, '=', item.len);
    tc_bytes name = tc_bytes_at(item.data, equals ? (size_t)(equals - item.data) : item.len);
    tc_bytes weight =
        equals ? tc_bytes_at(equals + 1, item.len - name.len - 1) : tc_bytes_text("1");
    for (size_t kind = TC_LOAD_RECENT; kind < TC_LOAD_KINDS; kind++) {
        if (tc_bytes_equal(name, tc_bytes_text(tc_load_kind_names[kind]))) {
            options->total_weight -= options->weights[kind];
            TC_TRY(
                read_number("a weight in --mix", weight, 0, MAX_WEIGHT, &options->weights[kind]));
            options->total_weight += options->weights[kind];
            return TC_OK;
        }
    }
    return TC_FAIL(TC_ERR_INVALID, "'%.*s' in --mix is not a kind of query; see --help",
                   (int)name.len, (const char *)name.data);
}

static tc_status read_metrics(tc_bytes item, tc_load_options *options)
{
    const tc_bytes scheme = tc_bytes_text("http://"), path = tc_bytes_text("/metrics");
    if (item.len >= scheme.len && memcmp(item.data, scheme.data, scheme.len) == 0) {
        item = tc_bytes_at(item.data + scheme.len, item.len - scheme.len);
    }
    if (item.len >= path.len && memcmp(item.data + item.len - path.len, path.data, path.len) == 0) {
        item.len -= path.len;
    }
    if (options->metrics_count == TC_LOAD_MAX_SERVERS) {
        return TC_FAIL(TC_ERR_INVALID, "--metrics takes at most %d servers", TC_LOAD_MAX_SERVERS);
    }
    return tc_address_parse(item, &options->metrics[options->metrics_count++]) == TC_OK
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "--metrics: %s", tc_last_error());
}

static tc_status read_list(const char *list, tc_status (*read)(tc_bytes, tc_load_options *),
                           tc_load_options *options)
{
    while (list != NULL) {
        size_t len = strcspn(list, ",");
        TC_TRY(read(tc_bytes_at(list, len), options));
        list = list[len] == ',' ? list + len + 1 : NULL;
    }
    return TC_OK;
}

static tc_status read_counts(const tc_arguments *given, tc_load_options *options)
{
    const struct {
        const char *flag;
        uint64_t min, max, *count;
    } counts[] = {
        {"streams", 1, MAX_STREAMS, &options->streams},
        {"columns", 1, MAX_COLUMNS, &options->columns},
        {"points", 0, MAX_WRITE_POINTS, &options->points},
        {"threads", 1, MAX_THREADS, &options->threads},
        {"rate", 0, MAX_RATE, &options->rate},
        {"operations", 1, MAX_COUNT, &options->operations},
        {"queries", 0, MAX_QUERIES, &options->queries},
        {"preload", 0, MAX_COUNT, &options->preload},
        {"seed", 0, INT64_MAX, &options->seed},
    };
    for (size_t i = 0; i < TC_COUNT(counts); i++) {
        TC_TRY(
            tc_flags_count(given, counts[i].flag, counts[i].min, counts[i].max, counts[i].count));
    }
    return TC_OK;
}

/* An unset shell variable must not pass for a default. */
static tc_status check_words(const tc_arguments *given)
{
    if (given->operands.count > 0) {
        tc_error_set("'%s' is not a flag", given->operands.items[0]);
        return tc_flags_usage_error(given);
    }
    TC_EACH_FLAG (flag, &tc_load_syntax) {
        if (flag->value != NULL && tc_flags_text(given, flag->name, "absent")[0] == '\0') {
            return TC_FAIL(TC_ERR_INVALID, "--%s needs a value", flag->name);
        }
    }
    return TC_OK;
}

/* What is wrong with the flags taken together, or NULL. */
static const char *conflict(const tc_load_options *options)
{
    if (options->streams < options->threads) {
        return "each thread needs a stream of its own: raise --streams or lower --threads";
    }
    if (options->keep && options->home == NULL) {
        return "--keep needs --home: nobody could read or delete a throwaway identity's streams";
    }
    if (options->points == 0 && (options->preload == 0 || options->queries == 0)) {
        return "--points 0 needs --preload, and --queries above 0";
    }
    if (options->total_weight == 0) {
        return "--mix needs a weight above 0";
    }
    if (options->preload + options->points > (uint64_t)tc_load_max_points(options)) {
        return "so many points at this --interval would pass the end of time";
    }
    return NULL;
}

static tc_status read_options(const tc_arguments *given, tc_load_options *options)
{
    options->server = tc_flags_value(given, "server");
    options->ca = tc_flags_value(given, "ca");
    options->home = tc_flags_value(given, "home");
    options->window = tc_flags_text(given, "window", "1h");
    options->help = tc_flags_value(given, "help") != NULL;
    options->keep = tc_flags_value(given, "keep") != NULL;
    options->bulk = tc_flags_value(given, "bulk") != NULL;
    TC_TRY(check_words(given));
    TC_TRY(read_counts(given, options));
    TC_TRY(read_length("--interval", tc_flags_text(given, "interval", "1s"), 1,
                       &options->interval_ns));
    TC_TRY(read_length("--window", options->window, TC_NS_PER_MS, &options->window_ns));
    const char *duration =
        tc_flags_text(given, "duration", options->operations == 0 ? "10s" : NULL);
    if (duration != NULL) {
        TC_TRY(read_length("--duration", duration, TC_NS_PER_MS, &options->duration_ns));
    }
    TC_TRY(read_list(tc_flags_text(given, "mix", "recent,short,long,bucketed,minmax"), read_weight,
                     options));
    TC_TRY(read_list(tc_flags_value(given, "metrics"), read_metrics, options));
    unsigned format;
    TC_TRY(tc_flags_choice(given, "format", &format));
    options->json = format == 2;
    options->streams = options->streams > 0 ? options->streams : options->threads;
    options->origin_ns = ORIGIN_NS - ORIGIN_NS % options->window_ns;
    const char *problem = conflict(options);
    return problem == NULL ? TC_OK : TC_FAIL(TC_ERR_INVALID, "%s", problem);
}

tc_status tc_load_options_parse(int argc, char **argv, tc_load_options *options)
{
    tc_arguments given;
    *options =
        (tc_load_options){.columns = 1, .points = 500, .threads = 4, .queries = 4, .seed = 1};
    tc_status status = tc_flags_parse(&tc_load_syntax, NULL, argc, argv, &given);
    TC_THEN(status, read_options(&given, options));
    tc_flags_free(&given);
    return status;
}

int64_t tc_load_max_points(const tc_load_options *options)
{
    return TC_MIN((TC_TIME_MAX - ORIGIN_NS - 2 * MAX_LENGTH_NS) / options->interval_ns, MAX_COUNT);
}
