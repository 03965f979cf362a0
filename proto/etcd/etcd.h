/* etcd: a client for the little that a cluster needs of etcd 3.4 or later.
 *
 * Any number of threads may share one. A request has about 2 s. If an endpoint is unreachable,
 * silent or without a leader, the request fails with TC_ERR_UNAVAILABLE and the next one goes to
 * the next endpoint. Nothing is retried. */
#ifndef TC_PROTO_ETCD_ETCD_H
#define TC_PROTO_ETCD_ETCD_H

#include "base/arena.h"
#include "proto/rpc/rpc.h"

#define TC_ETCD_MAX_PUTS 127

typedef struct tc_etcd tc_etcd;

typedef struct {
    tc_bytes key, value;
} tc_etcd_pair;

/* `endpoints` is HOST:PORT,... Copies its arguments, and does not connect. `tls` may be NULL only
 * if every endpoint is on loopback. */
TC_MUST_CHECK tc_status tc_etcd_open(const char *endpoints, const tc_rpc_credentials *tls,
                                     tc_etcd **etcd);

/* For later requests of a client that has TLS. */
TC_MUST_CHECK tc_status tc_etcd_set_credentials(tc_etcd *etcd, const tc_rpc_credentials *tls);

/* Makes running and later calls of tc_etcd_wait return TC_OK at once. The others still work. */
void tc_etcd_interrupt(tc_etcd *etcd);

/* No call may be running. */
void tc_etcd_close(tc_etcd *etcd);

/* Empties the arena and reads everything under the prefix into it, linearizably, in key order. */
TC_MUST_CHECK tc_status tc_etcd_read(tc_etcd *etcd, tc_bytes prefix, tc_arena *arena,
                                     tc_etcd_pair **pairs, size_t *count, int64_t *revision);

/* Makes all its puts, at most TC_ETCD_MAX_PUTS with distinct keys, if `key` holds `expected`. */
typedef struct {
    tc_bytes key, expected; /* empty: the key must be absent */
    const tc_etcd_pair *puts;
    size_t put_count;
} tc_etcd_change;

/* Tries independent changes in order, in as few requests as etcd's default limits allow, and sets
 * `won` for each. After a failure, those not marked as won may have been applied, or may yet be. */
TC_MUST_CHECK tc_status tc_etcd_swap(tc_etcd *etcd, const tc_etcd_change *changes, size_t count,
                                     bool *won);

/* Grants a lease and puts the pair under it. etcd lengthens one that is shorter than about 2 s. */
TC_MUST_CHECK tc_status tc_etcd_lease(tc_etcd *etcd, tc_etcd_pair pair, int64_t ttl_s,
                                      int64_t *lease);

/* Both give TC_ERR_NOT_FOUND once the lease has expired or been revoked. */
TC_MUST_CHECK tc_status tc_etcd_renew(tc_etcd *etcd, int64_t lease);
TC_MUST_CHECK tc_status tc_etcd_revoke(tc_etcd *etcd, int64_t lease);

/* Returns TC_OK once anything under the prefix has changed after `revision`, if that revision has
 * been compacted, or at the timeout; the caller then reads again. An endpoint that falls silent
 * during the wait looks like one with no news. */
TC_MUST_CHECK tc_status tc_etcd_wait(tc_etcd *etcd, tc_bytes prefix, int64_t revision,
                                     int64_t timeout_ms);

#endif
