/* inspect: shows what a stopped server's data directory holds, kind by kind.
 *
 *   inspect DIR */
#include "storage/db.h"

#include <stdio.h>

enum {
    SHOWN_BYTES = 16
};

static tc_status show_kind(tc_db_view *view, tc_key_kind kind, const char *title)
{
    size_t count = 0, bytes = 0;
    uint8_t sample[SHOWN_BYTES] = {0};
    for (unsigned slot = 0; slot <= UINT8_MAX; slot++) {
        tc_key prefix = tc_key_stream(kind, &(tc_stream_id){{(uint8_t)slot}});
        prefix.len -= sizeof(tc_stream_id);
        tc_db_scan scan;
        tc_db_scan_open(view, prefix, tc_key_after(prefix), &scan);
        for (; tc_db_scan_next(&scan); count++) {
            size_t len = TC_MIN(scan.value.len, sizeof sample);
            memcpy(sample, scan.value.data + scan.value.len - len, len);
            bytes += scan.value.len;
        }
        TC_TRY(tc_db_scan_close(&scan, TC_OK));
    }
    printf("%6zu %-24s %9zu bytes, ending ", count, title, bytes);
    for (size_t i = 0; i < sizeof sample; i++) {
        printf("%02x", sample[i]);
    }
    putchar('\n');
    return TC_OK;
}

int main(int argc, char **argv)
{
    tc_db *db = NULL;
    tc_db_view *view = NULL;
    tc_damage damage = {0};
    tc_status status = argc == 2 ? tc_db_open(argv[1], (size_t)8 << 20, &damage, &db)
                                 : TC_FAIL(TC_ERR_INVALID, "usage: inspect DIR");
    TC_THEN(status, tc_db_view_open(db, &view));
    TC_THEN(status, show_kind(view, TC_KIND_HEAD, "signed manifests"));
    TC_THEN(status, show_kind(view, TC_KIND_CHUNK, "sealed chunks of points"));
    TC_THEN(status, show_kind(view, TC_KIND_RECORD, "sealed summaries"));
    TC_THEN(status, show_kind(view, TC_KIND_NODE, "encrypted sums"));
    if (status != TC_OK) {
        fprintf(stderr, "inspect: %s\n", tc_last_error());
    }
    tc_db_view_close(view);
    tc_db_close(db);
    return status != TC_OK;
}
