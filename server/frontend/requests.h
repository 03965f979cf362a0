/* requests: serves the calls that commit and read from a backend, once the caller is known. */
#ifndef TC_SERVER_FRONTEND_REQUESTS_H
#define TC_SERVER_FRONTEND_REQUESTS_H

#include "proto/rpc/rpc.h"
#include "server/admission.h"
#include "server/backend.h"
#include "server/frontend/access_log.h"
#include "server/frontend/auth.h"
#include "server/frontend/inference.h"

enum {
    TC_LIST_STREAMS = 4096
}; /* in one response */

typedef struct {
    tc_backend *backend;
    tc_admission *admission; /* checked again while a read stays open; NULL admits everyone */
    /* Both NULL for a call from a frontend, which has checked it. */
    tc_auth *auth;
    const tc_signed_token *signed_token;
    tc_inference_service *inference; /* NULL where Infer is not served */
    tc_call *call;
    tc_public_key caller;
    tc_arena arena;       /* free it afterwards */
    tc_accesses accesses; /* zeroed to log none */
} tc_request;

TC_MUST_CHECK tc_status tc_request_commit(tc_request *request);
TC_MUST_CHECK tc_status tc_request_read(tc_request *request);
TC_MUST_CHECK tc_status tc_request_list(tc_request *request);
TC_MUST_CHECK tc_status tc_request_infer(tc_request *request);

#endif
