#include "client/device/starts.h"

#include "base/bytes.h"
#include "client/device/timecrypt_port.h"

typedef struct {
    uint32_t highest; /* 0 for none */
    uint32_t end;     /* of the entries that are not blank */
} sector;

static bool survey(uint32_t offset, sector *found)
{
    *found = (sector){0};
    for (uint32_t at = 0; at < TC_PORT_SECTOR_BYTES; at += TC_PORT_UNIT_BYTES) {
        uint8_t bytes[TC_PORT_UNIT_BYTES];
        if (!tc_port_flash_read(offset + at, bytes, sizeof bytes)) {
            return false;
        }
        uint64_t entry = tc_load_u64(bytes);
        found->end = entry != UINT64_MAX ? at + TC_PORT_UNIT_BYTES : found->end;
        if ((uint32_t)(entry >> 32) == (uint32_t)~entry) {
            found->highest = TC_MAX(found->highest, (uint32_t)entry);
        }
    }
    return true;
}

bool tc_starts_count(uint32_t offset, uint32_t *number)
{
    sector sectors[2];
    if (!survey(offset, &sectors[0]) || !survey(offset + TC_PORT_SECTOR_BYTES, &sectors[1])) {
        return false;
    }
    uint32_t which = sectors[1].highest > sectors[0].highest, end = sectors[which].end;
    *number = sectors[which].highest + 1;
    if (end == TC_PORT_SECTOR_BYTES) {
        which = !which;
        end = 0;
        if (!tc_port_flash_erase(offset + which * TC_PORT_SECTOR_BYTES)) {
            return false;
        }
    }
    uint8_t entry[TC_PORT_UNIT_BYTES], stored[TC_PORT_UNIT_BYTES];
    uint32_t at = offset + which * TC_PORT_SECTOR_BYTES + end;
    tc_store_u64(entry, (uint64_t)(uint32_t) ~*number << 32 | *number);
    return *number != 0 && tc_port_flash_program(at, entry, sizeof entry) &&
           tc_port_flash_read(at, stored, sizeof stored) &&
           memcmp(entry, stored, sizeof entry) == 0;
}
