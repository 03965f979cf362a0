#include "storage/damage.h"

#include <stdio.h>

void tc_damage_note(tc_damage *damage, tc_shard_set shards, const char *text)
{
    damage->shards |= shards;
    if (!atomic_exchange(&damage->is_found, true)) {
        snprintf(damage->text, sizeof damage->text, "%s", text);
        damage->has_text = true;
    }
}

void tc_damage_distrust(tc_damage *damage, tc_shard_set shards)
{
    if (shards != 0) {
        damage->distrusted |= shards;
        tc_damage_note(damage, shards, "a shard's copy differs from the others");
    }
}
