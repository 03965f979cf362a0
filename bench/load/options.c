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

const char tc_load_help[] =
    "Usage: timecrypt-bench [FLAG]...\n\n"
    "Writes synthetic data to new streams, queries it, checks every answer, and reports\n"
    "throughput, latency, CPU time and memory. Then it deletes the streams. Each thread takes its\n"
    "own streams in turn: one durable write, then some queries. Each of those is an operation.\n\n"
    "  --help                  print this\n"
    "Target\n"
    "  --server HOST:PORT,...  default $TIMECRYPT_SERVER, else " TC_DEFAULT_ADDRESS "\n"
    "  --ca FILE               default $TIMECRYPT_CA, else ca.pem in your home if it is there\n"
    "  --home DIR              use this home's identity instead of a throwaway one\n"
    "  --keep                  leave the streams on the server; needs --home\n"
    "  --metrics ADDRESS,...   report these servers' CPU time and memory, added up; each is\n"
    "                          HOST:PORT or http://HOST:PORT/metrics\n"
    "Data\n"
    "  --streams N             at least one for each thread, which is the default\n"
    "  --columns N             in each stream (1)\n"
    "  --interval LENGTH       between a column's points (1s)\n"
    "  --window LENGTH         the streams' window, in units up to d (1h)\n"
    "  --preload N             points in each column before measuring starts (0)\n"
    "  --seed N                for the values and the queries (1)\n"
    "Load\n"
    "  --threads N             working at once (4)\n"
    "  --points N              for each column in a write; 0 only queries (500)\n"
    "  --bulk                  store each write as whole records, as an import does\n"
    "  --queries N             after each write (4)\n"
    "  --mix KIND[=WEIGHT],... the queries (recent,short,long,bucketed,minmax)\n"
    "  --rate N                operations a second, over all threads; 0 is flat out (0)\n"
    "  --duration LENGTH       how long to measure (10s, unless --operations is given)\n"
    "  --operations N          stop after this many\n"
    "  --format table|json     of the report (table)\n\n"
    "A query asks for the count and sum of one column over:\n"
    "  recent    a window's length, up to the newest point\n"
    "  short     a window's length, anywhere\n"
    "  long      at least half of the data\n"
    "  aligned   any run of whole windows\n"
    "  bucketed  up to 100 windows, with a bucket for each\n"
    "  minmax    any range, with its minimum and maximum too\n\n"
    "With --rate, latency counts from when an operation was due, so a stall counts against all\n"
    "that it delays. Those still unsent at the end count as having waited until then. Flat out,\n"
    "latency is only service time, which understates what a steady stream of users would see.\n\n"
    "A wrong answer ends the run, as do four failures in a row on one thread.\n"
    "Exit codes: 0 done, 1 other failure, 2 bad usage, 3 not permitted, 4 a wrong or unverified\n"
    "answer, 5 service unavailable.\n";

/* The flags that are read once all are known. */
typedef struct {
    const char *interval, *duration, *mix, *metrics, *format;
} texts;

/* One of the pointers is set. */
typedef struct {
    const char *name;
    bool *on;
    const char **text;
    uint64_t *number;
    int64_t min, max;
} flag;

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

/* Reads the flag at `*args`, and steps over it and its value. */
static tc_status read_flag(const flag *flags, char ***args)
{
    const char *word = *(*args)++;
    size_t len = strcspn(word, "=");
    const flag *found = flags;
    while (found->name && !tc_bytes_equal(tc_bytes_text(found->name), tc_bytes_at(word, len))) {
        found++;
    }
    if (found->name == NULL || (found->on != NULL && word[len] == '=')) {
        return TC_FAIL(TC_ERR_INVALID, "'%s' is not a flag; see --help", word);
    }
    if (found->on != NULL) {
        *found->on = true;
        return TC_OK;
    }
    const char *value = word[len] == '=' ? word + len + 1 : *(*args)++;
    if (value == NULL || value[0] == '\0') {
        return TC_FAIL(TC_ERR_INVALID, "%s needs a value", found->name);
    }
    if (found->text != NULL) {
        *found->text = value;
        return TC_OK;
    }
    return read_number(found->name, tc_bytes_text(value), found->min, found->max, found->number);
}

static tc_status read_flags(char **args, tc_load_options *options, texts *given)
{
    const flag flags[] = {
        {"--help", .on = &options->help},
        {"-h", .on = &options->help},
        {"--keep", .on = &options->keep},
        {"--bulk", .on = &options->bulk},
        {"--server", .text = &options->server},
        {"--ca", .text = &options->ca},
        {"--home", .text = &options->home},
        {"--window", .text = &options->window},
        {"--interval", .text = &given->interval},
        {"--duration", .text = &given->duration},
        {"--mix", .text = &given->mix},
        {"--metrics", .text = &given->metrics},
        {"--format", .text = &given->format},
        {"--streams", .number = &options->streams, 1, MAX_STREAMS},
        {"--columns", .number = &options->columns, 1, MAX_COLUMNS},
        {"--points", .number = &options->points, 0, MAX_WRITE_POINTS},
        {"--threads", .number = &options->threads, 1, MAX_THREADS},
        {"--rate", .number = &options->rate, 0, MAX_RATE},
        {"--operations", .number = &options->operations, 1, MAX_COUNT},
        {"--queries", .number = &options->queries, 0, MAX_QUERIES},
        {"--preload", .number = &options->preload, 0, MAX_COUNT},
        {"--seed", .number = &options->seed, 0, INT64_MAX},
        {0},
    };
    while (*args != NULL) {
        TC_TRY(read_flag(flags, &args));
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

tc_status tc_load_options_parse(int argc, char **argv, tc_load_options *options)
{
    *options = (tc_load_options){
        .columns = 1, .points = 500, .threads = 4, .queries = 4, .seed = 1, .window = "1h"};
    texts given = {.interval = "1s", .mix = "recent,short,long,bucketed,minmax", .format = "table"};
    TC_TRY(read_flags(argv + (argc > 0), options, &given));
    TC_TRY(read_length("--interval", given.interval, 1, &options->interval_ns));
    TC_TRY(read_length("--window", options->window, TC_NS_PER_MS, &options->window_ns));
    if (given.duration != NULL || options->operations == 0) {
        TC_TRY(read_length("--duration", given.duration != NULL ? given.duration : "10s",
                           TC_NS_PER_MS, &options->duration_ns));
    }
    TC_TRY(read_list(given.mix, read_weight, options));
    TC_TRY(read_list(given.metrics, read_metrics, options));
    options->json = strcmp(given.format, "json") == 0;
    if (!options->json && strcmp(given.format, "table") != 0) {
        return TC_FAIL(TC_ERR_INVALID, "--format is table or json, not '%s'", given.format);
    }
    options->streams = options->streams > 0 ? options->streams : options->threads;
    options->origin_ns = ORIGIN_NS - ORIGIN_NS % options->window_ns;
    const char *problem = conflict(options);
    return problem == NULL ? TC_OK : TC_FAIL(TC_ERR_INVALID, "%s", problem);
}

int64_t tc_load_max_points(const tc_load_options *options)
{
    return TC_MIN((TC_TIME_MAX - ORIGIN_NS - 2 * MAX_LENGTH_NS) / options->interval_ns, MAX_COUNT);
}
