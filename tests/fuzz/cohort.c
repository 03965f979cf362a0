/* cohort: rosters, acceptances and contributions, each signed by someone who may sign it; and what
 * a member's home keeps. */
#include <stdio.h>

#include "base/file.h"
#include "base/hex.h"
#include "client/core/cohort/contribution.h"
#include "client/core/values/statistic.h"
#include "client/sdk/cohort/membership.h"
#include "crypto/public/signature.h"
#include "crypto/secret/box.h"
#include "tests/fuzz/machine.h"
#include "tests/fuzz/world.h"

static tc_roster honest;

static void seed_unsigned(tc_buf *message)
{
    message->len -= TC_SIGNATURE_BYTES;
    seed_buf(message);
}

static tc_buf signed_by(role who, const char *label, tc_bytes contents)
{
    tc_buf message = {0};
    tc_buf_put(&message, contents);
    MUST(tc_keys_sign(keys_of(who), label, &message));
    return message;
}

static size_t member(void)
{
    return tc_roster_find(&honest, &keys_of(WRITER)->public_key);
}

static void sow_rosters(void)
{
    tc_roster roster = {.grid.period = {TC_UNIT_DAYS, 1}, .stats = 1 << TC_STAT_STDDEV};
    size_t number;
    tc_buf out = {0};
    MUST(tc_text_copy(tc_bytes_text("study"), &roster.name));
    MUST(tc_zone_load("Asia/Tokyo", &roster.zone));
    roster.times = (tc_range){START - 9 * HOUR, NOW - 9 * HOUR};
    MUST(tc_map_add(&roster.columns, tc_bytes_text("value"), &number));
    for (role who = WRITER; who < RELAY; who++) {
        MUST(TC_PUSH(&roster.members, keys_of(who)->public_key));
    }
    MUST(tc_roster_sign(&roster, keys_of(OWNER), &out));
    MUST(tc_roster_read(tc_buf_view(&out), &honest));
    seed_unsigned(&out);
    tc_roster_free(&roster);
}

static bool run_roster(tc_bytes input)
{
    tc_buf message = signed_by(OWNER, TC_LABEL_ROSTER, input);
    tc_roster roster;
    bool accepted = tc_roster_read(tc_buf_view(&message), &roster) == TC_OK;
    if (accepted) {
        tc_range buckets = tc_roster_buckets(&roster, (tc_range){TC_TIME_MIN, TC_TIME_MAX});
        REQUIRE(buckets.from >= 0 && buckets.to <= roster.bucket_count);
        accepted = tc_roster_check_keys(&roster) == TC_OK;
    }
    tc_roster_free(&roster);
    tc_buf_free(&message);
    return accepted;
}

static void sow_acceptances(void)
{
    tc_buf out = {0};
    MUST(tc_acceptance_sign(&honest, keys_of(WRITER), &(tc_mask_key){{9}}, &out));
    seed_unsigned(&out);
}

static bool run_acceptance(tc_bytes input)
{
    tc_buf message = signed_by(WRITER, TC_LABEL_ACCEPTANCE, input), again = {0};
    tc_mask_key key;
    bool accepted = tc_acceptance_read(&honest, member(), tc_buf_view(&message), &key) == TC_OK;
    if (accepted) {
        MUST(tc_acceptance_sign(&honest, keys_of(WRITER), &key, &again));
        require_same(&again, tc_buf_view(&message));
    }
    tc_buf_free(&message);
    return accepted;
}

static void sow_contributions(void)
{
    tc_field elements[16] = {2};
    size_t count = 2 * tc_contribution_width(&honest);
    tc_contribution contribution = {.buckets = {1, 3}, .elements = {elements, count, count}};
    tc_buf box = {0}, plain = {0};
    MUST(tc_contribution_seal(&contribution, &honest, keys_of(WRITER), &box));
    MUST(tc_box_open(keys_of(OWNER), tc_buf_view(&box), &plain));
    seed_unsigned(&plain);
    tc_buf_free(&box);
}

static bool run_contribution(tc_bytes input)
{
    tc_buf message = signed_by(WRITER, TC_LABEL_CONTRIBUTION, input), box = {0};
    tc_contribution contribution = {0};
    MUST(tc_box_seal(&honest.analyst, tc_buf_view(&message), &box));
    bool accepted = tc_contribution_open(&honest, keys_of(OWNER), member(), tc_buf_view(&box),
                                         &contribution) == TC_OK;
    tc_aggregate total;
    if (accepted && tc_contribution_total(contribution.elements.items, honest.parts, &total)) {
        REQUIRE(!(tc_statistic_value(&total, TC_STAT_VARIANCE).as.d < 0));
    }
    TC_VEC_FREE(&contribution.elements);
    tc_buf_free(&message);
    tc_buf_free(&box);
    return accepted;
}

/* In the writer's home. From after the slash it is also the purpose of the seal. */
static const char *state_name(void)
{
    static char name[128];
    char id[2 * sizeof honest.id + 1];
    tc_hex_format(TC_BYTES_OF(honest.id), id);
    snprintf(name, sizeof name, "home%d/cohorts/%s/state", WRITER, id);
    return name;
}

static void sow_memberships(void)
{
    tc_membership membership = tc_membership_of(world.clients[WRITER], &honest.id);
    tc_buf sealed = {0}, plain = {0};
    MUST(tc_membership_lock(&membership));
    MUST(tc_roster_read(tc_buf_view(&honest.signed_bytes), &membership.roster));
    MUST(tc_text_copy(tc_bytes_text("s"), &membership.stream));
    MUST(tc_text_copy(tc_bytes_text("value"), &membership.columns[0]));
    membership.masks.count = honest.members.count;
    MUST(TC_NEW(membership.masks.pairs, membership.masks.count));
    MUST(tc_membership_save(&membership));
    tc_membership_free(&membership);
    MUST(tc_file_read(scratch_path(state_name()), 1 << 20, &sealed));
    MUST(tc_client_unseal(world.clients[WRITER], strchr(state_name(), '/') + 1, sealed.data,
                          sealed.len, tc_buf_extend(&plain, sealed.len - TC_SEALED_OVERHEAD)));
    seed_buf(&plain);
    tc_buf_free(&sealed);
}

static bool run_membership(tc_bytes input)
{
    tc_buf sealed = {0};
    MUST(tc_client_seal(world.clients[WRITER], strchr(state_name(), '/') + 1, input.data, input.len,
                        tc_buf_extend(&sealed, input.len + TC_SEALED_OVERHEAD)));
    scratch_file(state_name(), tc_buf_view(&sealed));
    tc_membership membership = tc_membership_of(world.clients[WRITER], &honest.id);
    bool accepted = tc_membership_load(&membership) == TC_OK;
    REQUIRE(!accepted || membership.next <= membership.roster.bucket_count);
    tc_membership_free(&membership);
    tc_buf_free(&sealed);
    return accepted;
}

const decoder cohort_decoders[] = {
    {"cohort", "rosters", sow_rosters, run_roster, 150},
    {"cohort", "acceptances", sow_acceptances, run_acceptance, 50},
    {"cohort", "contributions", sow_contributions, run_contribution, 60},
    {"cohort", "memberships", sow_memberships, run_membership, 60},
    {0},
};
