#include "client/device/coupons.h"

#include "crypto/public/lms.h"

enum {
    SECTOR = TC_PORT_SECTOR_BYTES,
    UNIT = TC_PORT_UNIT_BYTES,
    VALUE = sizeof(tc_hash),
    SCAN_BYTES = 128
};

static tc_status load(uint32_t offset, void *out, size_t len)
{
    return tc_port_flash_read(offset, out, len) ? TC_OK : TC_ERR_IO;
}

static tc_status program(uint32_t offset, const void *data, size_t len)
{
    return tc_port_flash_program(offset, data, len) ? TC_OK : TC_ERR_IO;
}

static uint32_t leaf_count(const tc_coupons *coupons)
{
    return 1U << coupons->key.params.height;
}

static uint32_t slot_of(const tc_coupons *coupons, uint32_t leaf)
{
    return coupons->layout.slots + leaf % coupons->slots * coupons->layout.slot_bytes;
}

/* ---- Marks ---- */

static tc_status is_used(const tc_coupons *coupons, uint32_t leaf, bool *used)
{
    uint64_t mark;
    TC_TRY(load(coupons->layout.marks + leaf * UNIT, &mark, UNIT));
    *used = mark != UINT64_MAX;
    return TC_OK;
}

/* Leaves are used in order. */
static tc_status find_next(tc_coupons *coupons)
{
    for (uint32_t end = leaf_count(coupons); coupons->next < end;) {
        uint32_t middle = (coupons->next + end) / 2;
        bool used;
        TC_TRY(is_used(coupons, middle, &used));
        if (used) {
            coupons->next = middle + 1;
        } else {
            end = middle;
        }
    }
    return TC_OK;
}

static void pass_leaf(tc_coupons *coupons)
{
    coupons->next++;
    coupons->ready_end = TC_MAX(coupons->ready_end, coupons->next);
    coupons->blank_end = TC_MAX(coupons->blank_end, coupons->next);
    coupons->has_path = false;
}

/* The flash has the last word on whether a leaf is free: a mark that failed may have left bits. */
static tc_status reach_free_leaf(tc_coupons *coupons)
{
    for (; coupons->next < leaf_count(coupons); pass_leaf(coupons)) {
        bool used;
        TC_TRY(is_used(coupons, coupons->next, &used));
        if (!used) {
            return TC_OK;
        }
    }
    return TC_ERR_LIMIT;
}

/* ---- Paths ---- */

static tc_status get_node(const tc_coupons *coupons, uint32_t node, tc_hash *hash)
{
    uint32_t leaves = leaf_count(coupons);
    if (node >= leaves) {
        return load(coupons->layout.leaf_nodes + (node - leaves) * VALUE, hash, VALUE);
    }
    if (node < leaves >> TC_COUPONS_LOWER_LEVELS) {
        return load(coupons->layout.upper_nodes + node * VALUE, hash, VALUE);
    }
    tc_hash children[2];
    TC_TRY(get_node(coupons, 2 * node, &children[0]));
    TC_TRY(get_node(coupons, 2 * node + 1, &children[1]));
    *hash = tc_lms_inner_node(&coupons->key.params, node, children);
    return TC_OK;
}

static tc_status get_sibling(const tc_coupons *coupons, uint32_t leaf, unsigned level,
                             tc_hash *hash)
{
    return get_node(coupons, (leaf_count(coupons) + leaf) >> level ^ 1, hash);
}

tc_status tc_coupons_cache_path(tc_coupons *coupons)
{
    if (tc_coupons_remaining(coupons) == 0) {
        return TC_ERR_LIMIT;
    }
    for (unsigned i = 0; i < TC_COUPONS_LOWER_LEVELS && !coupons->has_path; i++) {
        TC_TRY(get_sibling(coupons, coupons->next, 1 + i, &coupons->lower_path[i]));
    }
    coupons->has_path = true;
    return TC_OK;
}

/* ---- Slots ---- */

/* A torn erase could complete a torn seal while it damages the rest of the sector, so the seal
 * covers that sector. The others are erased only once the seal is gone. */
static tc_status compute_seal(const tc_coupons *coupons, uint32_t leaf, uint64_t *seal)
{
    uint8_t piece[SCAN_BYTES];
    uint32_t end = slot_of(coupons, leaf) + coupons->layout.seal;
    tc_store_u64(piece, leaf);
    uint64_t sum = tc_coupon_checksum(0, piece, UNIT);
    tc_status status = TC_OK;
    for (uint32_t at = end - end % SECTOR; at < end && status == TC_OK; at += SCAN_BYTES) {
        size_t len = TC_MIN(end - at, sizeof piece);
        status = load(at, piece, len);
        sum = tc_coupon_checksum(sum, piece, len);
    }
    TC_WIPE(piece);
    tc_store_u64((uint8_t *)seal, sum);
    return status;
}

