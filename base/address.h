/* address: HOST:PORT, where an IPv6 host is in brackets. */
#ifndef TC_BASE_ADDRESS_H
#define TC_BASE_ADDRESS_H

#include "base/bytes.h"

#define TC_DEFAULT_ADDRESS "127.0.0.1:7410"

typedef struct {
    char host[256]; /* without brackets */
    int port;
} tc_address;

TC_MUST_CHECK tc_status tc_address_parse(tc_bytes text, tc_address *address);

/* Appends the text, with a NUL after it. */
void tc_address_format(const tc_address *address, tc_buf *out);

/* For localhost, 127.0.0.0/8 and ::1. No name is looked up. */
bool tc_address_is_loopback(const tc_address *address);

#endif
