/* frontend: serves the gRPC API from a backend. It authenticates callers and stores nothing. */
#ifndef TC_SERVER_FRONTEND_FRONTEND_H
#define TC_SERVER_FRONTEND_FRONTEND_H

#include "server/backend.h"

typedef struct tc_frontend tc_frontend;

/* TC_ERR_INVALID unless this is a HOST:PORT on loopback. */
TC_MUST_CHECK tc_status tc_frontend_check_address(const char *address);

/* Port 0 picks a free one. */
TC_MUST_CHECK tc_status tc_frontend_start(const char *address, tc_backend *backend,
                                          tc_frontend **frontend);

/* With the port that was picked. */
const char *tc_frontend_address(const tc_frontend *frontend);

/* Lets running calls finish for a few seconds. Afterwards the backend is not in use. */
void tc_frontend_stop(tc_frontend *frontend);

#endif
