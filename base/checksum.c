#include "base/checksum.h"

static uint64_t mix(uint64_t hash, uint64_t word)
{
    unsigned __int128 product = (unsigned __int128)(hash ^ word) * 0x9e3779b97f4a7c15U;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t tc_checksum(tc_bytes bytes)
{
    uint64_t hash = mix(bytes.len, 0x243f6a8885a308d3U);
    size_t at = 0;
    for (; at + 8 <= bytes.len; at += 8) {
        hash = mix(hash, tc_load_u64(bytes.data + at));
    }
    uint64_t last = 0;
    for (; at < bytes.len; at++) {
        last = last << 8 | bytes.data[at];
    }
    return mix(hash, last);
}
