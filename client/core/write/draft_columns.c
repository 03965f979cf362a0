/* draft_columns: the part of a draft (draft.h) that changes its columns. */
#include "client/core/write/draft.h"

tc_status tc_draft_own_columns(tc_draft *draft, tc_columns **columns)
{
    tc_state *next = draft->next;
    const tc_columns *before = draft->base != NULL ? draft->base->columns : NULL;
    if (next->columns == before) {
        tc_columns_release(next->columns);
        TC_TRY(tc_columns_new(before, &next->columns));
    }
    draft->changed = true;
    *columns = next->columns;
    return TC_OK;
}

tc_status tc_draft_resident_column(tc_draft *draft, uint32_t resident, const char *name,
                                   bool is_boolean, size_t *column)
{
    tc_state *next = draft->next;
    *column = tc_resident_find_column(next, resident, name);
    if (*column != TC_MAP_MISSING) {
        return TC_OK;
    }
    TC_ASSERT(draft->commit.puts.count == 0);
    bool has_format_2 = next->definition->config.format > 1;
    if (tc_is_text_column(name) && !has_format_2) {
        return TC_FAIL(TC_ERR_INVALID, "only a stream of format 2 can have text; upgrade it");
    }
    char text[TC_COLUMN_KEY_BYTES];
    tc_bytes key =
        tc_state_is_table(next) ? tc_columns_key(resident, name, text) : tc_bytes_text(name);
    if (tc_state_column_count(next) == TC_MAX_COLUMNS &&
        tc_map_find(&next->columns->names, key) == TC_MAP_MISSING) {
        return TC_FAIL_FOR(TC_CAUSE_TOO_MANY_COLUMNS, TC_ERR_LIMIT,
                           "a stream has at most %d columns", TC_MAX_COLUMNS);
    }
    tc_columns *columns;
    TC_TRY(tc_draft_own_columns(draft, &columns));
    TC_TRY(tc_map_add(&columns->names, key, column));
    tc_column_set_put(&columns->deleted, *column, false);
    tc_column_set_put(&columns->booleans, *column, is_boolean && has_format_2);
    tc_column_set_put(&columns->texts, *column, tc_is_text_column(name));
    return TC_OK;
}

tc_status tc_draft_set_unit(tc_draft *draft, size_t column, const char *unit)
{
    const tc_state *next = draft->next;
    if (unit == NULL || next->definition->config.format == 1 ||
        strcmp(tc_columns_unit(next->columns, column), unit) == 0) {
        return TC_OK;
    }
    tc_columns *columns;
    TC_TRY(tc_draft_own_columns(draft, &columns));
    return tc_columns_set_unit(columns, column, tc_bytes_text(unit));
}
