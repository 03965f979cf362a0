#include "server/frontend/tls.h"

#include "base/file.h"

static tc_status read_pem(const char *flags, const char *kind, const char *path, tc_buf *pem)
{
    tc_status status = tc_file_read(path, TC_MAX_PEM_BYTES, pem);
    tc_buf_text(pem);
    return status == TC_OK ? tc_buf_status(pem)
                           : TC_FAIL(TC_ERR_INVALID, "%s-%s: %s", flags, kind, tc_last_error());
}

tc_status tc_tls_load(const char *flags, const char *certificate_path, const char *key_path,
                      tc_tls *tls)
{
    *tls = (tc_tls){.key.secret = true};
    TC_TRY(read_pem(flags, "cert", certificate_path, &tls->certificate));
    TC_TRY(read_pem(flags, "key", key_path, &tls->key));
    tc_status status = tc_certificate_audiences(tc_buf_view(&tls->certificate),
                                                tc_buf_view(&tls->key), &tls->audiences);
    return status == TC_OK ? TC_OK
                           : TC_FAIL(status, "%s-cert %s with %s-key %s: %s", flags,
                                     certificate_path, flags, key_path, tc_last_error());
}

void tc_tls_free(tc_tls *tls)
{
    tc_buf_free(&tls->certificate);
    tc_buf_free(&tls->key);
    TC_VEC_FREE(&tls->audiences);
}
