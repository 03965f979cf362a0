/* frontend: serves the gRPC API from a backend. It authenticates callers and stores nothing. */
#ifndef TC_SERVER_FRONTEND_FRONTEND_H
#define TC_SERVER_FRONTEND_FRONTEND_H

#include "proto/rpc/rpc.h"
#include "server/admission.h"
#include "server/backend.h"
#include "server/frontend/access_log.h"
#include "server/frontend/tls.h"

typedef struct tc_frontend tc_frontend;

/* What these point to must outlive the frontend. */
typedef struct {
    const tc_tls *tls;       /* NULL for plaintext */
    tc_admission *admission; /* NULL to admit everyone */
    size_t max_request_bytes;
    tc_access_log *access_log; /* NULL for none */
    unsigned inference_threads;
} tc_frontend_guards;

/* TC_ERR_INVALID unless this is a HOST:PORT that is on loopback or has both protections. */
TC_MUST_CHECK tc_status tc_frontend_check_address(const char *address, bool has_tls,
                                                  bool has_admission);

/* Port 0 picks a free one. */
TC_MUST_CHECK tc_status tc_frontend_start_guarded(const char *address,
                                                  const tc_frontend_guards *guards,
                                                  tc_backend *backend, tc_frontend **frontend);

/* The same in plaintext and for everyone, so on loopback only. */
TC_MUST_CHECK tc_status tc_frontend_start(const char *address, tc_backend *backend,
                                          tc_frontend **frontend);

/* For a frontend with TLS, which then no longer needs the former. */
void tc_frontend_renew(tc_frontend *frontend, const tc_tls *tls);

/* With the port that was picked. */
const char *tc_frontend_address(const tc_frontend *frontend);

tc_rpc_server *tc_frontend_server(tc_frontend *frontend);

/* Lets running calls finish for a few seconds. Afterwards the backend is not in use. */
void tc_frontend_stop(tc_frontend *frontend);

#endif
