#include "server/daemon/certificates.h"

#include <sys/stat.h>

#include "base/checksum.h"
#include "base/clock.h"
#include "base/metrics.h"

static void free_set(tc_certificate_set *set)
{
    if (set != NULL) {
        tc_tls_free(&set->for_clients);
        tc_credentials_free(&set->for_cluster);
        free(set);
    }
}

static tc_status load_set(const tc_server_settings *settings, tc_certificate_set **set)
{
    const tc_tls_files *files = &settings->frontend.tls;
    TC_TRY(TC_NEW(*set, 1));
    if (settings->role != TC_ROLE_STORAGE && files->certificate != NULL) {
        TC_TRY(tc_tls_load("--tls", files->certificate, files->key, &(*set)->for_clients));
    }
    return settings->role != TC_ROLE_ALONE
               ? tc_credentials_load(&settings->cluster, &(*set)->for_cluster)
               : TC_OK;
}

static uint64_t look_at_files(const tc_server_settings *settings)
{
    const char *paths[] = {settings->frontend.tls.certificate, settings->frontend.tls.key,
                           settings->cluster.own.certificate, settings->cluster.own.key,
                           settings->cluster.ca};
    int64_t seen[TC_COUNT(paths)][4] = {0};
    for (size_t i = 0; i < TC_COUNT(paths); i++) {
        struct stat file;
        if (paths[i] != NULL && stat(paths[i], &file) == 0) {
            memcpy(seen[i],
                   (int64_t[]){(int64_t)file.st_ino, file.st_size, file.st_ctim.tv_sec,
                               file.st_ctim.tv_nsec},
                   sizeof seen[i]);
        }
    }
    return tc_checksum(TC_BYTES_OF(seen));
}

static void note_expiries(tc_certificates *certificates)
{
    const tc_certificate_set *set = certificates->present;
    const tc_buf *pems[] = {&set->for_clients.certificate, &set->for_cluster.own.certificate,
                            &set->for_cluster.roots};
    for (size_t i = 0; i < TC_COUNT(pems); i++) {
        int64_t expires_s;
        certificates->expiries_s[i] =
            pems[i]->len > 0 && tc_certificate_expiry(tc_buf_view(pems[i]), &expires_s) == TC_OK
                ? expires_s
                : 0;
    }
}

tc_status tc_certificates_load(tc_certificates *certificates, const tc_server_settings *settings)
{
    certificates->settings = settings;
    certificates->files_seen = look_at_files(settings);
    TC_TRY(load_set(settings, &certificates->present));
    note_expiries(certificates);
    return TC_OK;
}

void tc_certificates_free(tc_certificates *certificates)
{
    free_set(certificates->present);
}

/* A failure is tried again, since a certificate may only have yet to become valid. */
void tc_certificates_refresh(tc_certificates *certificates, tc_certificate_user *use, void *context)
{
    uint64_t files = look_at_files(certificates->settings);
    if (files == certificates->files_seen) {
        return;
    }
    tc_certificate_set *set = NULL;
    tc_status status = load_set(certificates->settings, &set);
    if (TC_THEN(status, use(context, set)) != TC_OK) {
        if (!certificates->has_complained) {
            TC_LOG(TC_LOG_WARN, "keeping the previous certificates",
                   TC_LOG_TEXT("error", tc_last_error()));
        }
        certificates->has_complained = true;
        free_set(set);
        return;
    }
    free_set(certificates->present);
    certificates->present = set;
    certificates->files_seen = files;
    certificates->has_complained = false;
    note_expiries(certificates);
    TC_LOG(TC_LOG_INFO, "reloaded the certificates");
}

/* The authority's file can have several, of which the first may be on its way out. */
tc_status tc_certificates_check_valid(const tc_certificates *certificates)
{
    for (size_t i = 0; i < 2; i++) {
        if (certificates->expiries_s[i] != 0 &&
            certificates->expiries_s[i] <= tc_clock_now_ns() / TC_NS_PER_S) {
            return TC_FAIL(TC_ERR_UNAVAILABLE, "its certificate has expired");
        }
    }
    return TC_OK;
}

void tc_certificates_collect(const tc_certificates *certificates, tc_buf *metrics)
{
    static const char name[] = "timecrypt_certificate_expiry_timestamp_seconds";
    static const char *const labels[] = {"use=\"clients\"", "use=\"cluster\"",
                                         "use=\"cluster_ca\""};
    for (size_t i = 0, shown = 0; i < TC_COUNT(labels); i++) {
        if (certificates->expiries_s[i] == 0) {
            continue;
        }
        if (shown++ == 0) {
            tc_metrics_describe(metrics, name, "gauge", "When a certificate in use expires.");
        }
        tc_metrics_sample(metrics, name, labels[i], (double)certificates->expiries_s[i]);
    }
}
