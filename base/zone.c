#include "base/zone.h"

#include "base/file.h"
#include "base/text.h"
#include "base/time_text.h"
#include "base/vec.h"
#include "base/zone_rule.h"

#include <stdatomic.h>

enum {
    MAX_TRANSITIONS = 4096,
    MAX_NAME_BYTES = 255,
    MAX_TZIF_BYTES = 1 << 20
};

/* Far beyond the 2^34 seconds that nanosecond times span. */
#define FAR_S (INT64_C(1) << 40)

typedef struct {
    int64_t time_s;
    int32_t offset_s;
} transition;

struct tc_zone {
    atomic_size_t references;
    char *name, *footer;
    int32_t first_offset_s;
    TC_VEC(transition) transitions;
    tc_zone_rule rule; /* if the footer is not empty */
};

static tc_status zone_new(tc_bytes name, tc_zone **zone)
{
    TC_TRY(TC_NEW(*zone, 1));
    (*zone)->references = 1;
    return tc_text_copy(name, &(*zone)->name);
}

tc_zone *tc_zone_retain(const tc_zone *zone)
{
    tc_zone *shared = (tc_zone *)zone;
    shared->references++;
    return shared;
}

void tc_zone_free(tc_zone *zone)
{
    if (zone != NULL && --zone->references == 0) {
        free(zone->name);
        free(zone->footer);
        TC_VEC_FREE(&zone->transitions);
        free(zone);
    }
}

const char *tc_zone_name(const tc_zone *zone)
{
    return zone->name;
}

static tc_status finish(tc_status status, const tc_cursor *in, tc_zone **zone)
{
    if (status == TC_OK && in->failed) {
        status =
            TC_FAIL(TC_ERR_INVALID, "the rules of time zone '%s' are malformed", (*zone)->name);
    }
    if (status != TC_OK) {
        tc_zone_free(*zone);
        *zone = NULL;
    }
    return status;
}

static int32_t checked_offset(tc_cursor *in, int64_t offset_s)
{
    return tc_cursor_require(in, llabs(offset_s) < TC_MAX_OFFSET_S) ? (int32_t)offset_s : 0;
}

static tc_status add_transition(tc_zone *zone, tc_cursor *in, int64_t time_s, int64_t offset_s)
{
    size_t count = zone->transitions.count;
    tc_cursor_require(in, count < MAX_TRANSITIONS && time_s < FAR_S &&
                              (count == 0 || time_s > zone->transitions.items[count - 1].time_s));
    return TC_PUSH(&zone->transitions, (transition){time_s, checked_offset(in, offset_s)});
}

static tc_status set_footer(tc_zone *zone, tc_cursor *in, tc_bytes footer)
{
    tc_cursor_require(in, footer.len == 0 || (tc_text_is_printable(footer) &&
                                              tc_zone_rule_parse(footer, &zone->rule)));
    return tc_text_copy(footer, &zone->footer);
}

typedef struct {
    size_t count, type_count, leap_count;
    tc_cursor times, type_numbers;
    tc_bytes types;
} tzif_block;

static tzif_block read_block(tc_cursor *in, size_t time_bytes)
{
    tc_cursor_require(in, tc_bytes_equal(tc_cursor_take(in, 4), tc_bytes_text("TZif")));
    tc_cursor_require(in, tc_cursor_u8(in) >= '2');
    tc_cursor_take(in, 15);
    size_t flag_count = tc_cursor_big_endian(in, 4);
    flag_count += tc_cursor_big_endian(in, 4);
    tzif_block block = {.leap_count = tc_cursor_big_endian(in, 4)};
    block.count = tc_cursor_big_endian(in, 4);
    block.type_count = tc_cursor_big_endian(in, 4);
    size_t name_bytes = tc_cursor_big_endian(in, 4);
    block.times = tc_cursor_over(tc_cursor_take(in, block.count * time_bytes));
    block.type_numbers = tc_cursor_over(tc_cursor_take(in, block.count));
    block.types = tc_cursor_take(in, block.type_count * 6);
    tc_cursor_take(in, name_bytes + block.leap_count * (time_bytes + 4) + flag_count);
    return block;
}

