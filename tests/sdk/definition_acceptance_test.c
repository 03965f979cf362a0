/* Every way in which an owner's homes can sign up to four more definitions, on any branches. For
 * each pair of them, a home remembers the one, and a writer under the other signs a history that
 * contains the home's anchor. */
#include "client/sdk/owner/amend.h"
#include "tests/sdk/small_world.h"

TestSuite(definition_acceptance, .init = world_begin, .fini = world_end);

enum {
    DEPTH = 4
};

typedef enum {
    CREATE,
    CREATE_IN_FORMAT_1,
    DELETE,
    REVOKE,
    GRANT,
    AMEND, /* anything else, such as a view */
    UPGRADE,
    ACTS
} act;

typedef struct {
    const version *version;
    /* Of its branch: the last that took the writer's keys out of use, and the last creation. */
    const version *shut_out, *created;
} branch;

static TC_VEC(branch) branches;
static bool ignores_lineage;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for a function that it wraps
__typeof__(tc_lineage_continues) real_continues __asm__("__real_tc_lineage_continues");
__typeof__(tc_lineage_continues) wrapped_continues __asm__("__wrap_tc_lineage_continues");

bool wrapped_continues(tc_bytes offered, const tc_lineage_digest *remembered, unsigned format)
{
    return ignores_lineage || real_continues(offered, remembered, format);
}
// NOLINTEND(bugprone-reserved-identifier)

static bool lets_writer_in(const tc_state *state)
{
    return tc_stream_config_has_grant(&state->definition->config, &world_insider.public_key,
                                      TC_GRANT_WRITE);
}

static bool is_possible(act what, const tc_state *state)
{
    if (!tc_state_exists(state)) {
        return what == CREATE ||
               (what == CREATE_IN_FORMAT_1 && (state == NULL || tc_state_format(state) == 1));
    }
    return what == DELETE || what == AMEND || what == (lets_writer_in(state) ? REVOKE : GRANT) ||
           (what == UPGRADE && tc_state_format(state) == 1);
}

static const version *perform(act what, const version *parent)
{
    tc_draft draft;
    tc_stream_config config = {0};
    OK(tc_draft_begin(&world_owner, parent != NULL ? parent->state : NULL, &draft));
    if (what == CREATE || what == CREATE_IN_FORMAT_1) {
        config = world_config(what == CREATE ? 2 : 1, TC_GRANT_WRITE);
    } else {
        OK(tc_stream_config_copy(&draft.next->definition->config, &config));
    }
    if (what == REVOKE) {
        tc_stream_config_revoke(&config, &config.grants.items[0]);
        OK(tc_stream_config_add_generation(&draft.arena, &config));
    }
    config.grants.items[0].revoked &= what != GRANT;
    config.format += what == UPGRADE;
    OK(tc_draft_define(&draft, "s", what == DELETE ? NULL : &config));
    tc_stream_config_free(&config);
    return world_commit(parent, &draft);
}

static void add_children(branch parent)
{
    for (act what = CREATE; what < ACTS; what++) {
        if (is_possible(what, parent.version != NULL ? parent.version->state : NULL)) {
            const version *made = perform(what, parent.version);
            OK(TC_PUSH(&branches,
                       (branch){made, what == REVOKE || what == DELETE ? made : parent.shut_out,
                                what <= CREATE_IN_FORMAT_1 ? made : parent.created}));
        }
    }
}

/* The writer goes on from the anchor, far enough for any definition's number. */
static bool is_accepted(const version *remembered, const version *offered)
{
    tc_anchor anchor = tc_state_anchor(remembered->state);
    tc_manifest_envelope genuine;
    leaf_list history = remembered->history;
    while (history.count <= DEPTH) {
        history.leaves[history.count++] = (tc_history_place){.hash = {{1}}};
    }
    OK(tc_envelope_read_manifest(offered->manifest, &genuine));
    const tc_definition *definition = offered->state->definition;
    tc_state *state =
        world_offer(&anchor, &history, definition, world_sign(&history, definition, genuine.body));
    tc_state_release(state);
    return state != NULL;
}

typedef struct {
    size_t pairs, comebacks_in_format_1, comebacks_in_format_2, comebacks_by_namesake;
} verdicts;

static void judge(const branch *remembered, const branch *offered, verdicts *found)
{
    const tc_state *known = remembered->version->state;
    bool accepted = is_accepted(remembered->version, offered->version);
    bool follows = descends(offered->version, remembered->version);
    found->pairs++;
    cr_assert(accepted || !follows, "a later definition was refused: %s", tc_last_error());
    cr_assert(!accepted || tc_state_format(offered->version->state) >= tc_state_format(known));
    if (!accepted || follows) {
        return;
    }
    /* In format 2 nothing else passes. In format 1 a branch that knew of each revocation does. */
    bool misses_revocation =
        remembered->shut_out != NULL && !descends(offered->version, remembered->shut_out);
    if (tc_state_format(known) > 1) {
        found->comebacks_in_format_2++;
    } else if (misses_revocation &&
               (!tc_state_exists(known) || offered->created != remembered->created)) {
        found->comebacks_by_namesake++;
    } else {
        found->comebacks_in_format_1 += misses_revocation;
    }
}

static verdicts try_every_pair(size_t depth)
{
    verdicts found = {0};
    add_children((branch){0});
    for (size_t i = 0; i < branches.count; i++) {
        if (branches.items[i].version->history.count <= depth) {
            add_children(branches.items[i]);
        }
    }
    TC_EACH (remembered, &branches) {
        TC_EACH (offered, &branches) {
            if (lets_writer_in(offered->version->state)) {
                judge(remembered, offered, &found);
            }
        }
    }
    TC_VEC_FREE(&branches);
    return found;
}

Test(definition_acceptance, no_revoked_writer_comes_back_but_by_a_namesake_in_format_1)
{
    verdicts found = try_every_pair(DEPTH);
    cr_log_info("%zu pairs", found.pairs);
    cr_expect_gt(found.pairs, 10000);
    cr_expect_eq(found.comebacks_in_format_1 + found.comebacks_in_format_2, 0);
    cr_expect_gt(found.comebacks_by_namesake, 0, "the threat model need not list that any more");
}

Test(definition_acceptance, the_check_finds_a_writer_who_comes_back_if_only_numbers_are_compared)
{
    ignores_lineage = true;
    verdicts found = try_every_pair(2);
    cr_expect(found.comebacks_in_format_1 > 0 && found.comebacks_in_format_2 > 0);
}
