#include "server/daemon/credentials.h"

#include "base/file.h"

static tc_status load_roots(const char *path, tc_buf *roots)
{
    tc_status status = tc_file_read(path, TC_MAX_PEM_BYTES, roots);
    tc_buf_text(roots);
    TC_THEN(status, tc_buf_status(roots));
    TC_THEN(status, tc_certificate_check_roots(tc_buf_view(roots)));
    return status == TC_OK ? TC_OK : TC_FAIL(TC_ERR_INVALID, "--cluster-ca: %s", tc_last_error());
}

tc_status tc_credentials_load(const tc_cluster_settings *settings, tc_credentials *c)
{
    bool has_own = settings->own.certificate != NULL;
    if (settings->ca == NULL) {
        bool meant =
            has_own || (!settings->serves_clients && settings->otherwise.certificate != NULL);
        return meant ? TC_FAIL(TC_ERR_INVALID, "TLS inside a cluster needs --cluster-ca") : TC_OK;
    }
    if (!has_own && settings->otherwise.certificate == NULL) {
        return TC_FAIL(
            TC_ERR_INVALID,
            "--cluster-ca needs --cluster-cert and --cluster-key, or --tls-cert and --tls-key");
    }
    TC_TRY(load_roots(settings->ca, &c->roots));
    TC_TRY(has_own ? tc_tls_load("--cluster", settings->own.certificate, settings->own.key, &c->own)
                   : tc_tls_load("--tls", settings->otherwise.certificate, settings->otherwise.key,
                                 &c->own));
    c->pem =
        (tc_rpc_credentials){(const char *)c->roots.data, (const char *)c->own.certificate.data,
                             (const char *)c->own.key.data};
    c->tls = &c->pem;
    return TC_OK;
}

tc_status tc_credentials_open_cluster(const tc_cluster_settings *settings,
                                      tc_credentials *credentials, tc_cluster **cluster)
{
    if (settings->etcd == NULL) {
        return TC_FAIL(TC_ERR_INVALID, "name the cluster's etcd with --etcd HOST:PORT");
    }
    TC_TRY(tc_credentials_load(settings, credentials));
    return tc_cluster_open(&(tc_cluster_options){settings->etcd, settings->name, credentials->tls},
                           cluster);
}

void tc_credentials_free(tc_credentials *credentials)
{
    tc_tls_free(&credentials->own);
    tc_buf_free(&credentials->roots);
}
