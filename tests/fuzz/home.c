/* home: the files of an identity's home. Checksums are renewed, so that the contents are read. */
#include <stdio.h>

#include "base/checksum.h"
#include "base/file.h"
#include "base/hex.h"
#include "client/sdk/home/anchor_store.h"
#include "client/sdk/home/definition_store.h"
#include "client/sdk/home/identity_file.h"
#include "client/sdk/session/contacts.h"
#include "client/sdk/session/stream.h"
#include "tests/fuzz/machine.h"
#include "tests/fuzz/world.h"

static void sow_identities(void)
{
    tc_identity_file file;
    seed_file(tc_identity_path(world.identities[OWNER]));
    MUST(tc_identity_file_read(tc_identity_path(world.identities[OWNER]), &file));
    file.has_passphrase = true;
    file.locked = (tc_locked_seed){.passes = 3, .memory_kib = 65536};
    MUST(tc_identity_file_write(&file, scratch_path("identity"), true));
    seed_file(scratch_path("identity"));
}

static bool run_identity(tc_bytes input)
{
    tc_identity_file file, again;
    if (tc_identity_file_read(scratch_file("identity", input), &file) != TC_OK) {
        return false;
    }
    REQUIRE(remove(scratch_path("identity")) == 0);
    MUST(tc_identity_file_write(&file, scratch_path("identity"), false));
    MUST(tc_identity_file_read(scratch_path("identity"), &again));
    REQUIRE(tc_identity_file_equal(&file, &again));
    return true;
}

static void renew_checksum(uint8_t *entry, size_t len)
{
    tc_store_u64(entry + len - 8, tc_checksum(tc_bytes_at(entry, len - 8)));
}

static void sow_anchors(void)
{
    seed_file(scratch_path("home0/seen"));
}

static bool run_anchors(tc_bytes input)
{
    enum {
        ENTRY_BYTES = 112
    };
    tc_buf file = {0};
    tc_buf_put(&file, input);
    for (size_t at = ENTRY_BYTES; at + ENTRY_BYTES <= file.len; at += (size_t)2 * ENTRY_BYTES) {
        renew_checksum(file.data + at, ENTRY_BYTES);
    }
    scratch_file("seen", tc_buf_view(&file));
    tc_buf_free(&file);
    tc_anchor_store *anchors;
    if (tc_anchor_store_open(scratch_path(""), &anchors) != TC_OK) {
        return false;
    }
    tc_stream_ids own = {0};
    MUST(tc_anchor_store_own_streams(anchors, &own));
    TC_EACH (stream, &own) {
        REQUIRE(tc_anchor_store_get(anchors, stream).version > 0);
    }
    TC_VEC_FREE(&own);
    tc_anchor_store_close(anchors);
    return true;
}

static const char *definition_name(const char *home)
{
    static char name[128];
    tc_stream_id stream = world_stream_id(RICH);
    int len = snprintf(name, sizeof name, "%s/definitions/", home);
    tc_hex_format(TC_BYTES_OF(stream), name + len);
    return name;
}

static void sow_definition(void)
{
    seed_file(scratch_path(definition_name("home0")));
    MUST(tc_file_make_directory(scratch_path("definitions")));
}

static bool run_definition(tc_bytes input)
{
    tc_buf file = {0};
    tc_buf_put(&file, input);
    if (file.len >= 8) {
        renew_checksum(file.data, file.len);
    }
    scratch_file(definition_name("."), tc_buf_view(&file));
    tc_stream_id stream = world_stream_id(RICH);
    tc_definition_store_entry entry;
    bool accepted = tc_definition_store_read(scratch_path(""), &stream, &entry) == TC_OK;
    if (accepted) {
        const tc_definition *definition = world.streams[RICH]->state->definition;
        tc_definition_store_saw_deleted(&entry, definition);
        tc_definition_store_is_ahead(&entry, definition);
    }
    tc_definition_store_entry_free(&entry);
    tc_buf_free(&file);
    return accepted;
}

static void sow_contacts(void)
{
    MUST(tc_client_set_contact(world.clients[RELAY], "a.b@c", tc_identity_id(world.identities[0])));
    MUST(tc_client_set_contact(world.clients[RELAY], "d", tc_identity_id(world.identities[1])));
    seed_file(scratch_path("home4/contacts"));
}

static bool run_contacts(tc_bytes input)
{
    tc_contacts contacts = {0};
    const char *path = scratch_file("home4/contacts", input);
    bool accepted = tc_contacts_load(world.clients[RELAY], &contacts) == TC_OK;
    REQUIRE(remove(path) == 0 && (!accepted || contacts.names.keys.count == contacts.keys.count));
    tc_contacts_free(&contacts);
    return accepted;
}

const decoder home_decoders[] = {
    {"home", "identities", sow_identities, run_identity, 100},
    {"home", "the anchors", sow_anchors, run_anchors, 60},
    {"home", "definitions", sow_definition, run_definition, 60},
    {"home", "contacts", sow_contacts, run_contacts, 60},
    {0},
};
