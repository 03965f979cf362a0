/* recode: the conversions that turn a file's bytes into UTF-8 lines, a piece at a time. */
#ifndef TC_CLIENT_FORMATS_RECODE_H
#define TC_CLIENT_FORMATS_RECODE_H

#include "base/bytes.h"

/* Past the first bytes, gzip may expand only this many times. Readings shrink far less. */
#define TC_GZIP_FREE_BYTES ((uint64_t)64 << 20)
#define TC_GZIP_MAX_RATIO 250

typedef enum {
    TC_RECODE_COPY,
    TC_RECODE_GZIP,
    TC_RECODE_CHARSET,
    TC_RECODE_CR /* each CR or CRLF becomes LF */
} tc_recoding;

/* Converts the rest of the file `from`, and appends it to the file `to`. `name` is for messages,
 * and `charset`, as iconv calls it, is for TC_RECODE_CHARSET. */
TC_MUST_CHECK tc_status tc_recode(tc_recoding how, const char *charset, const char *name, int from,
                                  int to);

#endif
