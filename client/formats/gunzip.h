/* gunzip: decompresses gzip a piece at a time, through zlib, for files and for requests.
 *
 * Members may follow one another. Each must pass its CRC, and nothing else may follow them. */
#ifndef TC_CLIENT_FORMATS_GUNZIP_H
#define TC_CLIENT_FORMATS_GUNZIP_H

#include "base/bytes.h"

typedef struct tc_gunzip tc_gunzip;

/* Takes decompressed bytes. It is what limits their number. */
typedef tc_status tc_gunzip_sink(void *context, tc_bytes plain);

/* Messages start with `name`, which it borrows. */
TC_MUST_CHECK tc_status tc_gunzip_new(const char *name, tc_gunzip_sink *sink, void *context,
                                      tc_gunzip **gunzip);
void tc_gunzip_free(tc_gunzip *gunzip);

/* Both fail with TC_ERR_INVALID for damage. A piece has less than 4 GiB. */
TC_MUST_CHECK tc_status tc_gunzip_add(tc_gunzip *gunzip, tc_bytes packed);
TC_MUST_CHECK tc_status tc_gunzip_finish(const tc_gunzip *gunzip);

#endif
