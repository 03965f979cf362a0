#include "client/sdk/table/packer.h"

#include "client/core/write/table_layout.h"
#include "client/sdk/table/move.h"

tc_move tc_packer_next(tc_packer *packer, size_t columns, double points_per_ns)
{
    double points = points_per_ns * (double)tc_period_nominal_ns(packer->window);
    if (packer->tables == 0 || packer->streams == TC_MAX_RESIDENTS ||
        packer->columns + columns > TC_TABLE_COLUMNS ||
        packer->points + points > TC_TABLE_WINDOW_POINTS) {
        *packer = (tc_packer){packer->window, tc_move_to_table(packer->window),
                              .tables = packer->tables + 1};
    }
    packer->streams++;
    packer->columns += columns;
    packer->points += points;
    return packer->move;
}
