/* statistic: the statistics that users ask for, from aggregates. */
#ifndef TC_CLIENT_CORE_VALUES_STATISTIC_H
#define TC_CLIENT_CORE_VALUES_STATISTIC_H

#include "client/core/values/aggregate.h"
#include "timecrypt/statistics.h"

/* The parts that a statistic needs; none for one that does not exist. */
uint32_t tc_statistic_parts(tc_stat stat);

tc_value tc_statistic_value(const tc_aggregate *aggregate, tc_stat stat);
size_t tc_statistic_text(const tc_aggregate *aggregate, tc_stat stat, char text[TC_TEXT_BYTES]);

#endif
