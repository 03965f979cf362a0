#include "client/import/local_time.h"

#include "base/zone.h"

/* An hour of readings at 100 Hz. Files that run in one direction do not depend on it. */
enum {
    MAX_REPEATS = 400000
};

void tc_repeats_free(tc_repeats *repeats)
{
    tc_map_free(&repeats->seen);
    TC_VEC_FREE(&repeats->took_later);
}

static tc_status choose(tc_local_clock *clock, tc_repeats *repeats, uint64_t stream,
                        int64_t local_ns, bool *later)
{
    bool backwards = clock->fell && !clock->rose, one_way = !(clock->rose && clock->fell);
    bool against = backwards ? local_ns > clock->previous_ns : local_ns < clock->previous_ns;
    clock->turned = clock->in_repeat && one_way && (clock->turned || against);
    *later = backwards != clock->turned;

    const uint64_t key[2] = {stream, (uint64_t)local_ns};
    size_t number = tc_map_find(&repeats->seen, TC_BYTES_OF(key));
    if (number != TC_MAP_MISSING) {
        *later = clock->turned ? *later : !repeats->took_later.items[number];
        return TC_OK;
    }
    if (repeats->took_later.count == MAX_REPEATS) {
        tc_repeats_free(repeats);
    }
    TC_TRY(tc_map_add(&repeats->seen, TC_BYTES_OF(key), &number));
    return TC_PUSH(&repeats->took_later, *later);
}

tc_status tc_local_time_place(tc_local_clock *clock, tc_repeats *repeats, uint64_t stream,
                              const tc_zone *zone, const tc_wall_time *wall, int64_t *time_ns)
{
    int64_t time_s = wall->local_s - wall->offset_s, local_ns;
    if (!wall->has_offset && tc_civil_join(wall->local_s, wall->fraction_ns, &local_ns)) {
        tc_instants instants = tc_zone_resolve(zone, wall->local_s);
        bool later = false;
        if (instants.count == 0) {
            int32_t offset_s = tc_zone_offset(zone, instants.earlier_s - 1);
            return TC_FAIL(
                TC_ERR_INVALID,
                "this time does not exist in %s, whose clocks skip it; if the file ignores "
                "daylight saving, give its offset, such as --tz %c%02d:%02d",
                tc_zone_name(zone), offset_s < 0 ? '-' : '+', abs(offset_s) / 3600,
                abs(offset_s) / 60 % 60);
        }
        if (instants.count == 2) {
            TC_TRY(choose(clock, repeats, stream, local_ns, &later));
        }
        if (clock->started && !(clock->in_repeat && instants.count == 2)) {
            clock->rose |= local_ns > clock->previous_ns;
            clock->fell |= local_ns < clock->previous_ns;
        }
        clock->started = true;
        clock->in_repeat = instants.count == 2;
        clock->previous_ns = local_ns;
        time_s = later ? instants.later_s : instants.earlier_s;
    }
    return tc_civil_join(time_s, wall->fraction_ns, time_ns)
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "the time is outside the years 1678 to 2261");
}
