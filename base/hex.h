/* hex: bytes as lower-case hexadecimal. It is not constant-time, so it is not for secrets. */
#ifndef TC_BASE_HEX_H
#define TC_BASE_HEX_H

#include "base/bytes.h"

/* `text` needs room for two characters a byte, and a NUL. */
void tc_hex_format(tc_bytes bytes, char *text);
void tc_hex_put(tc_bytes bytes, tc_buf *out);

/* False unless the text is just what tc_hex_format makes of `len` bytes. */
bool tc_hex_parse(tc_bytes text, void *bytes, size_t len);

#endif
