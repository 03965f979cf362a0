/* trust: which certificate authorities a client believes, and when it insists on TLS. */
#ifndef TC_CLIENT_SDK_HOME_TRUST_H
#define TC_CLIENT_SDK_HOME_TRUST_H

#include "base/address.h"
#include "timecrypt.h"

typedef struct {
    tc_buf path;  /* empty if no authority is configured */
    tc_buf roots; /* empty until needed */
} tc_trust;

/* Finds the default file, in the default home if `identity` is NULL. It is read when it is needed,
 * so that a bad default can still be overridden. */
TC_MUST_CHECK tc_status tc_trust_locate(const tc_identity *identity, tc_trust *trust);

/* Reads a file at once. A failure changes nothing. */
TC_MUST_CHECK tc_status tc_trust_choose(tc_trust *trust, const char *path);

/* Gives PEM, or NULL if no authority is configured. */
TC_MUST_CHECK tc_status tc_trust_roots(tc_trust *trust, const char **roots);

bool tc_trust_needs_tls(const tc_trust *trust, const tc_address *server);

/* Rewords the thread's error if it may come from TLS. True if a certificate was refused. */
bool tc_trust_explain(const tc_trust *trust, const char *server);

void tc_trust_free(tc_trust *trust);

#endif
