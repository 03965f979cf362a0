/* cluster: what servers read from each other, from etcd, from their disks and from backups. */
#include "crypto/hash.h"
#include "server/admission.h"
#include "server/backup/manifest.h"
#include "server/cluster/protocol.h"
#include "server/cluster/roster.h"
#include "server/cluster/wire.h"
#include "storage/batch.h"
#include "storage/head.h"
#include "tests/fuzz/machine.h"
#include "tests/fuzz/world.h"

static void sow_letters(void)
{
    tc_blob *blob;
    MUST(tc_blob_new(tc_bytes_text("a batch"), &blob));
    for (tc_letter_kind kind = TC_LETTER_PROBE; kind <= TC_LETTER_REPLY; kind++) {
        tc_letter letter = {kind,
                            1,
                            2,
                            .epoch = 3,
                            .entries = {{{3, 9}, blob->len, blob}},
                            .entry_count = kind == TC_LETTER_APPEND,
                            .chunk = kind == TC_LETTER_CHUNK ? blob : NULL,
                            .bookmark = {2, {1, 7}},
                            .copy.resume = {1, {2}}};
        tc_buf out = {0};
        tc_wire_write_letter(5, &letter, &out);
        seed_buf(&out);
    }
    tc_blob_release(blob);
}

static bool run_letter(tc_bytes input)
{
    tc_bytes rest = input;
    tc_letter letter;
    unsigned shard;
    if (tc_wire_read_letter(&rest, &shard, &letter) != TC_OK) {
        return false;
    }
    tc_buf encoded = {0};
    REQUIRE(shard < TC_SHARDS);
    tc_wire_write_letter(shard, &letter, &encoded);
    require_same(&encoded, tc_bytes_at(input.data, input.len - rest.len));
    tc_letter_release(&letter);
    return true;
}

static void sow_rosters(void)
{
    static tc_roster roster = {.cluster = 7,
                               .copies = 2,
                               .plan = 1,
                               .node_count = 2,
                               .nodes = {{1, 1, .address = "a:1"}, {2, 1, .address = "b:1"}}};
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        roster.targets[shard] = (tc_members){2, {1, 2}};
    }
    tc_buf out = {0};
    tc_roster_encode(&roster, &out);
    seed_buf(&out);
}

static bool run_roster(tc_bytes input)
{
    static tc_roster roster;
    if (tc_roster_decode(input, &roster) != TC_OK) {
        return false;
    }
    /* Its users index the nodes by what the targets name. */
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        for (size_t i = 0; i < roster.targets[shard].count; i++) {
            REQUIRE(tc_roster_index(&roster, roster.targets[shard].ids[i]) < roster.node_count);
        }
    }
    tc_buf encoded = {0};
    tc_roster_encode(&roster, &encoded);
    REQUIRE(encoded.len <= input.len);
    tc_buf_free(&encoded);
    return true;
}

static void sow_configs(void)
{
    tc_buf out = {0};
    tc_shard_config_write(&(tc_shard_config){4, 2, 1, {2, {1, 2}}, {3, {1, 2, 3}}, 1}, &out);
    seed_buf(&out);
}

static bool run_config(tc_bytes input)
{
    tc_shard_config config;
    if (tc_shard_config_read(input, &config) != TC_OK) {
        return false;
    }
    tc_buf encoded = {0};
    REQUIRE(tc_members_has(&config.in_sync, config.primary));
    tc_shard_config_write(&config, &encoded);
    require_same(&encoded, input);
    return true;
}

static void sow_stored(void)
{
    char header[TC_INNER_HEADER_BYTES];
    tc_buf out = {0};
    tc_stored_head_encode(
        &(tc_stored_head){3, 1, .data_bytes = 900, .manifest = tc_bytes_text("m")}, &out);
    seed_buf(&out);
    tc_batch_put(&out, tc_key_local("key"), tc_bytes_text("value"), (tc_bytes){0});
    tc_batch_delete(&out, tc_key_local("other"));
    seed_buf(&out);
    tc_inner_header_write(7, &keys_of(OWNER)->public_key, header);
    SEED_TEXTS(header);
}

/* As a batch, as a call's header, and as a stream's head. */
static bool run_stored(tc_bytes input)
{
    tc_cursor in = tc_cursor_over(input);
    for (tc_op op; tc_batch_next(&in, &op);) {
        tc_batch again = {0};
        REQUIRE(op.family < TC_FAMILY_COUNT);
        tc_batch_add(&again, &op);
        require_same(&again, op.encoded);
    }
    REQUIRE(!tc_piece_suits(0, input) || tc_cursor_done(&in));
    tc_node_id node;
    tc_public_key caller;
    REQUIRE(tc_inner_header_read(input, &node, &caller) != TC_OK ||
            input.len == TC_INNER_HEADER_BYTES - 1);
    tc_stored_head head;
    if (tc_stored_head_decode(input, &head) != TC_OK) {
        return false;
    }
    tc_buf encoded = {0};
    REQUIRE(tc_stored_head_usage(&head, input.len).bytes >= 0);
    tc_stored_head_encode(&head, &encoded);
    require_same(&encoded, input);
    return true;
}

static void sow_backups(void)
{
    tc_piece piece = tc_piece_of(tc_bytes_text("a piece"));
    tc_manifest manifest = {.shards = {[1] = {&piece, 1, 1}, [63] = {&piece, 1, 1}}};
    tc_buf out = {0};
    MUST(tc_manifest_write(&manifest, &out));
    out.len -= sizeof(tc_hash);
    seed_buf(&out);
}

static bool run_backup(tc_bytes input)
{
    tc_buf file = {0}, encoded = {0};
    tc_manifest manifest = {0};
    tc_hash checksum = TC_HASH("timecrypt backup manifest", input);
    tc_buf_put(&file, input);
    tc_buf_put(&file, TC_BYTES_OF(checksum));
    bool accepted = tc_manifest_read(tc_buf_view(&file), &manifest) == TC_OK;
    if (accepted) {
        MUST(tc_manifest_write(&manifest, &encoded));
        require_same(&encoded, tc_buf_view(&file));
    }
    tc_manifest_free(&manifest);
    tc_buf_free(&file);
    return accepted;
}

static void sow_admissions(void)
{
    tc_buf out = {0};
    tc_buf_printf(&out, "# note\n%s streams=12 bytes=10G\n",
                  tc_identity_id(world.identities[OWNER]));
    seed_buf(&out);
}

static bool run_admission(tc_bytes input)
{
    tc_admission *admission;
    if (tc_admission_open(scratch_file("admitted", input), (tc_limits){1, 1}, &admission) !=
        TC_OK) {
        return false;
    }
    tc_limits limits = tc_admission_limits(admission, &keys_of(OWNER)->public_key);
    REQUIRE(limits.streams >= 0 && limits.bytes >= 0);
    tc_admission_close(admission);
    return true;
}

const decoder cluster_decoders[] = {
    {"cluster", "letters", sow_letters, run_letter, 3000},
    {"cluster", "rosters", sow_rosters, run_roster, 1000},
    {"cluster", "configs", sow_configs, run_config, 2000},
    {"cluster", "stored values", sow_stored, run_stored, 3000},
    {"cluster", "backups' manifests", sow_backups, run_backup, 2000},
    {"cluster", "admission lists", sow_admissions, run_admission, 100},
    {0},
};
