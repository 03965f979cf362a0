#include "crypto/secret/authority.h"

#include "base/text_cursor.h"
#include "crypto/public/token.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

enum {
    AUTHORITY_DAYS = 3653,
    HOST_DAYS = 731,
    BACKDATED_S = 3600, /* for clocks that lag */
    SERIAL_BITS = 127,
    MAX_LABEL_BYTES = 63,
    MAX_NAME_BYTES = 253
};

typedef struct {
    int nid;
    const char *value;
} extension;

static tc_status check(bool succeeded)
{
    if (succeeded) {
        return TC_OK;
    }
    const char *reason = ERR_reason_error_string(ERR_peek_last_error());
    ERR_clear_error();
    return TC_FAIL(TC_ERR_IO, "OpenSSL failed: %s", reason != NULL ? reason : "no reason given");
}

/* Frees the BIO, which wipes it. */
static tc_status take_text(BIO *out, bool written, tc_buf *pem)
{
    char *text = NULL;
    long len = written ? BIO_get_mem_data(out, &text) : 0;
    tc_buf_put(pem, tc_bytes_at(text, (size_t)len));
    BIO_free(out);
    TC_TRY(check(written));
    return tc_buf_status(pem);
}

tc_status tc_authority_new_key(tc_buf *pem)
{
    EVP_PKEY *key = EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
    BIO *out = BIO_new(BIO_s_secmem());
    bool written = key != NULL && out != NULL &&
                   PEM_write_bio_PrivateKey(out, key, NULL, NULL, 0, NULL, NULL) == 1;
    EVP_PKEY_free(key);
    return take_text(out, written, pem);
}

/* Hosts go in the alternative names, so the subject only has to differ from key to key. */
static bool set_subject(X509 *made, const char *role)
{
    uint8_t digest[EVP_MAX_MD_SIZE] = {0};
    char name[64];
    bool hashed = X509_pubkey_digest(made, EVP_sha256(), digest, NULL) == 1;
    snprintf(name, sizeof name, "TimeCrypt %s %016" PRIx64, role, tc_load_u64(digest));
    return hashed && X509_NAME_add_entry_by_NID(X509_get_subject_name(made), NID_commonName,
                                                MBSTRING_ASC, (const uint8_t *)name, -1, -1, 0);
}

static bool set_validity(X509 *made, int days)
{
    BIGNUM *serial = BN_new();
    bool set = serial != NULL &&
               BN_rand(serial, SERIAL_BITS, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
               BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(made)) != NULL &&
               X509_time_adj_ex(X509_getm_notBefore(made), 0, -BACKDATED_S, NULL) != NULL &&
               X509_time_adj_ex(X509_getm_notAfter(made), days, 0, NULL) != NULL;
    BN_free(serial);
    return set;
}

static bool extend(X509 *made, X509 *issuer, const extension *extensions)
{
    X509V3_CTX context = {0};
    X509V3_set_ctx(&context, issuer, made, NULL, NULL, 0);
    bool added = true;
    for (; added && extensions->value != NULL; extensions++) {
        X509_EXTENSION *one =
            X509V3_EXT_conf_nid(NULL, &context, extensions->nid, extensions->value);
        added = one != NULL && X509_add_ext(made, one, -1) == 1;
        X509_EXTENSION_free(one);
    }
    return added;
}

/* Without an authority, the certificate is one's own. */
static tc_status certify(X509 *authority, EVP_PKEY *signer, EVP_PKEY *key,
                         const extension *extensions, tc_buf *pem)
{
    X509 *made = X509_new(), *issuer = authority != NULL ? authority : made;
    BIO *out = BIO_new(BIO_s_mem());
    bool written = made != NULL && out != NULL && X509_set_version(made, X509_VERSION_3) &&
                   X509_set_pubkey(made, key) &&
                   set_subject(made, authority != NULL ? "host" : "authority") &&
                   X509_set_issuer_name(made, X509_get_subject_name(issuer)) &&
                   set_validity(made, authority != NULL ? HOST_DAYS : AUTHORITY_DAYS) &&
                   extend(made, issuer, extensions) && X509_sign(made, signer, EVP_sha256()) > 0 &&
                   PEM_write_bio_X509(out, made);
    X509_free(made);
    return take_text(out, written, pem);
}

