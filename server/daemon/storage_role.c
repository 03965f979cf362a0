#include "server/daemon/storage_role.h"

#include "base/address.h"
#include "crypto/public/token.h"
#include "server/storage_node/rebuild.h"
#include "storage/directory.h"

#include <stdio.h>

enum {
    JOIN_TRIES = 8
}; /* in one tick, while other nodes change the node list too */

static tc_status parse_addresses(const char *address, const tc_storage_settings *settings,
                                 tc_address *listen, tc_address *advertise)
{
    TC_TRY(tc_address_parse(tc_bytes_text(address), listen));
    return tc_address_parse(
        tc_bytes_text(settings->advertise != NULL ? settings->advertise : address), advertise);
}

tc_status tc_storage_role_check(const char *address, const tc_storage_settings *settings,
                                const tc_credentials *credentials)
{
    tc_address listen, advertise;
    TC_TRY(parse_addresses(address, settings, &listen, &advertise));
    if (credentials->tls == NULL &&
        !(tc_address_is_loopback(&listen) && tc_address_is_loopback(&advertise))) {
        return TC_FAIL(TC_ERR_INVALID,
                       "refusing to listen on %s: beyond loopback a storage node needs mutual TLS "
                       "(--cluster-ca, --tls-cert and --tls-key; see timecrypt certs)",
                       address);
    }
    if (strcmp(advertise.host, "0.0.0.0") == 0 || strcmp(advertise.host, "::") == 0) {
        return TC_FAIL(TC_ERR_INVALID,
                       "say where the other nodes reach this one, with --advertise HOST:PORT");
    }
    bool is_named = credentials->tls == NULL;
    tc_hash audience = tc_token_audience(advertise.host);
    TC_EACH (name, &credentials->own.audiences) {
        is_named |= TC_SAME(*name, audience);
    }
    return is_named ? TC_OK
                    : TC_FAIL(TC_ERR_INVALID,
                              "this node's certificate does not name %s, where the others reach it",
                              advertise.host);
}

tc_status tc_storage_role_address(const char *address, const tc_storage_settings *settings,
                                  tc_buf *advertised)
{
    tc_address listen, advertise;
    TC_TRY(parse_addresses(address, settings, &listen, &advertise));
    advertise.port = advertise.port != 0 ? advertise.port : listen.port;
    tc_address_format(&advertise, advertised);
    return tc_buf_status(advertised);
}

tc_status tc_storage_role_start(const char *address, const tc_storage_settings *settings,
                                const tc_credentials *credentials, tc_cluster *cluster,
                                tc_node *node, tc_storage_role *role)
{
    tc_address listen, advertise;
    role->node = node;
    role->directory = settings->data;
    TC_TRY(parse_addresses(address, settings, &listen, &advertise));
    TC_TRY(tc_service_start(address, credentials->tls, node, &role->service, &listen.port));
    advertise.port = advertise.port != 0 ? advertise.port : listen.port;
    tc_address_format(&listen, &role->listening);
    tc_address_format(&advertise, &role->advertised);
    role->registration = (tc_registration){.cluster = cluster,
                                           .store = node->store,
                                           .address = tc_buf_text(&role->advertised),
                                           .zone = settings->zone,
                                           .copies = settings->copies,
                                           .repair_after_ms = settings->repair_after_ms};
    TC_TRY(tc_buf_status(&role->listening));
    return tc_buf_status(&role->advertised);
}

static tc_status take_part(tc_storage_role *role)
{
    const tc_registration *e = &role->registration;
    tc_host *host;
    TC_TRY(tc_host_start(e->node_identity.id, e->cluster, e->store, role->directory, &host));
    role->node->gate = tc_host_gate(host);
    role->host = host;
    tc_service_open(role->service, e->node_identity.id, host);
    char name[TC_NODE_NAME_BYTES];
    snprintf(name, sizeof name, TC_NODE_FORMAT, e->node_identity.id);
    TC_LOG(TC_LOG_INFO, "joined the cluster", TC_LOG_TEXT("node", name),
           TC_LOG_TEXT("advertise", e->address));

    return tc_cluster_follow(e->cluster, e->node_identity.cluster, tc_host_observe, host);
}

tc_status tc_storage_role_tick(tc_storage_role *role)
{
    if (role->host != NULL) {
        return tc_registration_renew(&role->registration);
    }
    tc_status status = TC_ERR_CONFLICT;
    for (int tries = 0; tries < JOIN_TRIES && status == TC_ERR_CONFLICT; tries++) {
        status = tc_registration_join(&role->registration);
    }
    if (status != TC_ERR_UNAVAILABLE && status != TC_ERR_CONFLICT && status != TC_ERR_NO_SPACE) {
        return status == TC_OK ? take_part(role) : status;
    }
    if (!role->has_complained) {
        role->has_complained = true;
        TC_LOG(TC_LOG_WARN, "cannot join the cluster yet", TC_LOG_TEXT("error", tc_last_error()));
    }
    return TC_OK;
}

bool tc_storage_role_should_rebuild(tc_storage_role *role, tc_witnesses *witnesses)
{
    tc_cluster *cluster = role->registration.cluster;
    tc_cluster_map *cluster_map;
    if (role->host == NULL || !role->registration.announced.is_damaged ||
        !tc_cluster_reaches_etcd(cluster) || tc_cluster_copy_map(cluster, &cluster_map) != TC_OK) {
        return false;
    }
    tc_node_id self = role->registration.node_identity.id;
    bool is_searching =
        role->search.worker.running ||
        tc_witness_search_start(&role->search, cluster, role->registration.address) == TC_OK;
    *witnesses = tc_witness_search_result(&role->search);
    bool is_due = is_searching && tc_cluster_map_is_alive(cluster_map, self) &&
                  tc_rebuild_is_due(cluster_map, self, witnesses);
    free(cluster_map);
    return is_due;
}

static bool others_have_all(tc_storage_role *role)
{
    tc_cluster_map *cluster_map;
    tc_node_id self = role->registration.node_identity.id;
    if (tc_cluster_copy_map(role->registration.cluster, &cluster_map) != TC_OK) {
        return false;
    }
    bool have =
        cluster_map->node_list.plan > 0 &&
        tc_rebuild_others_have(cluster_map, self, tc_cluster_map_targeted(cluster_map, self));
    free(cluster_map);
    return have;
}

void tc_storage_role_drop_set_aside(tc_storage_role *role)
{
    if (role->host == NULL || role->has_dropped_set_aside) {
        return;
    }
    role->has_dropped_set_aside =
        tc_host_check_ready(role->host) == TC_OK ||
        (tc_store_check_writable(role->node->store) == TC_ERR_NO_SPACE && others_have_all(role));
    if (role->has_dropped_set_aside && tc_directory_drop_set_aside(role->directory)) {
        TC_LOG(TC_LOG_INFO, "removed the damaged data that was set aside");
    }
}

void tc_storage_role_stop(tc_storage_role *role)
{
    tc_witness_search_stop(&role->search);
    if (role->host != NULL) {
        tc_host_leave(role->host);
        tc_cluster_unfollow(role->registration.cluster);
    }
    tc_registration_leave(&role->registration);
    tc_service_stop(role->service);
    tc_host_free(role->host);
    tc_buf_free(&role->listening);
    tc_buf_free(&role->advertised);
}
