#include "client/gateway/core/log.h"

#include <stdio.h>
#include <time.h>

void tc_gateway_log_last_error(void)
{
    struct tm now;
    char stamp[32];
    strftime(stamp, sizeof stamp, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &now));
    fprintf(stderr, "%s %s\n", stamp, tc_last_error());
}
