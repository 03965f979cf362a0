#include "client/core/cohort/contribution.h"

#include "base/format.h"
#include "base/number.h"
#include "client/core/values/fields.h"
#include "crypto/secret/box.h"

enum {
    FORMAT = 1,
    RANDOMISE_LIMBS_BITS = 30
};

#define MAX_POINTS (UINT64_C(1) << 40)

_Static_assert(((tc_u128)TC_MAX_COHORT_MEMBERS << (TC_LIMB_BITS + RANDOMISE_LIMBS_BITS)) <
                   TC_FIELD_P / 2,
               "the members' blurred limbs add up without wrapping");

size_t tc_contribution_width(const tc_roster *roster)
{
    return tc_fields_digest_elements(roster->parts) - 1;
}

/* An amount is never zero, so a middle limb gains more than it loses and stays positive. */
static void randomise_limbs(tc_field *digest, size_t width)
{
    static const size_t lower_limbs[] = {1, 3, 4}; /* of the sum, and of the squares */
    uint64_t noise[TC_COUNT(lower_limbs)];
    tc_random(noise, sizeof noise);
    for (size_t i = 0; i < TC_COUNT(lower_limbs) && lower_limbs[i] < width; i++) {
        tc_field amount = noise[i] % ((UINT64_C(1) << RANDOMISE_LIMBS_BITS) - 1) + 1;
        tc_field *limb = &digest[lower_limbs[i]];
        limb[0] = tc_field_add(limb[0], amount << TC_LIMB_BITS);
        limb[1] = tc_field_sub(limb[1], amount);
    }
    TC_WIPE(noise);
}

tc_status tc_contribution_add(tc_contribution *contribution, const tc_roster *roster,
                              const tc_aggregate *columns, tc_masks *masks)
{
    size_t width = tc_contribution_width(roster), count = roster->columns.keys.count;
    TC_TRY(TC_RESERVE(&contribution->elements, count * width));
    tc_field *elements = contribution->elements.items + contribution->elements.count;
    for (size_t column = 0; column < count; column++) {
        tc_fields_write_digest(&columns[column], roster->parts, elements + column * width);
        randomise_limbs(elements + column * width, width);
    }
    tc_masks_apply(masks, elements, count * width);
    contribution->elements.count += count * width;
    contribution->buckets.to++;
    return TC_OK;
}

tc_status tc_contribution_seal(const tc_contribution *contribution, const tc_roster *roster,
                               const tc_keys *member, tc_buf *out)
{
    tc_buf plain = {0};
    tc_buf_u8(&plain, FORMAT);
    tc_buf_put(&plain, TC_BYTES_OF(roster->id));
    tc_buf_put(&plain, TC_BYTES_OF(contribution->session));
    tc_buf_varint(&plain, (uint64_t)contribution->buckets.from);
    tc_buf_varint(&plain, (uint64_t)(contribution->buckets.to - contribution->buckets.from));
    TC_EACH (element, &contribution->elements) {
        uint8_t bytes[TC_FIELD_BYTES];
        tc_field_store(bytes, *element);
        tc_buf_put(&plain, TC_BYTES_OF(bytes));
    }
    tc_status status = tc_keys_sign(member, TC_LABEL_CONTRIBUTION, &plain);
    TC_THEN(status, tc_box_seal(&roster->analyst, tc_buf_view(&plain), out));
    tc_buf_free(&plain);
    return status;
}

static tc_status decode(const tc_roster *roster, tc_bytes plain, tc_contribution *contribution)
{
    tc_cursor in = tc_cursor_over(plain);
    tc_hash id;
    TC_TRY(tc_format_read(&in, "a contribution", FORMAT));
    TC_CURSOR_INTO(&in, id);
    TC_CURSOR_INTO(&in, contribution->session);
    int64_t first = (int64_t)tc_cursor_varint(&in, TC_MAX_COHORT_BUCKETS);
    size_t buckets = tc_cursor_varint(&in, TC_CONTRIBUTION_BUCKETS);
    contribution->buckets = (tc_range){first, first + (int64_t)buckets};
    tc_cursor_require(&in, TC_SAME(id, roster->id) && buckets > 0 &&
                               contribution->buckets.to <= roster->bucket_count);
    contribution->elements.count = 0;
    for (size_t left = buckets * roster->columns.keys.count * tc_contribution_width(roster);
         left > 0 && !in.failed; left--) {
        uint8_t bytes[TC_FIELD_BYTES];
        tc_field element;
        TC_CURSOR_INTO(&in, bytes);
        tc_cursor_require(&in, tc_field_load(bytes, &element));
        TC_TRY(TC_PUSH(&contribution->elements, element));
    }
    tc_cursor_take(&in, TC_SIGNATURE_BYTES);
    return tc_cursor_done(&in) ? TC_OK
                               : TC_FAIL(TC_ERR_VERIFY, "a contribution does not fit the roster");
}

tc_status tc_contribution_open(const tc_roster *roster, const tc_keys *analyst, size_t member,
                               tc_bytes box, tc_contribution *contribution)
{
    tc_buf plain = {0};
    tc_status status = tc_box_open(analyst, box, &plain);
    TC_THEN(status, tc_signature_is_valid(&roster->members.items[member], TC_LABEL_CONTRIBUTION,
                                          tc_buf_view(&plain))
                        ? decode(roster, tc_buf_view(&plain), contribution)
                        : TC_FAIL(TC_ERR_VERIFY, "a contribution is not signed by its member"));
    tc_buf_free(&plain);
    return status;
}

static bool at_most(tc_wide a, tc_wide b)
{
    return tc_wide_sign(tc_wide_sub(b, a)) >= 0;
}

bool tc_contribution_total(const tc_field *elements, uint32_t parts, tc_aggregate *total)
{
    *total = (tc_aggregate){0};
    tc_fields_read_digest(elements, parts, total);
    tc_wide zero = {0}, count = tc_wide_from(total->count);
    tc_wide largest = tc_wide_from((tc_i128)TC_FIXED_ONE << 63);
    tc_wide most = tc_wide_mul(count, largest);
    /* In this order, so that the last products cannot wrap. */
    bool bounded = total->count <= MAX_POINTS && total->left_out <= MAX_POINTS &&
                   at_most(total->sum, most) && at_most(tc_wide_sub(zero, most), total->sum) &&
                   at_most(zero, total->squares) &&
                   at_most(total->squares, tc_wide_mul(most, largest));
    return bounded &&
           ((parts & TC_PART_SQUARES) == 0 ||
            at_most(tc_wide_mul(total->sum, total->sum), tc_wide_mul(count, total->squares)));
}
