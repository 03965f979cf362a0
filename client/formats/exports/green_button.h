/* green_button: reads a Green Button download (NAESB ESPI): an Atom feed in which links tie each
 * block of intervals to a meter reading, and that to a reading type with its unit and its power of
 * ten.
 *
 * An interval goes to the columns `value` and `cost`, at its start. The stream is NAME, or where
 * there are several meters or types NAME,meter=ID,type=CODES,flow=DIRECTION. */
#ifndef TC_CLIENT_FORMATS_EXPORTS_GREEN_BUTTON_H
#define TC_CLIENT_FORMATS_EXPORTS_GREEN_BUTTON_H

#include "client/formats/rows.h"

TC_MUST_CHECK tc_status tc_green_button_read(tc_input *input, const tc_read_options *options,
                                             tc_row_sink *sink);

#endif