static int32_t type_offset(const tzif_block *block, tc_cursor *in, size_t number)
{
    tc_cursor types = tc_cursor_over(block->types);
    tc_cursor_take(&types, number * 6);
    int32_t offset_s = (int32_t)tc_cursor_big_endian(&types, 4);
    tc_cursor_require(in, !types.failed);
    return checked_offset(in, offset_s);
}

static void drop_implied_transitions(tc_zone *zone)
{
    for (; zone->footer[0] != '\0' && zone->transitions.count > 1; zone->transitions.count--) {
        const transition *before = &zone->transitions.items[zone->transitions.count - 2];
        int64_t until_s;
        if (tc_zone_rule_offset(&zone->rule, before->time_s, &until_s) != before->offset_s ||
            until_s < before[1].time_s) {
            break;
        }
    }
}

static tc_status read_tzif(tc_zone *zone, tc_cursor *in)
{
    read_block(in, 4);
    tzif_block block = read_block(in, 8);
    if (!in->failed && block.leap_count > 0) {
        return TC_FAIL(TC_ERR_INVALID, "time zone '%s' counts leap seconds, and times here do not",
                       zone->name);
    }
    zone->first_offset_s = type_offset(&block, in, 0);
    for (size_t i = 0; i < block.count && !in->failed; i++) {
        int64_t time_s = (int64_t)tc_cursor_big_endian(&block.times, 8);
        int32_t offset_s = type_offset(&block, in, tc_cursor_u8(&block.type_numbers));
        if (time_s <= -FAR_S) {
            zone->first_offset_s = offset_s;
        } else {
            TC_TRY(add_transition(zone, in, time_s, offset_s));
        }
    }
    tc_cursor_require(in, tc_cursor_u8(in) == '\n');
    tc_bytes footer = tc_cursor_take(in, in->rest.len - 1);
    tc_cursor_require(in, tc_cursor_u8(in) == '\n');
    TC_TRY(set_footer(zone, in, footer));
    if (!in->failed) {
        drop_implied_transitions(zone);
    }
    return TC_OK;
}

tc_status tc_zone_from_tzif(const char *name, tc_bytes tzif, tc_zone **zone)
{
    tc_cursor in = tc_cursor_over(tzif);
    tc_status status = zone_new(tc_bytes_text(name), zone);
    TC_THEN(status, read_tzif(*zone, &in));
    return finish(status, &in, zone);
}

