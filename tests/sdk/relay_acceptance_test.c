/* Every history of up to three steps in which the owner adds a window, deletes one, or a relay adds
 * one. After each, a relay and the server offer every manifest that repeats any earlier one with a
 * log of up to two windows, to a home that remembers any version. */
#include "tests/sdk/small_world.h"

TestSuite(relay_acceptance, .init = world_begin, .fini = world_end);

enum {
    DEPTH = 3,
    WINDOWS = DEPTH + 2,
    NO_WINDOW = WINDOWS
};

/* The sets have a bit for each window. */
typedef struct {
    const version *version, *written;
    unsigned stored, deleted;
} branch;

static TC_VEC(branch) branches;
static bool ignores_log;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for a function that it wraps
__typeof__(tc_relay_log_continues) real_continues __asm__("__real_tc_relay_log_continues");
__typeof__(tc_relay_log_continues) wrapped_continues __asm__("__wrap_tc_relay_log_continues");

bool wrapped_continues(const tc_relay_log *log, const tc_relay_position *earlier)
{
    return ignores_log || real_continues(log, earlier);
}
// NOLINTEND(bugprone-reserved-identifier)

/* Each window has a salt of its own, and the owner's differ from the frames'. */
static tc_relay_entry frame_at(int64_t window)
{
    return (tc_relay_entry){{window, window + 1}, 1, {(uint8_t)(1 + window)}};
}

static tc_bytes sign_log(const leaf_list *history, const version *repeated, const tc_relay_log *log)
{
    tc_buf body = {0};
    OK(tc_relay_body_write(repeated->manifest, 0, log, NULL, NULL, &body));
    tc_bytes manifest = world_sign(history, repeated->state->definition, tc_buf_view(&body));
    tc_buf_free(&body);
    return manifest;
}

static void add_relayed(branch parent, int64_t window)
{
    const version *before = parent.version;
    tc_anchor anchor = tc_state_anchor(before->state);
    tc_relay_log log = {0};
    TC_EACH (entry, &before->state->relay_log) {
        OK(TC_PUSH(&log, *entry));
    }
    OK(TC_PUSH(&log, frame_at(window)));
    tc_bytes manifest = sign_log(&before->history, parent.written, &log);
    tc_state *state = world_offer(&anchor, &before->history, before->state->definition, manifest);
    cr_assert_not_null(state, "an honest relay was refused: %s", tc_last_error());
    parent.version = world_keep(before, state, manifest);
    parent.stored |= 1U << window;
    OK(TC_PUSH(&branches, parent));
    TC_VEC_FREE(&log);
}

static void add_written(branch parent, int64_t window, bool deletes)
{
    tc_draft draft;
    OK(tc_draft_begin(&world_owner, parent.version != NULL ? parent.version->state : NULL, &draft));
    if (parent.version == NULL) {
        tc_stream_config config = world_config(2, TC_GRANT_RELAY);
        OK(tc_draft_define(&draft, "s", &config));
        OK(tc_draft_column(&draft, "a", &(size_t){0}));
        tc_stream_config_free(&config);
    }
    if (deletes) {
        OK(tc_draft_remove(&draft, TC_BASE_SERIES, (tc_range){window, window + 1}));
        draft.next->relay_from = window + 1;
        parent.deleted |= 1U << window;
    } else {
        OK(tc_draft_put(&draft, TC_BASE_SERIES, &(tc_salt){0}, window, NULL));
    }
    parent.stored ^= 1U << window;
    parent.version = parent.written = world_commit(parent.version, &draft);
    OK(TC_PUSH(&branches, parent));
}

static const branch *branch_of(const version *sought)
{
    const branch *found = branches.items;
    while (found->version != sought) {
        found++;
    }
    return found;
}

/* Whether an accepted state has lost or changed a window that the home has seen, and that no writer
 * has deleted since; or has one that the home saw deleted. */
static bool betrays(const tc_state *accepted, const branch *seen, const branch *newest)
{
    bool betrayed = accepted->columns == NULL ||
                    !TC_SAME(accepted->columns->hash, seen->version->state->columns->hash);
    for (int64_t window = 0; window < WINDOWS; window++) {
        const tc_run *now = tc_runs_at(tc_state_runs(accepted, TC_BASE_SERIES), window),
                     *before =
                         tc_runs_at(tc_state_runs(seen->version->state, TC_BASE_SERIES), window);
        betrayed |= now != NULL && (seen->deleted >> window & 1);
        betrayed |= before != NULL && !(newest->deleted >> window & 1) &&
                    (now == NULL || !TC_SAME(now->salt, before->salt));
    }
    return betrayed;
}

typedef struct {
    size_t offers, accepted, betrayals;
} verdicts;

static void offer_to_every_home(const branch *newest, const leaf_list *history, tc_bytes manifest,
                                verdicts *found)
{
    for (const version *seen = newest->version; seen != NULL; seen = seen->parent) {
        tc_anchor anchor = tc_state_anchor(seen->state);
        tc_state *state = world_offer(&anchor, history, seen->state->definition, manifest);
        found->offers++;
        found->accepted += state != NULL;
        found->betrayals += state != NULL && betrays(state, branch_of(seen), newest);
        tc_state_release(state);
    }
}

static void try_every_log(const branch *newest, const leaf_list *history, const version *repeated,
                          verdicts *found)
{
    for (int64_t first = 0; first <= NO_WINDOW; first++) {
        for (int64_t second = first == NO_WINDOW ? NO_WINDOW : 0; second <= NO_WINDOW; second++) {
            tc_relay_entry entries[] = {frame_at(first), frame_at(second)};
            size_t count = (size_t)(first != NO_WINDOW) + (second != NO_WINDOW);
            tc_bytes manifest = sign_log(history, repeated, &(tc_relay_log){entries, count, count});
            offer_to_every_home(newest, history, manifest, found);
        }
    }
}

/* The server gives the true history, or passes off the later writers' manifests as relays'. */
static void try_every_manifest(const branch *newest, verdicts *found)
{
    for (const version *repeated = newest->version; repeated != NULL; repeated = repeated->parent) {
        leaf_list history = newest->version->history;
        try_every_log(newest, &history, repeated, found);
        if (repeated->history.count < newest->written->history.count) {
            for (size_t i = repeated->history.count; i < history.count; i++) {
                tc_history_mark(&history.leaves[i].hash);
            }
            try_every_log(newest, &history, repeated, found);
        }
    }
}

static verdicts try_every_history(size_t depth)
{
    verdicts found = {0};
    add_written((branch){0}, 0, false);
    for (size_t i = 0; i < branches.count; i++) {
        branch each = branches.items[i];
        size_t steps = each.version->history.count;
        if (steps <= depth) {
            add_written(each, (int64_t)steps, false);
            add_relayed(each, (int64_t)steps);
        }
        if (steps <= depth && each.stored != 0) {
            add_written(each, __builtin_ctz(each.stored), true);
        }
    }
    TC_EACH (newest, &branches) {
        try_every_manifest(newest, &found);
    }
    TC_VEC_FREE(&branches);
    return found;
}

Test(relay_acceptance, no_relay_takes_back_changes_or_brings_back_a_window)
{
    verdicts found = try_every_history(DEPTH);
    cr_log_info("%zu offers, of which %zu were accepted", found.offers, found.accepted);
    cr_expect(found.offers > 10000 && found.accepted > 500);
    cr_expect_eq(found.betrayals, 0);
}

Test(relay_acceptance, the_check_finds_a_frame_that_is_taken_back_if_logs_are_not_compared)
{
    ignores_log = true;
    cr_expect_gt(try_every_history(1).betrayals, 0);
}
