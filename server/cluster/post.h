/* post: carries a node's letters to the others, without ever making the sender wait.
 *
 * Each link keeps only the newest probe, reply and order of each shard, which bounds its memory.
 * Signs of life, batches and chunks travel apart, so that none waits for a larger kind. */
#ifndef TC_SERVER_CLUSTER_POST_H
#define TC_SERVER_CLUSTER_POST_H

#include "server/cluster/cluster.h"
#include "server/replication/letter.h"
#include "storage/store.h"

typedef struct tc_post tc_post;

TC_MUST_CHECK tc_status tc_post_new(tc_cluster *cluster, tc_store *store, tc_post **post);
void tc_post_free(tc_post *post);

void tc_post_send(tc_post *post, unsigned shard, const tc_letter *letter);

/* Whether the last attempt to reach a node failed. */
bool tc_post_has_failed(tc_post *post, tc_node_id node);

#endif
