/* size: counts and sizes as people write them in flags and files. A failure names `what`. */
#ifndef TC_BASE_SIZE_H
#define TC_BASE_SIZE_H

#include "base/bytes.h"

TC_MUST_CHECK tc_status tc_count_parse(const char *what, tc_bytes text, int64_t *count);

/* Reads "4096" or "10G", where K, M, G and T are powers of 1024. */
TC_MUST_CHECK tc_status tc_size_parse(const char *what, tc_bytes text, int64_t *bytes);

#endif
