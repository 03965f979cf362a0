#include "client/core/stream/epoch.h"

int64_t tc_epoch_next_border(const tc_grid *epochs, const tc_grid *series, int64_t window)
{
    if (epochs->period.count == 0) {
        return INT64_MAX;
    }
    int64_t next_ns =
        tc_grid_start(epochs, tc_grid_cell(epochs, tc_grid_start(series, window)) + 1);
    return next_ns == TC_TIME_MAX ? INT64_MAX : TC_MAX(tc_grid_cell(series, next_ns), window + 1);
}
