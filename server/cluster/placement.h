/* placement: spreads each shard's copies over zones, and within that all copies and primaries
 * evenly, moving as few copies as it can. */
#ifndef TC_SERVER_CLUSTER_PLACEMENT_H
#define TC_SERVER_CLUSTER_PLACEMENT_H

#include "server/cluster/node_list.h"

/* Gives each shard `copies` active nodes, and keeps others only where there are too few. Raises the
 * plan if that changes anything. A node list without a plan must have enough active nodes. */
void tc_placement_balance(tc_node_list *node_list);

/* Makes the first plan, and each shard's first config. */
void tc_placement_bootstrap(tc_node_list *node_list, tc_shard_config configs[TC_SHARDS]);

#endif
