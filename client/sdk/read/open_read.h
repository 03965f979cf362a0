/* open_read: reads some columns of a table's open windows, and asks the server only for what the
 * client's cache lacks. As in fetch.h, asking has a reading twin. */
#ifndef TC_CLIENT_SDK_READ_OPEN_READ_H
#define TC_CLIENT_SDK_READ_OPEN_READ_H

#include "client/core/read/fetch.h"
#include "client/sdk/session/piece_cache.h"

/* For one table. Set the first member. */
typedef struct {
    tc_piece_cache *cache;
    /* Whatever it has looked for, so that a plan stays the same while the cache changes. */
    tc_map keys;
    TC_VEC(tc_decoded_piece *) pieces; /* NULL where it has to ask */
    size_t last;
} tc_open_read;

TC_MUST_CHECK tc_status tc_open_read_ask(tc_open_read *read, const tc_selection *selection,
                                         const tc_open_window *open, tc_asks *asks);

/* Gives the selected columns of an empty table their points. */
TC_MUST_CHECK tc_status tc_open_read_take(tc_open_read *read, const tc_selection *selection,
                                          const tc_open_window *open, tc_cipher *cipher,
                                          tc_source *source, tc_columnar *table);

/* It can be used again. */
void tc_open_read_free(tc_open_read *read);

#endif
