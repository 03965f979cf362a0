/* csv_time_choice: finds the columns of a CSV file that make its times, and how they do. */
#ifndef TC_CLIENT_FORMATS_CSV_TIME_CHOICE_H
#define TC_CLIENT_FORMATS_CSV_TIME_CHOICE_H

#include "client/formats/csv_layout.h"

/* For a layout that has its names and roles, and any time cells that the options name. */
TC_MUST_CHECK tc_status tc_csv_time_choose(tc_input *input, const tc_read_options *options,
                                           tc_csv_layout *layout);

#endif
