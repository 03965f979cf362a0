#include "client/gateway/promql/value_text.h"

#include <stdlib.h>

#include "base/number.h"

/* Splits the text of a number that has an exponent into that and its digits. */
static long take_exponent(char *text, char *mark)
{
    long exponent = strtol(mark + 1, NULL, 10);
    *mark = '\0';
    if (text[1] == '.') {
        memmove(text + 1, text + 2, strlen(text + 1));
    }
    return exponent;
}

static void put(double value, bool may_have_exponent, tc_buf *out)
{
    char text[TC_TEXT_BYTES];
    if (!isfinite(value)) {
        tc_buf_put(out, tc_bytes_text(isnan(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf"));
        return;
    }
    if (signbit(value)) {
        tc_buf_u8(out, '-');
        value = -value;
    }
    size_t len = tc_value_format_plain(tc_value_double(value), text);
    char *mark = memchr(text, 'e', len);
    if (mark == NULL && value > 0 && value < 1e-6 && may_have_exponent) {
        const char *digits = text + strspn(text, "0.");
        tc_buf_printf(out, "%c%s%se-%02d", digits[0], digits[1] != '\0' ? "." : "", digits + 1,
                      (int)(digits - text) - 1);
    } else if (mark == NULL || (may_have_exponent && (value < 1e-6 || value >= 1e21))) {
        tc_buf_put(out, tc_bytes_at(text, len));
    } else {
        long exponent = take_exponent(text, mark), count = (long)strlen(text);
        /* From the highest place to the lowest, with the units among them. */
        for (long place = TC_MAX(exponent, 0L); place >= TC_MIN(exponent - count + 1, 0L);
             place--) {
            tc_buf_put(out, tc_bytes_text(place == -1 ? "." : ""));
            tc_buf_u8(out, place <= exponent && exponent - place < count
                               ? (uint8_t)text[exponent - place]
                               : '0');
        }
    }
}

void tc_pq_put_without_exponent(double value, tc_buf *out)
{
    put(value, false, out);
}

void tc_pq_put_value(double value, tc_buf *out)
{
    put(value, true, out);
}

void tc_pq_put_time(int64_t time_ms, tc_buf *out)
{
    char text[TC_TEXT_BYTES];
    int64_t fraction = llabs(time_ms % 1000);
    tc_buf_put(out, tc_bytes_text(time_ms < 0 ? "-" : ""));
    tc_buf_put(out, tc_bytes_at(text, tc_value_format(tc_value_int(llabs(time_ms / 1000)), text)));
    if (fraction != 0) {
        tc_value_format(tc_value_int(1000 + fraction), text);
        text[0] = '.';
        tc_buf_put(out, tc_bytes_at(text, 4));
    }
}
