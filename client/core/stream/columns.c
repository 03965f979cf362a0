#include "client/core/stream/columns.h"

#include "base/name.h"

#include "base/text_cursor.h"
#include "crypto/secret/seal.h"

static const char seal_context[] = "timecrypt v1 columns";

tc_status tc_columns_new(const tc_columns *from, tc_columns **columns)
{
    TC_TRY(TC_NEW(*columns, 1));
    (*columns)->references = 1;
    if (from != NULL) {
        (*columns)->deleted = from->deleted;
        (*columns)->booleans = from->booleans;
        (*columns)->texts = from->texts;
    }
    for (size_t i = 0, number; from != NULL && i < from->names.keys.count; i++) {
        TC_TRY(tc_map_add(&(*columns)->names, from->names.keys.items[i], &number));
        TC_TRY(tc_columns_set_unit(*columns, i, tc_bytes_text(tc_columns_unit(from, i))));
    }
    return TC_OK;
}

tc_status tc_columns_set_unit(tc_columns *columns, size_t column, tc_bytes unit)
{
    while (unit.len > 0 && columns->units.count <= column) {
        TC_TRY(TC_PUSH(&columns->units, (tc_bytes){0}));
    }
    if (column < columns->units.count) {
        TC_TRY(tc_arena_keep(&columns->unit_texts, &unit));
        columns->units.items[column] = unit;
    }
    return TC_OK;
}

void tc_columns_release(tc_columns *columns)
{
    if (columns != NULL && --columns->references == 0) {
        tc_map_free(&columns->names);
        tc_pages_free(&columns->page);
        TC_VEC_FREE(&columns->chain);
        TC_VEC_FREE(&columns->units);
        tc_arena_free(&columns->unit_texts);
        TC_VEC_FREE(&columns->shown);
        TC_VEC_FREE(&columns->starts);
        free(columns);
    }
}

tc_status tc_columns_hash(tc_columns *columns, const tc_definition *definition)
{
    if (definition->config.kind == TC_KIND_TABLE) {
        return TC_OK; /* only its owner signs its manifests, and deleted names must go */
    }
    tc_hash chain = {0};
    memcpy(&chain, &definition->keyring.generations[0].label_key, sizeof(tc_block));
    tc_status status = TC_OK;
    for (size_t i = columns->chain.count; i < columns->names.keys.count && status == TC_OK; i++) {
        chain = TC_HASH("timecrypt v1 names",
                        TC_BYTES_OF(*(i > 0 ? &columns->chain.items[i - 1] : &chain)),
                        columns->names.keys.items[i]);
        status = TC_PUSH(&columns->chain, chain);
    }
    TC_WIPE(chain);
    return status;
}

tc_names_digest tc_columns_digest(const tc_columns *columns, uint64_t count)
{
    count = columns != NULL ? TC_MIN(count, columns->chain.count) : 0;
    return count > 0 ? (tc_names_digest){count, columns->chain.items[count - 1]}
                     : (tc_names_digest){0};
}

bool tc_columns_start_with(const tc_columns *columns, const tc_names_digest *names)
{
    tc_names_digest found = tc_columns_digest(columns, names->count);
    return found.count == names->count && TC_SAME(found.hash, names->hash);
}

tc_bytes tc_columns_key(uint32_t resident, const char *name, char key[TC_COLUMN_KEY_BYTES])
{
    size_t digits = 1 + (resident > 9) + (resident > 99) + (resident > 999), len = strlen(name);
    if (len > TC_MAX_COLUMN_NAME_BYTES) {
        return (tc_bytes){0};
    }
    for (size_t at = digits; at-- > 0; resident /= 10) {
        key[at] = (char)('0' + resident % 10);
    }
    key[digits] = '/';
    memcpy(key + digits + 1, name, len + 1);
    return tc_bytes_at(key, digits + 1 + len);
}

