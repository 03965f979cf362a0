#include "base/address.h"

#include "base/text_cursor.h"

#include <arpa/inet.h>

tc_status tc_address_parse(tc_bytes text, tc_address *address)
{
    *address = (tc_address){0};
    tc_cursor in = tc_cursor_over(text);
    bool bracketed = tc_text_accept(&in, '[');
    for (size_t len = 0; len + 1 < sizeof address->host; len++) {
        int c = tc_text_peek(&in);
        if (!tc_is_letter(c) && !tc_is_digit(c) && c != '.' && c != '-' && c != '_' &&
            !(bracketed && c == ':')) {
            break;
        }
        address->host[len] = (char)tc_cursor_u8(&in);
    }
    if (bracketed) {
        tc_text_expect(&in, ']');
    }
    tc_text_expect(&in, ':');
    address->port = (int)tc_text_digits(&in, 1, 5);
    if (!tc_cursor_done(&in) || address->host[0] == '\0' || address->port > UINT16_MAX) {
        return TC_FAIL(TC_ERR_INVALID, "'%.*s' is not an address: use HOST:PORT, such as %s",
                       (int)TC_MIN(text.len, (size_t)80), (const char *)text.data,
                       TC_DEFAULT_ADDRESS);
    }
    return TC_OK;
}

void tc_address_format(const tc_address *address, tc_buf *out)
{
    bool bracketed = strchr(address->host, ':') != NULL;
    tc_buf_printf(out, bracketed ? "[%s]:%d" : "%s:%d", address->host, address->port);
    tc_buf_text(out);
}

bool tc_address_is_loopback(const tc_address *address)
{
    struct in_addr v4;
    struct in6_addr v6;
    return strcmp(address->host, "localhost") == 0 ||
           (inet_pton(AF_INET, address->host, &v4) == 1 && ntohl(v4.s_addr) >> 24 == 127) ||
           (inet_pton(AF_INET6, address->host, &v6) == 1 && IN6_IS_ADDR_LOOPBACK(&v6));
}
