/* apple_health: reads the export.xml of Apple's Health app.
 *
 * A record goes to NAME.TYPE,source=SOURCE at its start: a quantity to the column `value`, and a
 * category, such as a stage of sleep, to a column of that name as its length in seconds. Sources
 * stay apart, since a phone and a watch count the same steps. A workout goes to
 * NAME.Workout,activity=ACTIVITY,source=SOURCE. A series' second unit gets the label `unit`. */
#ifndef TC_CLIENT_FORMATS_EXPORTS_APPLE_HEALTH_H
#define TC_CLIENT_FORMATS_EXPORTS_APPLE_HEALTH_H

#include "client/formats/rows.h"

TC_MUST_CHECK tc_status tc_apple_health_read(tc_input *input, const tc_read_options *options,
                                             tc_row_sink *sink);

#endif
