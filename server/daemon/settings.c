#include "server/daemon/settings.h"

#include "base/address.h"
#include "base/grid.h"
#include "proto/rpc/message.h"
#include "server/cluster/cluster_map.h"
#include "server/frontend/inference.h"
#include "server/replication/shard_config.h"

#define DEFAULT_MAX_STREAMS 1000000
#define DEFAULT_MAX_BYTES (INT64_C(1) << 40)
#define DEFAULT_CACHE_BYTES (INT64_C(256) << 20)
#define DEFAULT_SCRUB_BYTES_PER_S (INT64_C(8) << 20)
#define MIN_CACHE_BYTES (INT64_C(1) << 20)
#define MIN_REQUEST_BYTES (INT64_C(64) << 10)

static tc_status read_tls_files(const tc_arguments *given, const char *certificate, const char *key,
                                tc_tls_files *files)
{
    *files = (tc_tls_files){tc_flags_value(given, certificate), tc_flags_value(given, key)};
    return (files->certificate != NULL) == (files->key != NULL)
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "--%s and --%s go together", certificate, key);
}

static tc_status read_frontend(const tc_arguments *given, tc_frontend_settings *settings)
{
    int64_t bytes = (int64_t)TC_MAX_REQUEST_BYTES;
    TC_TRY(tc_flags_size(given, "max-request", &bytes));
    if (bytes < MIN_REQUEST_BYTES || (size_t)bytes > TC_MAX_REQUEST_BYTES) {
        return TC_FAIL(TC_ERR_INVALID, "--max-request takes a size from 64K to 96M");
    }
    settings->max_request_bytes = (size_t)bytes;
    uint64_t threads = tc_inference_default_threads();
    TC_TRY(tc_flags_count(given, "inference-threads", 0, TC_MAX_INFERENCE_THREADS, &threads));
    settings->inference_threads = (unsigned)threads;
    settings->access_log = tc_flags_value(given, "access-log");
    return read_tls_files(given, "tls-cert", "tls-key", &settings->tls);
}

static tc_status read_storage(const tc_arguments *given, tc_storage_settings *settings)
{
    int64_t cache_bytes = DEFAULT_CACHE_BYTES, scrub_bytes = DEFAULT_SCRUB_BYTES_PER_S;
    const char *zone = tc_flags_text(given, "zone", "");
    uint64_t copies = 0;
    tc_period repair_after;
    TC_TRY(tc_flags_size(given, "cache", &cache_bytes));
    TC_TRY(tc_flags_count(given, "replicas", 1, TC_MAX_COPIES, &copies));
    TC_TRY(tc_flags_size(given, "scrub-rate", &scrub_bytes));
    if (zone[0] != '\0' && !tc_registry_is_name(zone)) {
        return TC_FAIL(TC_ERR_INVALID,
                       "--zone takes up to %d letters, digits, dots, dashes and underscores",
                       TC_ZONE_BYTES - 1);
    }
    if (cache_bytes > 0 && cache_bytes < MIN_CACHE_BYTES) {
        return TC_FAIL(TC_ERR_INVALID, "--cache takes 0, or a size from 1M such as 256M");
    }
    if (tc_period_parse(tc_flags_text(given, "repair-after", "60s"), &repair_after) != TC_OK ||
        tc_period_nominal_ns(repair_after) < TC_NS_PER_S) {
        return TC_FAIL(TC_ERR_INVALID, "--repair-after takes a length of 1s or more, such as 10m");
    }
    *settings = (tc_storage_settings){tc_flags_text(given, "data", TC_DEFAULT_DATA),
                                      (size_t)cache_bytes,
                                      (size_t)scrub_bytes,
                                      tc_flags_value(given, "advertise"),
                                      zone,
                                      copies,
                                      tc_period_nominal_ns(repair_after) / TC_NS_PER_MS};
    return TC_OK;
}

static tc_status read_cluster(const tc_arguments *given, tc_server_settings *settings)
{
    settings->cluster = (tc_cluster_settings){
        tc_flags_value(given, "etcd"), tc_flags_text(given, "cluster", "default"),
        tc_flags_value(given, "cluster-ca"), .otherwise = settings->frontend.tls,
        .serves_clients = settings->role == TC_ROLE_FRONTEND};
    if (given->operands.count == 0 &&
        (settings->role != TC_ROLE_ALONE) != (settings->cluster.etcd != NULL)) {
        return TC_FAIL(TC_ERR_INVALID, "--role and --etcd go together");
    }
    return read_tls_files(given, "cluster-cert", "cluster-key", &settings->cluster.own);
}

tc_status tc_server_settings_read(const tc_arguments *given, tc_server_settings *settings)
{
    unsigned role, log_format;
    uint64_t streams = DEFAULT_MAX_STREAMS;
    TC_TRY(tc_flags_choice(given, "role", &role));
    TC_TRY(tc_flags_choice(given, "log-format", &log_format));
    TC_TRY(tc_flags_count(given, "max-streams", 0, INT64_MAX, &streams));
    *settings = (tc_server_settings){(tc_server_role)role,
                                     tc_flags_text(given, "listen", TC_DEFAULT_ADDRESS),
                                     tc_flags_value(given, "metrics"),
                                     tc_flags_value(given, "admit"),
                                     {(int64_t)streams, DEFAULT_MAX_BYTES},
                                     .log_format = log_format == 2 ? TC_LOG_JSON : TC_LOG_LOGFMT};
    TC_TRY(tc_flags_size(given, "max-bytes", &settings->limits.bytes));
    if (settings->metrics != NULL) {
        TC_TRY(tc_address_parse(tc_bytes_text(settings->metrics), &(tc_address){0}));
    }
    TC_TRY(read_frontend(given, &settings->frontend));
    TC_TRY(read_storage(given, &settings->storage));
    if (settings->role == TC_ROLE_STORAGE && settings->frontend.access_log != NULL) {
        return TC_FAIL(
            TC_ERR_INVALID,
            "--access-log is for the servers that clients call; give it to the frontends");
    }
    return read_cluster(given, settings);
}
