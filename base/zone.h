/* zone: a time zone's offsets. libc's TZ is global and changes with tzdata, so zones are read
 * from TZif files (RFC 8536) here, and a stream carries its own in this form:
 *
 *   blob name, blob footer, svarint first offset, varint count,
 *   count * (svarint seconds since the transition before, or since 1970; svarint offset)
 *
 * Transitions that the footer implies are left out. Offsets are seconds east of UTC. */
#ifndef TC_BASE_ZONE_H
#define TC_BASE_ZONE_H

#include "base/cursor.h"

/* The instants at which a zone's clocks show some time. */
typedef struct {
    int count;         /* 0 in a gap, 2 in a repeated hour */
    int64_t earlier_s; /* in a gap, the instant at which the clocks jumped */
    int64_t later_s;
} tc_instants;

TC_MUST_CHECK tc_status tc_zone_from_tzif(const char *name, tc_bytes tzif, tc_zone **zone);
void tc_zone_encode(const tc_zone *zone, tc_buf *out);
TC_MUST_CHECK tc_status tc_zone_decode(tc_cursor *in, tc_zone **zone);

/* Another reference, for tc_zone_free. */
tc_zone *tc_zone_retain(const tc_zone *zone);

int32_t tc_zone_offset(const tc_zone *zone, int64_t time_s);

/* `local_s` counts seconds from 1970-01-01 00:00 on the zone's clocks. */
tc_instants tc_zone_resolve(const tc_zone *zone, int64_t local_s);

#endif
