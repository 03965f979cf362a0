/* placement: spreads the shards' copies and primaries evenly, moving as few copies as it can. */
#ifndef TC_SERVER_CLUSTER_PLACEMENT_H
#define TC_SERVER_CLUSTER_PLACEMENT_H

#include "server/cluster/roster.h"

/* Gives each shard `copies` active nodes, and keeps others only where there are too few. Raises the
 * plan if that changes anything. A roster without a plan must have enough active nodes. */
void tc_placement_balance(tc_roster *roster);

/* Makes the first plan, and each shard's first config. */
void tc_placement_found(tc_roster *roster, tc_shard_config configs[TC_SHARDS]);

#endif