static bool has_room(const tc_coupons *coupons)
{
    return tc_coupons_ready(coupons) < coupons->slots && coupons->ready_end < leaf_count(coupons);
}

static tc_status find_ready(tc_coupons *coupons)
{
    for (coupons->ready_end = coupons->next; has_room(coupons); coupons->ready_end++) {
        uint64_t wanted, found;
        TC_TRY(compute_seal(coupons, coupons->ready_end, &wanted));
        TC_TRY(load(slot_of(coupons, coupons->ready_end) + coupons->layout.seal, &found, UNIT));
        if (found != wanted) {
            break;
        }
    }
    coupons->blank_end = coupons->ready_end;
    return TC_OK;
}

static tc_status erase_unless_blank(uint32_t sector)
{
    uint32_t words[SCAN_BYTES / 4], common = UINT32_MAX;
    tc_status status = TC_OK;
    for (uint32_t at = 0; at < SECTOR && common == UINT32_MAX && status == TC_OK;
         at += SCAN_BYTES) {
        status = load(sector + at, words, sizeof words);
        for (size_t i = 0; i < TC_COUNT(words) && status == TC_OK; i++) {
            common &= words[i];
        }
    }
    TC_WIPE(words);
    return common == UINT32_MAX || tc_port_flash_erase(sector) ? status : TC_ERR_IO;
}

tc_status tc_coupons_destroy_used(tc_coupons *coupons)
{
    for (; coupons->blank_end < coupons->next + coupons->slots; coupons->blank_end++) {
        uint32_t slot = slot_of(coupons, coupons->blank_end);
        for (uint32_t end = coupons->layout.slot_bytes; end > 0; end -= SECTOR) {
            TC_TRY(erase_unless_blank(slot + end - SECTOR));
        }
    }
    return TC_OK;
}

/* `value` is room to work in, for the caller to wipe. */
static tc_status write_coupon(const tc_coupons *coupons, uint32_t leaf, tc_hash *value)
{
    const tc_lms_params *params = &coupons->key.params;
    uint32_t at = slot_of(coupons, leaf);
    tc_lms_randomizer(&coupons->key, leaf, value);
    TC_TRY(program(at, value, VALUE));
    at += VALUE;
    for (unsigned level = 1; level <= TC_COUPONS_LOWER_LEVELS; level++, at += VALUE) {
        TC_TRY(get_sibling(coupons, leaf, level, value));
        TC_TRY(program(at, value, VALUE));
    }
    for (unsigned chain = 0; chain < tc_lms_chains(params->width); chain++) {
        tc_lms_chain_value(&coupons->key, leaf, chain, 0, value);
        for (unsigned from = 0, to = 0; to <= tc_lms_chain_end(params->width);
             from = to, to += coupons->stride, at += VALUE) {
            tc_lms_advance(params, leaf, chain, from, to, value);
            TC_TRY(program(at, value, VALUE));
        }
    }
    uint64_t seal;
    TC_TRY(compute_seal(coupons, leaf, &seal));
    return program(at, &seal, UNIT);
}

tc_status tc_coupons_prepare(tc_coupons *coupons)
{
    TC_TRY(tc_coupons_destroy_used(coupons));
    if (!has_room(coupons)) {
        return TC_ERR_LIMIT;
    }
    tc_hash value;
    tc_status status = write_coupon(coupons, coupons->ready_end, &value);
    TC_WIPE(value);
    if (status == TC_OK) {
        coupons->ready_end++;
    } else {
        coupons->blank_end = coupons->ready_end;
    }
    return status;
}

/* ---- Opening ---- */

static tc_status read_header(tc_coupons *coupons, uint32_t offset, tc_coupon_header *header)
{
    TC_TRY(load(offset, header, sizeof *header));
    if (memcmp(header->magic, TC_COUPONS_MAGIC, sizeof header->magic) != 0 ||
        header->version < TC_COUPONS_VERSION) {
        return TC_ERR_VERIFY;
    }
    if (header->version > TC_COUPONS_VERSION) {
        return TC_ERR_FORMAT;
    }
    tc_coupon_shape shape = {header->key.params.height, header->key.params.width,
                             header->stride_less_one + 1U, header->slots};
    if (tc_load_u64(header->checksum) != tc_coupon_header_checksum(header) ||
        !tc_coupon_layout_of(&shape, offset, &coupons->layout)) {
        return TC_ERR_VERIFY;
    }
    coupons->key = header->key;
    coupons->stride = (uint16_t)shape.stride;
    coupons->slots = header->slots;
    return TC_OK;
}

