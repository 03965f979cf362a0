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
