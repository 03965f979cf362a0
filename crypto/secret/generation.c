#include "crypto/secret/generation.h"

void tc_keys_series(const tc_secret *generation, uint32_t series, tc_series_secret *secret)
{
    TC_MAC(generation, *secret, "timecrypt v1 series", TC_U64_PART(series));
}

void tc_keys_writers_series(const tc_secret *generation, uint32_t series, tc_series_secret *secret)
{
    TC_MAC(generation, *secret, "timecrypt v1 writer series", TC_U64_PART(series));
}

void tc_keys_label_key(const tc_secret *generation, tc_block *key)
{
    TC_MAC(generation, *key, "timecrypt v1 labels", tc_bytes_text(""));
}

void tc_keys_link_key(const tc_secret *generation, tc_secret *key)
{
    TC_MAC(generation, *key, "timecrypt v1 link", tc_bytes_text(""));
}
