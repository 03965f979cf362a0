/* nem12: reads the interval data of Australian meters, in AEMO's format NEM12.
 *
 * A 200 record names a meter and a channel, such as E1, and each 300 record after it has a day's
 * intervals on the market's clock, which is always at +10:00. An interval goes to the channel's
 * column at its start, unless its quality is N for none. The stream is NAME, or where there are
 * several meters NAME,nmi=NMI. */
#ifndef TC_CLIENT_FORMATS_EXPORTS_NEM12_H
#define TC_CLIENT_FORMATS_EXPORTS_NEM12_H

#include "client/formats/rows.h"

TC_MUST_CHECK tc_status tc_nem12_read(tc_input *input, const tc_read_options *options,
                                      tc_row_sink *sink);

#endif
