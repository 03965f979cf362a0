/* precision: the units in which InfluxDB's clients send times, and ask for them. */
#ifndef TC_CLIENT_GATEWAY_CORE_PRECISION_H
#define TC_CLIENT_GATEWAY_CORE_PRECISION_H

#include "base/bytes.h"
#include "base/clock.h"

/* The unit's length; 0 for a name that is none. */
static inline int64_t tc_precision_ns(const char *name)
{
    static const struct {
        const char *name;
        int64_t ns;
    } units[] = {{"n", 1},
                 {"ns", 1},
                 {"u", 1000},
                 {"us", 1000},
                 {"µ", 1000},
                 {"ms", TC_NS_PER_MS},
                 {"s", TC_NS_PER_S},
                 {"m", 60 * TC_NS_PER_S},
                 {"h", 3600 * TC_NS_PER_S}};
    for (size_t i = 0; i < TC_COUNT(units); i++) {
        if (strcmp(name, units[i].name) == 0) {
            return units[i].ns;
        }
    }
    return 0;
}

#endif
