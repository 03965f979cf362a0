#include "client/core/write/window_chunks.h"

tc_status tc_window_chunks_make(tc_cipher *cipher, const tc_columnar *points, size_t group_count,
                                tc_window_chunks *window)
{
    *window = (tc_window_chunks){tc_columnar_points(points), .group_count = group_count};
    TC_TRY(TC_ARENA_NEW(&window->arena, window->chunks, group_count));
    TC_TRY(TC_ARENA_NEW(&window->arena, window->sealed_chunks, group_count));
    TC_TRY(TC_ARENA_NEW(&window->arena, window->aggregates, group_count * TC_GROUP_COLUMNS));
    for (uint32_t group = 0; group < group_count; group++) {
        TC_TRY(tc_cipher_seal_chunk(cipher, points, group,
                                    window->aggregates + (size_t)group * TC_GROUP_COLUMNS,
                                    &window->chunks[group], &window->sealed_chunks[group]));
        TC_TRY(tc_arena_keep(&window->arena, &window->sealed_chunks[group]));
    }
    return TC_OK;
}

void tc_window_chunks_free(tc_window_chunks *window)
{
    if (window->chunks != NULL) {
        tc_wipe(window->chunks, window->group_count * sizeof *window->chunks);
    }
    tc_arena_free(&window->arena);
    *window = (tc_window_chunks){0};
}
