/* checksum: a quick hash that is neither keyed nor cryptographic.
 *
 * Its values never change: a home's files hold them, and nodes place shards by them. A hash table
 * needs tc_map_hash instead, since others can choose keys that collide under this one. */
#ifndef TC_BASE_CHECKSUM_H
#define TC_BASE_CHECKSUM_H

#include "base/bytes.h"

uint64_t tc_checksum(tc_bytes bytes);

#endif
