#include "client/gateway/promql/labels.h"

bool tc_pq_names_have(const tc_pq_names *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++) {
        if (strcmp(names->items[i], name) == 0) {
            return true;
        }
    }
    return false;
}

const char *tc_pq_labels_get(tc_pq_labels labels, const char *name)
{
    return tc_naming_tag(
        &(tc_series_name){.tags = (tc_tag *)labels.items, .tag_count = labels.count}, name);
}

tc_status tc_pq_labels_set(tc_arena *arena, const char *name, const char *value,
                           tc_pq_labels *labels)
{
    if (strcmp(tc_pq_labels_get(*labels, name), value) == 0) {
        return TC_OK;
    }
    tc_tag *items;
    size_t from = 0, count = 0;
    TC_TRY(TC_ARENA_NEW(arena, items, labels->count + 1));
    while (from < labels->count && strcmp(labels->items[from].key, name) < 0) {
        items[count++] = labels->items[from++];
    }
    from += from < labels->count && strcmp(labels->items[from].key, name) == 0;
    if (value[0] != '\0') {
        items[count++] = (tc_tag){name, value};
    }
    while (from < labels->count) {
        items[count++] = labels->items[from++];
    }
    *labels = (tc_pq_labels){items, count};
    return TC_OK;
}

static bool goes_by(const tc_pq_grouping *grouping, const char *name)
{
    return grouping == NULL || (grouping->excludes ? !tc_pq_names_have(&grouping->names, name) &&
                                                         strcmp(name, TC_METRIC_LABEL) != 0
                                                   : tc_pq_names_have(&grouping->names, name));
}

tc_status tc_pq_labels_narrow(tc_arena *arena, const tc_pq_grouping *grouping, tc_pq_labels *labels)
{
    tc_tag *items;
    size_t count = 0;
    TC_TRY(TC_ARENA_NEW(arena, items, labels->count + 1));
    TC_EACH (label, labels) {
        items[count] = *label;
        count += goes_by(grouping, label->key);
    }
    *labels = (tc_pq_labels){items, count};
    return TC_OK;
}

void tc_pq_labels_key(tc_pq_labels labels, const tc_pq_grouping *grouping, tc_buf *key)
{
    key->len = 0;
    tc_buf_u8(key, 0);
    TC_EACH (label, &labels) {
        if (goes_by(grouping, label->key)) {
            tc_buf_blob(key, tc_bytes_text(label->key));
            tc_buf_blob(key, tc_bytes_text(label->value));
        }
    }
}

int tc_pq_labels_compare(tc_pq_labels a, tc_pq_labels b)
{
    for (size_t i = 0; i < a.count && i < b.count; i++) {
        int order = strcmp(a.items[i].key, b.items[i].key);
        order = order != 0 ? order : strcmp(a.items[i].value, b.items[i].value);
        if (order != 0) {
            return order;
        }
    }
    return TC_COMPARE(a.count, b.count);
}

void tc_pq_labels_describe(tc_pq_labels labels, tc_buf *out)
{
    tc_buf_u8(out, '{');
    TC_EACH (label, &labels) {
        tc_buf_printf(out, "%s%s=\"%s\"", label > labels.items ? ", " : "", label->key,
                      label->value);
    }
    tc_buf_u8(out, '}');
}