tc_status tc_coupons_open(tc_coupons *coupons, uint32_t offset)
{
    tc_coupon_header header;
    *coupons = (tc_coupons){0};
    tc_status status = offset % SECTOR == 0 ? TC_OK : TC_ERR_INVALID;
    TC_THEN(status, read_header(coupons, offset, &header));
    TC_WIPE(header);
    TC_THEN(status, find_next(coupons));
    TC_THEN(status, find_ready(coupons));
    if (status != TC_OK) {
        tc_coupons_close(coupons);
    }
    return status;
}

void tc_coupons_close(tc_coupons *coupons)
{
    TC_WIPE(*coupons);
    /* With no leaf left, a call made by mistake refuses. */
    coupons->next = coupons->ready_end = coupons->blank_end = leaf_count(coupons);
}

uint32_t tc_coupons_ready(const tc_coupons *coupons)
{
    return coupons->ready_end - coupons->next;
}

uint32_t tc_coupons_remaining(const tc_coupons *coupons)
{
    return leaf_count(coupons) - coupons->next;
}

/* ---- Signing ---- */

size_t tc_coupons_signature_bytes(const tc_coupons *coupons)
{
    const tc_lms_params *params = &coupons->key.params;
    return params->width == 0 ? 0 : tc_hss_signature_bytes(params->height, params->width);
}

/* Signs with a leaf that is marked already, and whose lower path is in memory. `slot` is zero
 * without a coupon. `value` brings the randomizer, and is for the caller to wipe. */
static tc_status emit(const tc_coupons *coupons, uint32_t leaf, uint32_t slot, tc_bytes message,
                      tc_hash *value, tc_coupons_sink *sink, void *context)
{
    const tc_lms_params *params = &coupons->key.params;
    tc_lms_digits digits = tc_lms_digits_of(params, leaf, value, message);
    uint8_t numbers[TC_HSS_HEAD_BYTES];
    tc_hss_head(params, leaf, numbers);
    sink(context, TC_BYTES_OF(numbers));
    sink(context, TC_BYTES_OF(*value));

    uint32_t kept = slot + TC_COUPON_HEAD_BYTES;
    for (unsigned chain = 0, chains = tc_lms_chains(params->width); chain < chains; chain++) {
        unsigned digit = tc_lms_digit(&digits, params->width, chain);
        if (slot == 0) {
            tc_lms_chain_value(&coupons->key, leaf, chain, digit, value);
        } else {
            TC_TRY(load(kept + digit / coupons->stride * VALUE, value, VALUE));
            tc_lms_advance(params, leaf, chain, digit - digit % coupons->stride, digit, value);
            kept += coupons->layout.chain_bytes;
        }
        sink(context, TC_BYTES_OF(*value));
    }

    tc_lms_store_u32(numbers, tc_lms_tree_type(params->height));
    sink(context, tc_bytes_at(numbers, 4));
    for (unsigned level = 0; level < params->height; level++) {
        if (level >= 1 && level <= TC_COUPONS_LOWER_LEVELS) {
            *value = coupons->lower_path[level - 1];
        } else {
            TC_TRY(get_sibling(coupons, leaf, level, value));
        }
        sink(context, TC_BYTES_OF(*value));
    }
    return TC_OK;
}

tc_status tc_coupons_sign(tc_coupons *coupons, const uint8_t message[32], tc_coupons_sink *sink,
                          void *context)
{
    static const uint8_t mark[UNIT];
    TC_TRY(reach_free_leaf(coupons));
    uint32_t leaf = coupons->next, slot = 0;
    tc_hash value;
    if (tc_coupons_ready(coupons) > 0) {
        slot = slot_of(coupons, leaf);
        coupons->has_path = false;
        TC_TRY(load(slot, &value, VALUE));
        TC_TRY(load(slot + VALUE, coupons->lower_path, sizeof coupons->lower_path));
    } else {
        TC_TRY(tc_coupons_cache_path(coupons));
        tc_lms_randomizer(&coupons->key, leaf, &value);
    }

    /* A driver that reports a mark it did not make would let this leaf sign again. */
    bool used = false;
    tc_status status = program(coupons->layout.marks + leaf * UNIT, mark, UNIT);
    TC_THEN(status, is_used(coupons, leaf, &used));
    if (used) {
        pass_leaf(coupons);
        status = emit(coupons, leaf, slot, tc_bytes_at(message, 32), &value, sink, context);
    }
    TC_WIPE(value);
    return used ? status : TC_ERR_IO;
}