/* Takes the resident's number off a table's name for a column. TC_MAX_RESIDENTS if it has none. */
static size_t take_resident(tc_bytes *key)
{
    size_t resident = 0, at = 0;
    for (; at < key->len && tc_is_digit(key->data[at]) && resident < TC_MAX_RESIDENTS; at++) {
        resident = resident * 10 + (key->data[at] - '0');
    }
    if (at == 0 || at == key->len || key->data[at] != '/' || (at > 1 && key->data[0] == '0')) {
        return TC_MAX_RESIDENTS;
    }
    *key = tc_bytes_at(key->data + at + 1, key->len - at - 1);
    return TC_MIN(resident, (size_t)TC_MAX_RESIDENTS);
}

/* A counting sort. A stream that stands alone has only resident 0. */
static tc_status list_shown(tc_columns *columns, bool in_table)
{
    uint16_t residents[TC_MAX_COLUMNS], next[TC_MAX_RESIDENTS + 2] = {0};
    size_t count = columns->names.keys.count, end = 0;
    for (size_t column = 0; column < count; column++) {
        tc_bytes key = columns->names.keys.items[column];
        residents[column] = in_table ? (uint16_t)take_resident(&key) : 0;
        if (key.len > 0 && key.data[0] == TC_TEXT_COLUMN_MARK) {
            tc_column_set_add(&columns->texts, column);
        }
        next[residents[column] + 1] += !tc_column_set_has(&columns->deleted, column);
        end = TC_MAX(end, (size_t)residents[column] + 1);
    }
    columns->starts.count = columns->shown.count = 0;
    for (size_t resident = 0; resident <= end; resident++) {
        next[resident] += resident > 0 ? next[resident - 1] : 0;
        TC_TRY(TC_PUSH(&columns->starts, next[resident]));
    }
    TC_TRY(TC_RESERVE(&columns->shown, count + 1));
    for (int is_text = 0; is_text <= 1; is_text++) {
        for (size_t column = 0; column < count; column++) {
            if (!tc_column_set_has(&columns->deleted, column) &&
                tc_column_set_has(&columns->texts, column) == is_text) {
                columns->shown.items[next[residents[column]]++] = (uint16_t)column;
                columns->shown.count++;
            }
        }
    }
    return TC_OK;
}

static void put_attributes(const tc_columns *columns, tc_buf *plain)
{
    bool has_units = false;
    TC_EACH (unit, &columns->units) {
        has_units |= unit->len > 0;
    }
    bool needs_booleans =
        has_units || memcmp(&columns->booleans, &(tc_column_set){0}, sizeof columns->booleans) != 0;
    if (columns->shown.count < columns->names.keys.count || needs_booleans) {
        tc_buf_u8(plain, 0);
        tc_column_set_encode(&columns->deleted, plain);
    }
    if (needs_booleans) {
        tc_column_set_encode(&columns->booleans, plain);
    }
    for (size_t column = 0; column < columns->units.count; column++) {
        if (columns->units.items[column].len > 0) {
            tc_buf_varint(plain, column);
            tc_buf_blob(plain, columns->units.items[column]);
        }
    }
}

tc_status tc_columns_seal(tc_columns *columns, const tc_definition *definition,
                          const tc_keys *writer)
{
    uint32_t generation = tc_definition_generation(definition);
    const tc_generation_keys *keys;
    TC_TRY(tc_keyring_generation(&definition->keyring, generation, &keys));
    TC_TRY(tc_columns_hash(columns, definition));
    TC_TRY(list_shown(columns, definition->config.kind == TC_KIND_TABLE));
    tc_buf plain = {0}, page = {0};
    TC_EACH (name, &columns->names.keys) {
        tc_buf_blob(&plain, *name);
    }
    put_attributes(columns, &plain);
    tc_buf_u8(&page, TC_PAGE_COLUMNS);
    tc_buf_varint(&page, generation);
    tc_buf_put(&page, TC_BYTES_OF(writer->public_key));
    tc_status status = tc_buf_status(&plain);
    TC_THEN(status, tc_seal_salted(&keys->label_key, TC_BYTES_OF(seal_context), tc_buf_view(&plain),
                                   &page));
    TC_THEN(status, tc_keys_sign(writer, TC_LABEL_COLUMNS, &page));
    TC_THEN(status, tc_pages_add(&columns->page, tc_buf_view(&page), &columns->hash));
    tc_buf_free(&plain);
    tc_buf_free(&page);
    return status;
}

