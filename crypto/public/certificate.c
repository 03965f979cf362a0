#include "crypto/public/certificate.h"

#include "base/text.h"
#include "crypto/public/token.h"

#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

/* With a passphrase at hand, OpenSSL never prompts for one. */
static char no_passphrase[] = "";

/* OpenSSL's queue of errors belongs to the thread, where TLS would later trip over it. */
static tc_status refuse(const char *cause)
{
    ERR_clear_error();
    return TC_FAIL(TC_ERR_INVALID, "%s", cause);
}

static BIO *reader_of(tc_bytes pem)
{
    return pem.len > 0 && pem.len <= TC_MAX_PEM_BYTES ? BIO_new_mem_buf(pem.data, (int)pem.len)
                                                      : NULL;
}

tc_status tc_certificate_read(tc_bytes pem, X509 **certificate)
{
    BIO *in = reader_of(pem);
    *certificate = in != NULL ? PEM_read_bio_X509(in, NULL, NULL, no_passphrase) : NULL;
    BIO_free(in);
    return *certificate != NULL ? TC_OK : refuse("there is no certificate in PEM format");
}

tc_status tc_certificate_read_key(tc_bytes pem, EVP_PKEY **key)
{
    BIO *in = reader_of(pem);
    *key = in != NULL ? PEM_read_bio_PrivateKey(in, NULL, NULL, no_passphrase) : NULL;
    BIO_free(in);
    return *key != NULL ? TC_OK : refuse("there is no unencrypted private key in PEM format");
}

tc_status tc_certificate_check_pair(const X509 *certificate, const EVP_PKEY *key)
{
    if (X509_check_private_key(certificate, key) != 1) {
        return refuse("the key does not belong to the certificate");
    }
    if (X509_cmp_current_time(X509_get0_notAfter(certificate)) <= 0) {
        return refuse("the certificate has expired");
    }
    return X509_cmp_current_time(X509_get0_notBefore(certificate)) < 0
               ? TC_OK
               : refuse("the certificate is not valid yet; check the clock");
}

tc_status tc_certificate_check_roots(tc_bytes pem)
{
    X509 *first;
    TC_TRY(tc_certificate_read(pem, &first));
    X509_free(first);
    return TC_OK;
}

static tc_status add_audience(const GENERAL_NAME *name, tc_audiences *audiences)
{
    int type;
    const ASN1_STRING *value = GENERAL_NAME_get0_value(name, &type);
    if (type != GEN_DNS && type != GEN_IPADD) {
        return TC_OK;
    }
    tc_bytes bytes = tc_bytes_at(ASN1_STRING_get0_data(value), (size_t)ASN1_STRING_length(value));
    char host[TC_HOST_BYTES] = "";
    if (type == GEN_IPADD && (bytes.len == 4 || bytes.len == 16)) {
        inet_ntop(bytes.len == 4 ? AF_INET : AF_INET6, bytes.data, host, sizeof host);
    } else if (type == GEN_DNS && bytes.len > 0 && bytes.len < sizeof host &&
               tc_text_is_printable(bytes)) {
        memcpy(host, bytes.data, bytes.len);
    }
    bool usable = host[0] != '\0' && strchr(host, '*') == NULL;
    return usable ? TC_PUSH(audiences, tc_token_audience(host)) : TC_OK;
}

tc_status tc_certificate_audiences(tc_bytes certificate_pem, tc_bytes key_pem,
                                   tc_audiences *audiences)
{
    X509 *certificate = NULL;
    EVP_PKEY *key = NULL;
    tc_status status = tc_certificate_read(certificate_pem, &certificate);
    TC_THEN(status, tc_certificate_read_key(key_pem, &key));
    TC_THEN(status, tc_certificate_check_pair(certificate, key));
    GENERAL_NAMES *names =
        status == TC_OK ? X509_get_ext_d2i(certificate, NID_subject_alt_name, NULL, NULL) : NULL;
    for (int i = 0; i < sk_GENERAL_NAME_num(names); i++) {
        TC_THEN(status, add_audience(sk_GENERAL_NAME_value(names, i), audiences));
    }
    if (status == TC_OK && audiences->count == 0) {
        status = refuse("the certificate needs a DNS name or an IP address, other than a "
                        "wildcard, among its subject alternative names");
    }
    GENERAL_NAMES_free(names);
    EVP_PKEY_free(key);
    X509_free(certificate);
    return status;
}

tc_status tc_certificate_expiry(tc_bytes pem, int64_t *expires_s)
{
    X509 *first;
    struct tm end;
    TC_TRY(tc_certificate_read(pem, &first));
    bool has_end = ASN1_TIME_to_tm(X509_get0_notAfter(first), &end) == 1;
    X509_free(first);
    *expires_s = has_end ? timegm(&end) : 0;
    return has_end ? TC_OK : refuse("the certificate has no valid end");
}
