#include "client/sdk/table/copy_source.h"

static tc_status check_leaving(const tc_copy *copy, const tc_copied_stream *stream,
                               const tc_state *state)
{
    bool is_leaving =
        tc_state_stage_of(state, stream->from.resident, stream->name) == TC_LEAVING &&
        TC_SAME(tc_state_resident(state, stream->from.resident).move->id, copy->move.id);
    return is_leaving ? TC_OK : TC_FAIL(TC_ERR_CONFLICT, "another writer has finished the move");
}

tc_status tc_copy_sources_list(const tc_copy *copy, tc_copy_sources *sources)
{
    TC_ASSERT(copy->streams.count > 0);
    TC_EACH (stream, &copy->streams) {
        if (sources->count == 0 || stream[-1].from.container != stream->from.container) {
            TC_TRY(TC_RESERVE(sources, 1));
            sources->items[sources->count++] =
                (tc_copy_source){.copy = copy,
                                 .streams = stream,
                                 .state = tc_container_state(stream->from.container)};
        }
        tc_copy_source *source = &sources->items[sources->count - 1];
        TC_TRY(check_leaving(copy, stream, source->state));
        tc_resident_add_columns(source->state, stream->from.resident, &source->columns);
        source->count++;
    }
    return TC_OK;
}

tc_status tc_copy_source_select(const tc_copy_source *source, tc_selection *selection)
{
    for (size_t i = 0; i < source->count; i++) {
        TC_TRY(check_leaving(source->copy, &source->streams[i], source->job.state));
    }
    *selection = (tc_selection){source->job.state, source->columns, .as_writer = true};
    return TC_OK;
}

void tc_copy_sources_free(tc_copy_sources *sources)
{
    TC_EACH (source, sources) {
        tc_state_release(source->state);
    }
    TC_VEC_FREE(sources);
}
