/* certificates: a directory that holds a certificate authority and what it has issued. */
#include "base/file.h"
#include "crypto/secret/authority.h"
#include "timecrypt.h"

#include <limits.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

#define AUTHORITY "ca"

/* A certificate and its key, with their files. */
typedef struct {
    char certificate_path[PATH_MAX], key_path[PATH_MAX];
    tc_buf certificate, key;
} pair;

static tc_status name_files(const char *directory, const char *hosts, pair *files)
{
    int len = (int)strcspn(hosts, ",");
    if (snprintf(files->certificate_path, PATH_MAX, "%s/%.*s.pem", directory, len, hosts) >=
            PATH_MAX ||
        snprintf(files->key_path, PATH_MAX, "%s/%.*s.key", directory, len, hosts) >= PATH_MAX) {
        return TC_FAIL(TC_ERR_LIMIT, "a path is longer than %d bytes", PATH_MAX);
    }
    return TC_OK;
}

static void free_pair(pair *files)
{
    tc_buf_free(&files->certificate);
    tc_buf_free(&files->key);
}

static tc_status read_or_make_key(pair *files)
{
    tc_status status = tc_file_read(files->key_path, TC_MAX_PEM_BYTES, &files->key);
    if (status != TC_ERR_NOT_FOUND) {
        return status;
    }
    TC_TRY(tc_authority_new_key(&files->key));
    return tc_file_write(files->key_path, tc_buf_view(&files->key), false);
}

static tc_status publish(const pair *files, bool replace)
{
    TC_TRY(tc_file_write(files->certificate_path, tc_buf_view(&files->certificate), replace));
    return chmod(files->certificate_path, 0644) == 0
               ? TC_OK
               : tc_file_error("set the mode of", files->certificate_path);
}

static tc_status open_authority(pair *ca)
{
    tc_status status = tc_file_read(ca->certificate_path, TC_MAX_PEM_BYTES, &ca->certificate);
    if (status == TC_ERR_NOT_FOUND) {
        TC_TRY(read_or_make_key(ca));
        TC_TRY(tc_authority_found(tc_buf_view(&ca->key), &ca->certificate));
        return publish(ca, false);
    }
    TC_TRY(status);
    status = tc_file_read(ca->key_path, TC_MAX_PEM_BYTES, &ca->key);
    return status != TC_ERR_NOT_FOUND
               ? status
               : TC_FAIL(TC_ERR_INVALID,
                         "%s lacks its key %s; put that back, or use a new directory",
                         ca->certificate_path, ca->key_path);
}

static tc_status issue(const char *directory, const pair *ca, const char *hosts)
{
    pair server = {.key.secret = true};
    tc_status status = name_files(directory, hosts, &server);
    TC_THEN(status, read_or_make_key(&server));
    TC_THEN(status, tc_authority_issue(tc_buf_view(&ca->certificate), tc_buf_view(&ca->key), hosts,
                                       tc_buf_view(&server.key), &server.certificate));
    TC_THEN(status, publish(&server, true));
    free_pair(&server);
    return status == TC_OK
               ? TC_OK
               : TC_FAIL(status, "cannot certify %s: %s", server.key_path, tc_last_error());
}

tc_status tc_certificates_make(const char *directory, const char *const *servers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        TC_TRY(tc_authority_check_hosts(servers[i]));
        size_t len = strcspn(servers[i], ",");
        if (len == strlen(AUTHORITY) && strncasecmp(servers[i], AUTHORITY, len) == 0) {
            return TC_FAIL(TC_ERR_INVALID, "the files named " AUTHORITY " are the authority's; "
                                           "put another of that server's names first");
        }
    }
    pair ca = {.key.secret = true};
    tc_status status = name_files(directory, AUTHORITY, &ca);
    TC_THEN(status, tc_file_make_directory(directory));
    TC_THEN(status, open_authority(&ca));
    for (size_t i = 0; i < count; i++) {
        TC_THEN(status, issue(directory, &ca, servers[i]));
    }
    free_pair(&ca);
    return status;
}
