#include "client/gateway/core/tls.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/map.h"
#include "base/metrics.h"
#include "base/worker.h"
#include "client/gateway/core/log.h"

#include <gnutls/gnutls.h>
#include <gnutls/x509.h>
#include <sys/stat.h>

enum {
    MAX_PEM_BYTES = 1 << 20,
    RELOAD_MS = 1000
};

struct tc_gateway_key_pair {
    atomic_size_t references;
    gnutls_certificate_credentials_t credentials;
    int64_t begins_s, expires_s;
};

/* Of the two files, under this process's secret key. It tells only whether they have changed. */
typedef struct {
    uint64_t certificate, key;
} fingerprint;

struct tc_gateway_tls {
    const char *certificate_path, *key_path;
    tc_worker worker;
    fingerprint loaded, refused;
    atomic_bool is_refusing;

    pthread_mutex_t lock;
    tc_gateway_key_pair *pair;
};

void tc_gateway_key_pair_release(tc_gateway_key_pair *pair)
{
    if (pair != NULL && --pair->references == 0) {
        if (pair->credentials != NULL) {
            gnutls_certificate_free_credentials(pair->credentials);
        }
        free(pair);
    }
}

/* These two return GnuTLS's codes. */
static int read_dates(tc_gateway_key_pair *pair)
{
    gnutls_datum_t first;
    gnutls_x509_crt_t certificate;
    int code = gnutls_certificate_get_crt_raw(pair->credentials, 0, 0, &first);
    if (code < 0 || (code = gnutls_x509_crt_init(&certificate)) < 0) {
        return code;
    }
    code = gnutls_x509_crt_import(certificate, &first, GNUTLS_X509_FMT_DER);
    if (code >= 0) {
        pair->begins_s = gnutls_x509_crt_get_activation_time(certificate);
        pair->expires_s = gnutls_x509_crt_get_expiration_time(certificate);
    }
    gnutls_x509_crt_deinit(certificate);
    return code;
}

static int import(tc_buf *certificate, tc_buf *key, tc_gateway_key_pair *pair)
{
    gnutls_datum_t chain = {(uint8_t *)tc_buf_text(certificate), (unsigned)certificate->len};
    gnutls_datum_t secret = {(uint8_t *)tc_buf_text(key), (unsigned)key->len};
    int code = gnutls_certificate_allocate_credentials(&pair->credentials);
    if (code >= 0) {
        /* It also checks that the two belong together. */
        code = gnutls_certificate_set_x509_key_mem(pair->credentials, &chain, &secret,
                                                   GNUTLS_X509_FMT_PEM);
    }
    return code >= 0 ? read_dates(pair) : code;
}

static bool is_same(fingerprint a, fingerprint b)
{
    return a.certificate == b.certificate && a.key == b.key;
}

/* Leaves `*pair` NULL if the files hold the one in use. Release it whatever this returns. */
static tc_status read_pair(const tc_gateway_tls *tls, fingerprint *found,
                           tc_gateway_key_pair **pair)
{
    tc_buf certificate = {0}, key = {.secret = true};
    *pair = NULL;
    tc_status status = tc_file_read(tls->certificate_path, MAX_PEM_BYTES, &certificate);
    TC_THEN(status, tc_file_read(tls->key_path, MAX_PEM_BYTES, &key));
    *found = (fingerprint){tc_map_hash(tc_buf_view(&certificate)), tc_map_hash(tc_buf_view(&key))};
    if (status == TC_OK && !is_same(*found, tls->loaded) && (status = TC_NEW(*pair, 1)) == TC_OK) {
        (*pair)->references = 1;
        int code = import(&certificate, &key, *pair);
        if (code < 0) {
            status =
                TC_FAIL(TC_ERR_INVALID,
                        "--tls-cert and --tls-key are not a certificate and its key in PEM: %s",
                        gnutls_strerror(code));
        }
    }
    tc_buf_free(&certificate);
    tc_buf_free(&key);
    return status == TC_OK ? TC_OK : TC_ERR_INVALID;
}

