#include "client/sdk/home/trust.h"

#include "base/file.h"
#include "client/sdk/home/identity.h"
#include "crypto/public/certificate.h"

#include <sys/stat.h>

static const char *path_of(const tc_trust *trust)
{
    return trust->path.len > 0 ? (const char *)trust->path.data : NULL;
}

tc_status tc_trust_locate(const tc_identity *identity, tc_trust *trust)
{
    const char *chosen = getenv("TIMECRYPT_CA");
    const char *home = identity != NULL ? (const char *)identity->home.data : NULL;
    if (chosen != NULL && chosen[0] != '\0') {
        tc_buf_printf(&trust->path, "%s", chosen);
    } else if (tc_identity_find_home(home, &trust->path) == TC_OK) {
        /* A link that leads nowhere is a broken authority, not a wish for plaintext. */
        struct stat file;
        tc_buf_printf(&trust->path, "/ca.pem");
        if (lstat(tc_buf_text(&trust->path), &file) != 0) {
            trust->path.len = 0;
        }
    }
    tc_buf_text(&trust->path);
    return tc_buf_status(&trust->path);
}

tc_status tc_trust_choose(tc_trust *trust, const char *path)
{
    tc_trust chosen = {0};
    tc_buf_printf(&chosen.path, "%s", path);
    tc_status status = tc_file_read(path, TC_MAX_PEM_BYTES, &chosen.roots);
    TC_THEN(status, tc_certificate_check_roots(tc_buf_view(&chosen.roots)));
    tc_buf_text(&chosen.path);
    tc_buf_text(&chosen.roots);
    TC_THEN(status, tc_buf_status(&chosen.path));
    TC_THEN(status, tc_buf_status(&chosen.roots));
    if (status != TC_OK) {
        tc_trust_free(&chosen);
        return TC_FAIL_FOR(TC_CAUSE_AUTHORITY, TC_ERR_INVALID,
                           "cannot use %s as the certificate authority: %s", path, tc_last_error());
    }
    tc_trust_free(trust);
    *trust = chosen;
    return TC_OK;
}

tc_status tc_trust_roots(tc_trust *trust, const char **roots)
{
    if (path_of(trust) != NULL && trust->roots.len == 0) {
        TC_TRY(tc_trust_choose(trust, path_of(trust)));
    }
    *roots = (const char *)trust->roots.data;
    return TC_OK;
}

bool tc_trust_needs_tls(const tc_trust *trust, const tc_address *server)
{
    return path_of(trust) != NULL || !tc_address_is_loopback(server);
}

static bool error_says(const char *text)
{
    return strcasestr(tc_last_error(), text) != NULL;
}

/* gRPC tells these failures apart only in their text. */
bool tc_trust_explain(const tc_trust *trust, const char *server)
{
    tc_address address;
    if (tc_address_parse(tc_bytes_text(server), &address) != TC_OK) {
        return false;
    }
    if (!tc_trust_needs_tls(trust, &address)) {
        if (error_says("Socket closed") || error_says("Connection reset")) {
            tc_error_set("it closed the connection, as it would if it uses TLS");
            tc_error_set_cause(TC_CAUSE_AUTHORITY);
        }
        return false;
    }
    if (error_says("is not in peer certificate") || error_says("Hostname Verification")) {
        tc_error_set("its certificate is not for %s", address.host);
        tc_error_set_cause(TC_CAUSE_SERVER_NAME);
        return true;
    }
    if (error_says("Ssl handshake failed")) {
        tc_error_set(
            "the TLS handshake failed: it does not use TLS, or its certificate has expired "
            "or is not signed by %s",
            path_of(trust) != NULL ? path_of(trust) : "one of the system's authorities");
        tc_error_set_cause(TC_CAUSE_AUTHORITY);
        return true;
    }
    return false;
}

void tc_trust_free(tc_trust *trust)
{
    tc_buf_free(&trust->path);
    tc_buf_free(&trust->roots);
}
