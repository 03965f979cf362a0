/* csv_dates: settles what only many of a CSV file's dates can tell: the order of day, month and
 * year, and whether a dash after the time of day starts an offset or the end of a span. */
#ifndef TC_CLIENT_FORMATS_CSV_DATES_H
#define TC_CLIENT_FORMATS_CSV_DATES_H

#include "client/formats/csv_layout.h"

TC_MUST_CHECK tc_status tc_csv_dates_settle(tc_input *input, tc_csv_layout *layout);

#endif