static tc_status read_attributes(tc_columns *columns, tc_cursor *in)
{
    size_t count = columns->names.keys.count;
    tc_column_set_decode(in, count, &columns->deleted);
    if (in->rest.len > 0) {
        tc_column_set_decode(in, count, &columns->booleans);
    }
    while (in->rest.len > 0) {
        size_t column = tc_cursor_varint(in, TC_MAX_COLUMNS);
        tc_bytes unit = tc_cursor_blob(in);
        if (tc_cursor_require(in, column < count && column >= columns->units.count &&
                                      unit.len > 0 && tc_name_check_unit(unit) == TC_OK)) {
            TC_TRY(tc_columns_set_unit(columns, column, unit));
        }
    }
    return TC_OK;
}

static tc_status read_names(tc_columns *columns, const tc_stream_config *config, tc_bytes plain)
{
    bool in_table = config->kind == TC_KIND_TABLE;
    tc_cursor in = tc_cursor_over(plain);
    for (size_t count = 0, number; in.rest.len > 0; count++) {
        tc_bytes name = tc_cursor_blob(&in);
        if (name.len == 0 && config->format > 1) {
            TC_TRY(read_attributes(columns, &in));
            break;
        }
        TC_TRY(tc_map_add(&columns->names, name, &number));
        tc_cursor_require(&in, number == count && count < TC_MAX_COLUMNS &&
                                   (!in_table || take_resident(&name) < TC_MAX_RESIDENTS) &&
                                   (config->format > 1 ? tc_text_words_check_name
                                                       : tc_name_check_column)(name) == TC_OK);
    }
    return tc_cursor_done(&in) ? list_shown(columns, in_table)
                               : TC_FAIL(TC_ERR_VERIFY, "the column names are malformed");
}

tc_status tc_columns_load(tc_columns *columns, const tc_definition *definition, const tc_hash *hash,
                          bool vouched, const tc_page_lookup *lookup)
{
    tc_bytes page;
    columns->hash = *hash;
    TC_TRY(tc_pages_take(lookup, hash, &columns->page, &page));
    if (definition->keyring.is_relay) {
        return TC_OK; /* it passes the page on unopened */
    }
    tc_cursor in = tc_cursor_over(page);
    tc_cursor_require(&in, tc_cursor_u8(&in) == TC_PAGE_COLUMNS);
    uint32_t generation = (uint32_t)tc_cursor_varint(&in, UINT32_MAX);
    tc_public_key writer;
    TC_CURSOR_INTO(&in, writer);
    tc_bytes sealed = tc_cursor_take(&in, in.rest.len - TC_SIGNATURE_BYTES);
    if (!vouched && !((TC_SAME(writer, definition->envelope.owner) ||
                       tc_stream_config_could_write(&definition->config, &writer, generation)) &&
                      tc_signature_is_valid(&writer, TC_LABEL_COLUMNS, page))) {
        return TC_FAIL(TC_ERR_VERIFY, "the column names are not a writer's");
    }
    const tc_generation_keys *keys;
    TC_TRY(tc_keyring_generation(&definition->keyring, generation, &keys));
    tc_buf plain = {0};
    tc_status status =
        tc_unseal_salted(&keys->label_key, TC_BYTES_OF(seal_context), sealed, &plain);
    TC_THEN(status, read_names(columns, &definition->config, tc_buf_view(&plain)));
    TC_THEN(status, tc_columns_hash(columns, definition));
    tc_buf_free(&plain);
    return status;
}
