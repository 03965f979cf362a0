/* cluster: what servers read from each other, from etcd, from their disks and from backups. */
#include "crypto/public/hash.h"
#include "server/admission.h"
#include "server/backup/piece_list.h"
#include "server/cluster/node_list.h"
#include "server/cluster/protocol.h"
#include "server/storage_node/wire.h"
#include "storage/batch.h"
#include "storage/head.h"
#include "tests/fuzz/machine.h"
#include "tests/fuzz/world.h"

static void sow_messages(void)
{
    tc_blob *blob;
    MUST(tc_blob_new(tc_bytes_text("a batch"), &blob));
    for (tc_replica_message_kind kind = TC_REPLICA_MESSAGE_PROBE; kind <= TC_REPLICA_MESSAGE_REPLY;
         kind++) {
        tc_replica_message message = {kind,
                                      1,
                                      2,
                                      .term = 3,
                                      .entries = {{{3, 9}, blob->len, blob}},
                                      .entry_count = kind == TC_REPLICA_MESSAGE_APPEND,
                                      .chunk = kind == TC_REPLICA_MESSAGE_CHUNK ? blob : NULL,
                                      .transfer_cursor = {2, {1, 7}},
                                      .copy.resume = {1, {2}}};
        tc_buf out = {0};
        tc_wire_write_message(5, &message, &out);
        seed_buf(&out);
    }
    tc_blob_release(blob);
}

static bool run_message(tc_bytes input)
{
    tc_bytes rest = input;
    tc_replica_message message;
    unsigned shard;
    if (tc_wire_read_message(&rest, &shard, &message) != TC_OK) {
        return false;
    }
    tc_buf encoded = {0};
    REQUIRE(shard < TC_SHARDS);
    tc_wire_write_message(shard, &message, &encoded);
    require_same(&encoded, tc_bytes_at(input.data, input.len - rest.len));
    tc_replica_message_release(&message);
    return true;
}

static void sow_node_lists(void)
{
    static tc_node_list node_list = {.cluster = 7,
                                     .copies = 2,
                                     .plan = 1,
                                     .node_count = 2,
                                     .nodes = {{1, 1, .address = "a:1"}, {2, 1, .address = "b:1"}}};
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        node_list.targets[shard] = (tc_members){2, {1, 2}};
    }
    tc_buf out = {0};
    tc_node_list_encode(&node_list, &out);
    seed_buf(&out);
}

static bool run_node_list(tc_bytes input)
{
    static tc_node_list node_list;
    if (tc_node_list_decode(input, &node_list) != TC_OK) {
        return false;
    }
    /* Its users index the nodes by what the targets name. */
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        for (size_t i = 0; i < node_list.targets[shard].count; i++) {
            REQUIRE(tc_node_list_index(&node_list, node_list.targets[shard].ids[i]) <
                    node_list.node_count);
        }
    }
    tc_buf encoded = {0};
    tc_node_list_encode(&node_list, &encoded);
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
    tc_internal_header_write(7, &keys_of(OWNER)->public_key, header);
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
    REQUIRE(tc_internal_header_read(input, &node, &caller) != TC_OK ||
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
    tc_piece_list piece_list = {.shards = {[1] = {&piece, 1, 1}, [63] = {&piece, 1, 1}}};
    tc_buf out = {0};
    MUST(tc_piece_list_write(&piece_list, &out));
    out.len -= sizeof(tc_hash);
    seed_buf(&out);
}

static bool run_backup(tc_bytes input)
{
    tc_buf file = {0}, encoded = {0};
    tc_piece_list piece_list = {0};
    tc_hash checksum = TC_HASH("timecrypt backup manifest", input);
    tc_buf_put(&file, input);
    tc_buf_put(&file, TC_BYTES_OF(checksum));
    bool accepted = tc_piece_list_read(tc_buf_view(&file), &piece_list) == TC_OK;
    if (accepted) {
        MUST(tc_piece_list_write(&piece_list, &encoded));
        /* An earlier format differs only in its number, and so in the checksum. */
        REQUIRE(encoded.len == file.len &&
                memcmp(encoded.data + 1, file.data + 1, input.len - 1) == 0);
        tc_buf_free(&encoded);
    }
    tc_piece_list_free(&piece_list);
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
    {"cluster", "messages", sow_messages, run_message, 3000},
    {"cluster", "node lists", sow_node_lists, run_node_list, 1000},
    {"cluster", "configs", sow_configs, run_config, 2000},
    {"cluster", "stored values", sow_stored, run_stored, 3000},
    {"cluster", "backups' manifests", sow_backups, run_backup, 2000},
    {"cluster", "admission lists", sow_admissions, run_admission, 100},
    {0},
};
