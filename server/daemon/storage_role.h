/* storage_role: the life of a storage node in a cluster, from listening to leaving. */
#ifndef TC_SERVER_DAEMON_STORAGE_ROLE_H
#define TC_SERVER_DAEMON_STORAGE_ROLE_H

#include "server/daemon/credentials.h"
#include "server/storage_node/rebuild.h"
#include "server/storage_node/registration.h"
#include "server/storage_node/service.h"

/* Zero it first. It must not move. */
typedef struct {
    tc_node *node;
    const char *directory;
    tc_service *service;
    tc_buf listening, advertised;
    tc_registration registration;
    _Atomic(tc_host *) host;  /* NULL until it has joined */
    tc_witness_search search; /* once it is damaged */
    bool has_complained, has_dropped_set_aside;
} tc_storage_role;

/* TC_ERR_INVALID if others could not safely reach a node with these settings. */
TC_MUST_CHECK tc_status tc_storage_role_check(const char *address,
                                              const tc_storage_settings *settings,
                                              const tc_credentials *credentials);

/* Where the others would reach it, unless it is to pick a port. */
TC_MUST_CHECK tc_status tc_storage_role_address(const char *address,
                                                const tc_storage_settings *settings,
                                                tc_buf *advertised);

TC_MUST_CHECK tc_status tc_storage_role_start(const char *address,
                                              const tc_storage_settings *settings,
                                              const tc_credentials *credentials,
                                              tc_cluster *cluster, tc_node *node,
                                              tc_storage_role *role);

/* Joins, and then stays in, the cluster. Call it twice a second. Fails if the node must stop. */
TC_MUST_CHECK tc_status tc_storage_role_tick(tc_storage_role *role);

/* Whether it is damaged, and the others could now do without it. It then gives the witnesses. */
bool tc_storage_role_should_rebuild(tc_storage_role *role, tc_witnesses *witnesses);

/* Frees the room of a database that it has replaced, once it is in sync again; or once it needs the
 * room, if the others still have all. */
void tc_storage_role_drop_set_aside(tc_storage_role *role);

/* Also on a zeroed one. */
void tc_storage_role_stop(tc_storage_role *role);

#endif
