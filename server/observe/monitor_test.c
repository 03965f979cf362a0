#include "server/observe/monitor.h"
#include "tests/support/check.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <unistd.h>

static tc_status ready_if(void *context)
{
    return *(atomic_bool *)context ? TC_OK : TC_FAIL(TC_ERR_NO_SPACE, "the disk is full");
}

Test(monitor, a_probe_follows_readiness)
{
    atomic_bool ready = true;
    tc_monitor *monitor;
    OK(tc_monitor_start(&(tc_monitor_options){"127.0.0.1:0", NULL, ready_if, &ready}, &monitor));
    const char *address = tc_monitor_address(monitor);
    OK(tc_monitor_probe(address));
    ready = false;
    EXPECT_STATUS(TC_ERR_UNAVAILABLE, tc_monitor_probe(address));
    cr_assert_not_null(strstr(tc_last_error(), "is not ready: the disk is full"));
    tc_monitor_stop(monitor);
}

Test(monitor, a_probe_fails_on_a_closed_port_and_on_silence)
{
    struct sockaddr_in at = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    cr_assert_geq(fd, 0);
    cr_assert_eq(bind(fd, (struct sockaddr *)&at, sizeof at), 0);
    cr_assert_eq(getsockname(fd, (struct sockaddr *)&at, &(socklen_t){sizeof at}), 0);
    char address[32];
    snprintf(address, sizeof address, "127.0.0.1:%d", ntohs(at.sin_port));
    EXPECT_STATUS(TC_ERR_UNAVAILABLE, tc_monitor_probe(address));
    cr_assert_not_null(strstr(tc_last_error(), "refused"));
    cr_assert_eq(listen(fd, 1), 0);
    EXPECT_STATUS(TC_ERR_UNAVAILABLE, tc_monitor_probe(address));
    cr_assert_not_null(strstr(tc_last_error(), "timed out"));
    close(fd);
    EXPECT_STATUS(TC_ERR_INVALID, tc_monitor_probe("no port"));
}
