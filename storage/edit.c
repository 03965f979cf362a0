#include "storage/edit.h"

void tc_edit_put(tc_edit *edit, tc_key key, tc_bytes first, tc_bytes second)
{
    tc_batch_put(edit->batch, key, first, second);
    edit->growth_bytes += (int64_t)(key.len + first.len + second.len);
}

tc_status tc_edit_release(tc_edit *edit, tc_key key)
{
    return TC_PUSH(&edit->gone, (tc_key_range){.from = key});
}

tc_status tc_edit_delete(tc_edit *edit, tc_key key)
{
    tc_batch_delete(edit->batch, key);
    return tc_edit_release(edit, key);
}

tc_status tc_edit_delete_range(tc_edit *edit, tc_key from, tc_key to)
{
    TC_TRY(tc_db_delete_range(edit->batch, edit->view, from, to));
    return TC_PUSH(&edit->gone, ((tc_key_range){from, to}));
}

/* A key names its kind, so keys of different families are never equal. */
static int compare_keys(const tc_key *a, const tc_key *b)
{
    int order = memcmp(a->bytes, b->bytes, TC_MIN(a->len, b->len));
    return order != 0 ? order : TC_COMPARE(a->len, b->len);
}

static int compare_ranges(const void *left, const void *right)
{
    const tc_key_range *a = left, *b = right;
    return compare_keys(&a->from, &b->from);
}

static tc_status measure_key(tc_edit *edit, const tc_key *key, tc_buf *value)
{
    tc_status status = tc_db_get(edit->view, key, value);
    edit->growth_bytes -= status == TC_OK ? (int64_t)(key->len + value->len) : 0;
    return status == TC_ERR_NOT_FOUND ? TC_OK : status;
}

static tc_status measure_range(tc_edit *edit, tc_key from, tc_key to)
{
    tc_db_scan scan;
    tc_db_scan_open(edit->view, from, to, &scan);
    while (tc_db_scan_next(&scan)) {
        edit->growth_bytes -= (int64_t)(scan.key.len + scan.value.len);
    }
    return tc_db_scan_close(&scan, TC_OK);
}

tc_status tc_edit_finish(tc_edit *edit, tc_status status)
{
    tc_buf value = {0};
    tc_key measured = {0}; /* all before this have been */
    TC_SORT(&edit->gone, compare_ranges);
    TC_EACH (range, &edit->gone) {
        bool single = range->to.len == 0;
        tc_key end = single ? tc_key_with_number(range->from, 0, 1) : range->to;
        if (compare_keys(&end, &measured) > 0) {
            tc_key from = compare_keys(&range->from, &measured) < 0 ? measured : range->from;
            TC_THEN(status,
                    single ? measure_key(edit, &from, &value) : measure_range(edit, from, end));
            measured = end;
        }
    }
    tc_buf_free(&value);
    TC_VEC_FREE(&edit->gone);
    return status;
}
