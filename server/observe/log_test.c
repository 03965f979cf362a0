#include "server/observe/log.h"
#include "tests/support/check.h"

#include <sys/socket.h>
#include <unistd.h>

static int ends[2], real_stderr;

/* A datagram socket keeps writes apart, so a line that took two would show. */
static void capture(tc_log_format format)
{
    tc_log_set_format(format);
    cr_assert_eq(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends), 0);
    real_stderr = dup(STDERR_FILENO);
    cr_assert_geq(dup2(ends[1], STDERR_FILENO), 0);
}

static const char *captured(void)
{
    static char text[2 * TC_LOG_LINE_BYTES];
    dup2(real_stderr, STDERR_FILENO);
    ssize_t len = recv(ends[0], text, sizeof text - 1, MSG_DONTWAIT);
    close(real_stderr);
    close(ends[0]);
    close(ends[1]);
    cr_assert(len > 0 && len <= TC_LOG_LINE_BYTES);
    text[len] = '\0';
    cr_assert_eq(strchr(text, '\n'), text + len - 1);
    return text;
}

Test(log, writes_fields_in_order_in_both_formats)
{
    capture(TC_LOG_LOGFMT);
    TC_LOG(TC_LOG_INFO, "stopped");
    cr_assert_str_eq(strchr(captured(), 'Z'), "Z level=info msg=stopped\n");
    capture(TC_LOG_JSON);
    TC_LOG(TC_LOG_WARN, "a b", TC_LOG_NUMBER("n", -3), TC_LOG_TEXT("none", NULL));
    cr_assert_str_eq(strchr(captured(), 'Z'),
                     "Z\",\"level\":\"warn\",\"msg\":\"a b\",\"n\":-3,\"none\":\"\"}\n");
}

Test(log, no_text_forges_a_line_or_a_field)
{
    static const char *const cases[][2] = {
        {"[::1]:80", "[::1]:80\n"},
        {"", "\"\"\n"},
        {"a=b", "\"a=b\"\n"},
        {"\" b=\\\n\r\x1b", "\"\\\" b=\\\\\\n\\u000d\\u001b\"\n"},
        {"\xc3\xa9\xe2\x80\xa8\xf0\x9f\x98\x80", "\"\\u00e9\\u2028\\ud83d\\ude00\"\n"},
        {"\xff\xe2\x80", "\"\\ufffd\\ufffd\\ufffd\"\n"},
    };
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        capture(TC_LOG_LOGFMT);
        TC_LOG(TC_LOG_ERROR, "m", TC_LOG_TEXT("key", cases[i][0]));
        cr_assert_str_eq(strstr(captured(), "key=") + strlen("key="), cases[i][1]);
    }
}

Test(log, long_text_is_cut_and_every_field_stays)
{
    static char text[2 * TC_LOG_LINE_BYTES];
    memset(text, '"', sizeof text - 1);
    tc_log_field fields[TC_LOG_MAX_FIELDS + 1] = {0};
    for (size_t i = 0; i < TC_LOG_MAX_FIELDS; i++) {
        fields[i] = TC_LOG_TEXT("a_key_of_the_greatest_length_32_", text);
    }
    fields[TC_LOG_MAX_FIELDS - 1] = TC_LOG_NUMBER("last", INT64_MIN);
    capture(TC_LOG_JSON);
    tc_log_write(TC_LOG_INFO, text, fields);
    cr_assert_not_null(strstr(captured(), "\\\"...\",\"last\":-9223372036854775808}\n"));
}