static tc_status load_file(const char *name, tc_zone **zone)
{
    static const char allowed[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
                                  "0123456789/_+-";
    const char *directory = getenv("TZDIR");
    tc_buf path = {0}, tzif = {0};
    tc_buf_printf(&path, "%s/%s", directory && *directory ? directory : "/usr/share/zoneinfo",
                  name);
    tc_status status;
    if (strlen(name) > MAX_NAME_BYTES || name[strspn(name, allowed)] != '\0' ||
        tc_file_read(tc_buf_text(&path), MAX_TZIF_BYTES, &tzif) != TC_OK) {
        status = TC_FAIL(TC_ERR_INVALID,
                         "unknown time zone '%.80s': use UTC, an offset such as +05:30, or a "
                         "tzdata name such as Europe/Amsterdam",
                         name);
    } else {
        status = tc_zone_from_tzif(name, tc_buf_view(&tzif), zone);
    }
    tc_buf_free(&path);
    tc_buf_free(&tzif);
    return status;
}

tc_status tc_zone_load(const char *name, tc_zone **zone)
{
    *zone = NULL;
    tc_cursor text = tc_cursor_over(tc_bytes_text(name));
    int32_t offset_s;
    if (!tc_time_read_offset(&text, &offset_s) || !tc_cursor_done(&text)) {
        return load_file(name, zone);
    }
    tc_status status =
        zone_new(tc_bytes_text(tc_is_letter(name[0]) && !offset_s ? "UTC" : name), zone);
    TC_THEN(status, set_footer(*zone, &text, tc_bytes_text("")));
    if (status == TC_OK) {
        (*zone)->first_offset_s = offset_s;
    }
    return finish(status, &text, zone);
}

void tc_zone_encode(const tc_zone *zone, tc_buf *out)
{
    tc_buf_blob(out, tc_bytes_text(zone->name));
    tc_buf_blob(out, tc_bytes_text(zone->footer));
    tc_buf_svarint(out, zone->first_offset_s);
    tc_buf_varint(out, zone->transitions.count);
    int64_t time_s = 0;
    TC_EACH (change, &zone->transitions) {
        tc_buf_svarint(out, change->time_s - time_s);
        tc_buf_svarint(out, change->offset_s);
        time_s = change->time_s;
    }
}

static tc_status read_encoded(tc_zone *zone, tc_cursor *in)
{
    TC_TRY(set_footer(zone, in, tc_cursor_blob(in)));
    zone->first_offset_s = checked_offset(in, tc_cursor_svarint(in, INT32_MIN, INT32_MAX));
    int64_t time_s = 0;
    for (uint64_t left = tc_cursor_varint(in, MAX_TRANSITIONS); left > 0 && !in->failed; left--) {
        time_s += tc_cursor_svarint(in, -FAR_S, 2 * FAR_S);
        TC_TRY(add_transition(zone, in, time_s, tc_cursor_svarint(in, INT32_MIN, INT32_MAX)));
    }
    return TC_OK;
}

tc_status tc_zone_decode(tc_cursor *in, tc_zone **zone)
{
    tc_bytes name = tc_cursor_blob(in);
    tc_cursor_require(in, name.len <= MAX_NAME_BYTES && tc_text_is_printable(name));
    tc_status status = zone_new(name, zone);
    TC_THEN(status, read_encoded(*zone, in));
    return finish(status, in, zone);
}

/* The offset at a time, and the next time at which it may change. */
static int32_t offset_until(const tc_zone *zone, int64_t time_s, int64_t *until_s)
{
    size_t passed = 0;
    for (size_t end = zone->transitions.count; passed < end;) {
        size_t middle = passed + (end - passed) / 2;
        if (zone->transitions.items[middle].time_s <= time_s) {
            passed = middle + 1;
        } else {
            end = middle;
        }
    }
    bool last = passed == zone->transitions.count;
    if (last && zone->footer[0] != '\0') {
        return tc_zone_rule_offset(&zone->rule, time_s, until_s);
    }
    *until_s = last ? INT64_MAX : zone->transitions.items[passed].time_s;
    return passed > 0 ? zone->transitions.items[passed - 1].offset_s : zone->first_offset_s;
}

int32_t tc_zone_offset(const tc_zone *zone, int64_t time_s)
{
    int64_t until_s;
    return offset_until(zone, time_s, &until_s);
}

tc_instants tc_zone_resolve(const tc_zone *zone, int64_t local_s)
{
    tc_instants found = {0};
    int64_t until_s;
    for (int64_t from_s = local_s - TC_MAX_OFFSET_S; from_s < local_s + TC_MAX_OFFSET_S;
         from_s = until_s) {
        int64_t time_s = local_s - offset_until(zone, from_s, &until_s);
        if (time_s >= from_s && time_s < until_s) {
            found.earlier_s = found.count == 0 ? time_s : found.earlier_s;
            found.later_s = time_s;
            found.count = TC_MIN(found.count + 1, 2);
        } else if (time_s < from_s && found.count == 0) {
            /* It stays a gap if made-up rules come back to it, so that days start in order. */
            found.earlier_s = found.later_s = from_s;
            break;
        }
    }
    return found;
}