tc_status tc_authority_found(tc_bytes authority_key, tc_buf *pem)
{
    static const extension extensions[] = {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                                           {NID_key_usage, "critical,keyCertSign,cRLSign"},
                                           {NID_subject_key_identifier, "hash"},
                                           {0}};
    EVP_PKEY *key;
    TC_TRY(tc_certificate_read_key(authority_key, &key));
    tc_status status = certify(NULL, key, key, extensions, pem);
    EVP_PKEY_free(key);
    return status;
}

static bool is_dns_name(const char *host)
{
    tc_cursor in = tc_cursor_over(tc_bytes_text(host));
    bool numeric;
    do {
        size_t len = 0;
        numeric = true;
        for (int c;
             c = tc_text_peek(&in), tc_is_letter(c) || tc_is_digit(c) || c == '-' || c == '_';
             len++) {
            numeric = numeric && tc_is_digit(c);
            tc_cursor_u8(&in);
        }
        tc_cursor_require(&in, len > 0 && len <= MAX_LABEL_BYTES);
    } while (tc_text_accept(&in, '.'));
    /* One that ends in a number is a mistyped address. */
    return tc_cursor_done(&in) && !numeric && strlen(host) <= MAX_NAME_BYTES;
}

/* Spells the hosts as OpenSSL's configuration does. */
static tc_status list_names(const char *hosts, tc_buf *names)
{
    for (const char *at = hosts;; at++) {
        char host[TC_HOST_BYTES];
        struct in6_addr address;
        size_t len = strcspn(at, ",");
        snprintf(host, sizeof host, "%.*s", (int)len, at);
        bool is_address =
            inet_pton(AF_INET, host, &address) == 1 || inet_pton(AF_INET6, host, &address) == 1;
        if (!is_address && !is_dns_name(host)) {
            return TC_FAIL(TC_ERR_INVALID,
                           "'%s' is not a DNS name or an IP address; give it "
                           "without a port, brackets or a wildcard",
                           host);
        }
        tc_buf_printf(names, "%s%s:%s", at > hosts ? "," : "", is_address ? "IP" : "DNS", host);
        at += len;
        if (*at == '\0') {
            return tc_buf_status(names);
        }
    }
}

tc_status tc_authority_check_hosts(const char *hosts)
{
    tc_buf names = {0};
    tc_status status = list_names(hosts, &names);
    tc_buf_free(&names);
    return status;
}

tc_status tc_authority_issue(tc_bytes authority, tc_bytes authority_key, const char *hosts,
                             tc_bytes key, tc_buf *pem)
{
    X509 *issuer = NULL;
    EVP_PKEY *signer = NULL, *subject = NULL;
    tc_buf names = {0};
    tc_status status = tc_certificate_read(authority, &issuer);
    TC_THEN(status, tc_certificate_read_key(authority_key, &signer));
    TC_THEN(status, tc_certificate_check_pair(issuer, signer));
    if (status == TC_OK && X509_check_ca(issuer) == 0) {
        status = TC_FAIL(TC_ERR_INVALID, "the certificate may not sign others");
    }
    if (status != TC_OK) {
        tc_error_set("the authority is unusable: %s", tc_last_error());
    }
    TC_THEN(status, tc_certificate_read_key(key, &subject));
    TC_THEN(status, list_names(hosts, &names));
    const extension extensions[] = {{NID_basic_constraints, "critical,CA:FALSE"},
                                    {NID_key_usage, "critical,digitalSignature"},
                                    {NID_ext_key_usage, "serverAuth,clientAuth"},
                                    {NID_subject_key_identifier, "hash"},
                                    {NID_authority_key_identifier, "keyid,issuer"},
                                    {NID_subject_alt_name, tc_buf_text(&names)},
                                    {0}};
    TC_THEN(status, certify(issuer, signer, subject, extensions, pem));
    tc_buf_free(&names);
    EVP_PKEY_free(subject);
    EVP_PKEY_free(signer);
    X509_free(issuer);
    return status;
}
