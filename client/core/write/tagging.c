#include "client/core/write/tagging.h"

#include "client/core/read/fetch.h"

static bool needs_tag(const tc_run *run)
{
    return !run->tagged && !tc_run_is_pending(run);
}

/* The first stretch of neighbouring runs that all need it, up to what one commit takes. */
static tc_range first_stretch(const tc_state *state, uint32_t series)
{
    int64_t left =
        TC_COMMIT_TARGET_CELLS / (int64_t)TC_MAX(tc_state_column_count(state), (size_t)4);
    tc_range stretch = {0};
    TC_EACH (run, tc_state_runs(state, series)) {
        if (needs_tag(run) && left > 0) {
            int64_t count = TC_MIN(run->windows.to - run->windows.from, left);
            stretch =
                tc_range_hull(stretch, (tc_range){run->windows.from, run->windows.from + count});
            left -= count;
        } else if (!tc_range_is_empty(stretch)) {
            break;
        }
    }
    return stretch;
}

tc_status tc_tagging_plan(tc_tagging *tagging, const tc_state *state, tc_asks *asks)
{
    *tagging = (tc_tagging){0};
    bool tags = tc_state_format(state) > 1 && tc_state_is_full_writer(state);
    for (uint32_t series = 0; tags && series < tc_state_series_count(state); series++) {
        if (state->trees[series]->has_untagged) {
            *tagging = (tc_tagging){series, first_stretch(state, series)};
        }
        if (!tc_range_is_empty(tagging->windows)) {
            tc_selection selection = {.state = state, .as_writer = true};
            tc_series_columns(tc_state_series(state, series), tc_state_column_count(state),
                              &selection.columns);
            return tc_fetch_ask_records(&selection, series, tagging->windows, asks);
        }
    }
    return TC_OK;
}

static tc_status tag_windows(tc_track track, const tc_run *run, tc_range windows, tc_source *source,
                             tc_draft *draft)
{
    for (int64_t window = windows.from; window < windows.to; window++) {
        tc_item item;
        TC_TRY(tc_source_expect(source, TC_ITEM_RECORD, &item));
        TC_TRY(tc_cipher_tag_record(&draft->reader, &(tc_place){track, window, run}, &draft->arena,
                                    &item.record));
        item.record.chunk = (tc_bytes){0};
        item.record.keep_chunk = true;
        draft->bytes += item.record.digest.len + item.record.summary.len + sizeof item.record;
        TC_TRY(TC_PUSH(&draft->commit.puts, item.record));
    }
    return TC_OK;
}

tc_status tc_tagging_build(const tc_tagging *tagging, tc_source *source, tc_draft *draft)
{
    const tc_state *state = draft->base;
    const tc_series *series = tc_state_series(state, tagging->series);
    tc_runs runs = tc_runs_over(tc_state_runs(state, tagging->series), tagging->windows);
    for (tc_track track = {tagging->series, 0}; track.group < tc_state_group_count(state);
         track.group++) {
        TC_EACH (run, &runs) {
            if (tc_series_mask(series, run->columns, track.group) != 0) {
                TC_TRY(tag_windows(track, run, tc_range_clip(run->windows, tagging->windows),
                                   source, draft));
            }
        }
    }
    TC_EACH (run, &runs) {
        tc_run part = *run;
        part.windows = tc_range_clip(run->windows, tagging->windows);
        TC_TRY(tc_draft_mark_tagged(draft, tagging->series, part));
    }
    return TC_OK;
}
