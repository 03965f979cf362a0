/* plot: draws one statistic of a result in the terminal, a chart for each stream and column. */
#ifndef TC_CLIENT_CLI_PLOT_H
#define TC_CLIENT_CLI_PLOT_H

#include "client/cli/measures.h"

TC_MUST_CHECK tc_status tc_plot_print(const tc_result *result, const tc_measure *measure);

/* A bucket length that cuts a span into at most a chart's worth of buckets. */
const char *tc_plot_every(int64_t from_ns, int64_t to_ns);

#endif
