#include "tests/device/flash.h"

#include "tests/support/check.h"

#include <stdlib.h>

enum {
    SECTOR = TC_PORT_SECTOR_BYTES,
    UNIT = TC_PORT_UNIT_BYTES
};

typedef enum {
    UNTOUCHED,
    FINISHED,
    SOME_BITS,
    FIRST_BYTES,
    LAST_BYTES,
    ALL_BUT_A_BIT,
    ONE_WRONG_BIT,
    NOISE,
    DAMAGES
} damage;

jmp_buf flash_power_cut;

static struct {
    uint8_t *bytes;
    size_t len;
    bool *programmed; /* by unit */
    uint32_t *erases; /* by sector */
    flash_counts counts;
    uint64_t until_tear, until_failed_read, seed;
    bool power_stays;
} flash;

static void note_programmed_units(size_t offset, size_t len)
{
    for (size_t at = offset; at < offset + len; at += UNIT) {
        flash.programmed[at / UNIT] = tc_load_u64(flash.bytes + at) != UINT64_MAX;
    }
}

void flash_free(void)
{
    free(flash.bytes);
    free(flash.programmed);
    free(flash.erases);
    memset(&flash, 0, sizeof flash);
}

void flash_load(tc_bytes image)
{
    TC_ASSERT(image.len > 0 && image.len % SECTOR == 0);
    uint8_t *copy = malloc(image.len);
    TC_ASSERT(copy != NULL);
    memcpy(copy, image.data, image.len);
    flash_free();
    flash.bytes = copy;
    flash.len = image.len;
    flash.programmed = calloc(image.len / UNIT, sizeof *flash.programmed);
    flash.erases = calloc(image.len / SECTOR, sizeof *flash.erases);
    TC_ASSERT(flash.programmed != NULL && flash.erases != NULL);
    note_programmed_units(0, image.len);
}

tc_bytes flash_contents(void)
{
    return tc_bytes_at(flash.bytes, flash.len);
}

flash_counts flash_count(void)
{
    return flash.counts;
}

uint32_t flash_erases_at(uint32_t offset)
{
    TC_ASSERT(offset < flash.len);
    return flash.erases[offset / SECTOR];
}

void flash_cut_at(uint64_t nth, uint64_t seed)
{
    flash.until_tear = nth;
    flash.seed = seed;
    flash.power_stays = false;
}

void flash_fail_at(uint64_t nth, uint64_t seed)
{
    flash_cut_at(nth, seed);
    flash.power_stays = true;
}

void flash_fail_read_at(uint64_t nth)
{
    flash.until_failed_read = nth;
}

static bool is_due(uint64_t *countdown)
{
    return *countdown > 0 && --*countdown == 0;
}

/* Leaves some bytes short of becoming `wanted`. */
static bool tear(uint32_t offset, const uint8_t *wanted, size_t len)
{
    uint8_t *bytes = flash.bytes + offset;
    damage kind = (damage)random_below(&flash.seed, DAMAGES);
    size_t place = (size_t)random_below(&flash.seed, (int64_t)len);
    for (size_t i = 0; i < len; i++) {
        uint8_t noise = (uint8_t)tc_splitmix(&flash.seed);
        if (kind == NOISE) {
            bytes[i] = noise;
        } else if (kind == SOME_BITS) {
            bytes[i] ^= (bytes[i] ^ wanted[i]) & noise;
        } else if (kind == FINISHED || kind == ALL_BUT_A_BIT ||
                   (kind == FIRST_BYTES && i < place) || (kind == LAST_BYTES && i > place)) {
            bytes[i] = wanted[i];
        }
    }
    if (kind == ALL_BUT_A_BIT || kind == ONE_WRONG_BIT) {
        bytes[place] ^= 1U << random_below(&flash.seed, 8);
    }
    note_programmed_units(offset, len);
    if (!flash.power_stays) {
        longjmp(flash_power_cut, 1);
    }
    return false;
}

static bool is_inside(uint32_t offset, size_t len)
{
    return offset <= flash.len && len <= flash.len - offset;
}

bool tc_port_flash_read(uint32_t offset, void *out, size_t len)
{
    TC_ASSERT(is_inside(offset, len));
    flash.counts.reads++;
    flash.counts.read_bytes += len;
    if (is_due(&flash.until_failed_read)) {
        return false;
    }
    memcpy(out, flash.bytes + offset, len);
    return true;
}

bool tc_port_flash_program(uint32_t offset, const void *data, size_t len)
{
    TC_ASSERT(is_inside(offset, len) && len > 0 && offset % UNIT == 0 && len % UNIT == 0);
    for (size_t unit = offset / UNIT; unit < (offset + len) / UNIT; unit++) {
        TC_ASSERT(!flash.programmed[unit]);
        flash.programmed[unit] = true;
    }
    flash.counts.programs++;
    if (is_due(&flash.until_tear)) {
        return tear(offset, data, len);
    }
    memcpy(flash.bytes + offset, data, len);
    return true;
}

bool tc_port_flash_erase(uint32_t offset)
{
    TC_ASSERT(is_inside(offset, SECTOR) && offset % SECTOR == 0);
    uint8_t blank[SECTOR];
    memset(blank, 0xff, sizeof blank);
    flash.counts.erases++;
    flash.erases[offset / SECTOR]++;
    if (is_due(&flash.until_tear)) {
        return tear(offset, blank, SECTOR);
    }
    memcpy(flash.bytes + offset, blank, SECTOR);
    note_programmed_units(offset, SECTOR);
    return true;
}
