/* columns: a stream's column names, numbered in the order of their arrival, in one page:
 *
 *   u8 'C', varint generation, its writer's public key, a blob for each name sealed under that
 *   generation's label key, the writer's signature
 *
 * If some columns are deleted, an empty blob and a blob of their masks follow the names. They keep
 * their numbers and have no points. If some hold booleans, both follow, and then their masks. If
 * some have units, all three follow, and then each one's varint number and a blob of its unit.
 * In a table a name is RESIDENT/NAME, with the resident's number.
 *
 * Readers have the label key, so the signature is what counts under a manifest that a relay signed.
 *
 * The first names have a digest, which starts from the first generation's label key so that it
 * confirms no guess:
 *
 *   chain = hash("timecrypt v1 names", chain | name), from the key and 16 zero bytes */
#ifndef TC_CLIENT_CORE_STREAM_COLUMNS_H
#define TC_CLIENT_CORE_STREAM_COLUMNS_H

#include "base/name.h"
#include "client/core/stream/definition.h"
#include "client/core/stream/pages.h"
#include "client/core/values/text_words.h"
#include "timecrypt/streams.h"

/* Shared between the versions of a stream that leave it unchanged. */
typedef struct {
    atomic_size_t references;
    tc_map names;
    tc_hash hash;
    tc_pages page;
    TC_VEC(tc_hash) chain; /* for each name, the hash of all up to it */
    tc_column_set deleted, booleans;
    TC_VEC(tc_bytes) units; /* by column; it may end early, and most are empty */
    tc_arena unit_texts;
    tc_column_set texts; /* the text columns (text_words.h) */
    /* The others' numbers, by resident. Resident i has those from starts[i] to starts[i + 1], with
     * the text columns last. */
    TC_VEC(uint16_t) shown, starts;
} tc_columns;

enum {
    TC_MAX_RESIDENTS = 1024,
    TC_COLUMN_KEY_BYTES = sizeof "1023/" + TC_MAX_COLUMN_NAME_BYTES
};

/* What a table calls a resident's column. It is empty if the name is too long. */
tc_bytes tc_columns_key(uint32_t resident, const char *name, char key[TC_COLUMN_KEY_BYTES]);

static inline const char *tc_columns_unit(const tc_columns *columns, size_t column)
{
    return column < columns->units.count && columns->units.items[column].len > 0
               ? (const char *)columns->units.items[column].data
               : "";
}

TC_MUST_CHECK tc_status tc_columns_set_unit(tc_columns *columns, size_t column, tc_bytes unit);

/* A copy of the names, or none, to add to and then seal. */
TC_MUST_CHECK tc_status tc_columns_new(const tc_columns *from, tc_columns **columns);
TC_MUST_CHECK tc_status tc_columns_seal(tc_columns *columns, const tc_definition *definition,
                                        const tc_keys *writer);

/* Fills a new one from its page. Unless a writer has `vouched` for the hash, it checks the
 * signature. */
TC_MUST_CHECK tc_status tc_columns_load(tc_columns *columns, const tc_definition *definition,
                                        const tc_hash *hash, bool vouched,
                                        const tc_page_lookup *lookup);
/* Brings the digests up to date with the names that were added. Loading and sealing do this. */
TC_MUST_CHECK tc_status tc_columns_hash(tc_columns *columns, const tc_definition *definition);

/* Of up to `count` first names. Both accept NULL for no names. */
tc_names_digest tc_columns_digest(const tc_columns *columns, uint64_t count);
bool tc_columns_start_with(const tc_columns *columns, const tc_names_digest *names);

void tc_columns_release(tc_columns *columns);

#endif
