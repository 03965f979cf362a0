/* zone_rule: the POSIX TZ string in a TZif footer (RFC 8536, 3.3), which gives a zone's offsets
 * after its last listed transition. Offsets are seconds east of UTC. */
#ifndef TC_BASE_ZONE_RULE_H
#define TC_BASE_ZONE_RULE_H

#include "base/bytes.h"

/* No offset reaches this, which bounds the search for a local time. */
#define TC_MAX_OFFSET_S (26 * 3600)

typedef struct {
    char form; /* 'M': a weekday of a month; 'J': a day, never 29 February; 'D': a day from 0 */
    int month, week, day;
    int32_t time_s;
} tc_rule_date;

typedef struct {
    int32_t standard_s, daylight_s;
    bool has_daylight;
    tc_rule_date start, end;
} tc_zone_rule;

bool tc_zone_rule_parse(tc_bytes text, tc_zone_rule *rule);

/* The offset at a time, and the next time at which it may change. */
int32_t tc_zone_rule_offset(const tc_zone_rule *rule, int64_t time_s, int64_t *until_s);

#endif