static tc_status check_dates(const tc_gateway_tls *tls, const tc_gateway_key_pair *pair)
{
    int64_t now_s = tc_clock_now_ns() / TC_NS_PER_S;
    if (now_s >= pair->expires_s) {
        return TC_FAIL(TC_ERR_INVALID, "%s has expired", tls->certificate_path);
    }
    return now_s >= pair->begins_s
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "%s is not valid yet", tls->certificate_path);
}

/* A refused pair is tried again, since its time may come, but is logged once. */
static int64_t reload(void *context)
{
    tc_gateway_tls *tls = context;
    tc_gateway_key_pair *pair;
    fingerprint found;
    tc_status status = read_pair(tls, &found, &pair);
    if (pair != NULL && TC_THEN(status, check_dates(tls, pair)) == TC_OK) {
        pthread_mutex_lock(&tls->lock);
        tc_gateway_key_pair *former = tls->pair;
        tls->pair = pair;
        pthread_mutex_unlock(&tls->lock);
        pair = former;
        tls->loaded = found;
        TC_GATEWAY_LOG("the certificate was reloaded from %s", tls->certificate_path);
    }
    bool was_refusing = atomic_exchange(&tls->is_refusing, status != TC_OK);
    if (status != TC_OK && !(was_refusing && is_same(found, tls->refused))) {
        TC_GATEWAY_LOG("the old certificate stays in use: %s", tc_last_error());
        tls->refused = found;
    }
    tc_gateway_key_pair_release(pair);
    return RELOAD_MS;
}

static bool is_regular(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode);
}

tc_status tc_gateway_tls_open(const char *certificate_path, const char *key_path,
                              tc_gateway_tls **tls)
{
    TC_TRY(TC_NEW(*tls, 1));
    **tls = (tc_gateway_tls){certificate_path, key_path, .lock = PTHREAD_MUTEX_INITIALIZER};
    fingerprint found;
    TC_TRY(read_pair(*tls, &found, &(*tls)->pair));
    TC_ASSERT((*tls)->pair != NULL);
    (*tls)->loaded = found;
    /* With no other to serve, it is for the clients to refuse this one. */
    if (check_dates(*tls, (*tls)->pair) != TC_OK) {
        tc_gateway_log_last_error();
    }
    /* A pipe can be read only once. */
    return is_regular(certificate_path) && is_regular(key_path)
               ? tc_worker_start(&(*tls)->worker, reload, *tls)
               : TC_OK;
}

void tc_gateway_tls_close(tc_gateway_tls *tls)
{
    if (tls != NULL) {
        tc_worker_stop(&tls->worker);
        tc_gateway_key_pair_release(tls->pair);
        free(tls);
    }
}

tc_gateway_key_pair *tc_gateway_tls_attach(tc_gateway_tls *tls, void *session)
{
    pthread_mutex_lock(&tls->lock);
    tc_gateway_key_pair *pair = tls->pair;
    pair->references++;
    pthread_mutex_unlock(&tls->lock);
    /* If this fails the session has no certificate, and its handshake fails. */
    gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, pair->credentials);
    return pair;
}

void tc_gateway_tls_collect(tc_gateway_tls *tls, tc_buf *out)
{
    pthread_mutex_lock(&tls->lock);
    int64_t expires_s = tls->pair->expires_s;
    pthread_mutex_unlock(&tls->lock);
    tc_metrics_single(out, "timecrypt_gateway_certificate_expiry_timestamp_seconds", "gauge",
                      "When the certificate in use expires, in Unix time.", (double)expires_s);
    tc_metrics_single(out, "timecrypt_gateway_certificate_refused", "gauge",
                      "1 while the files hold a pair that cannot replace the one in use.",
                      tls->is_refusing);
}
