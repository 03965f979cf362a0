/* owners: what each owner stores, and the purging of one who has left. */
#include "server/node/owners.h"

#include "base/json.h"
#include "crypto/public/public_id.h"
#include "server/cluster/protocol.h"
#include "server/operator/commands.h"
#include "server/operator/source.h"

#include <stdio.h>

typedef struct {
    tc_data_source source;
    const tc_public_key *purged; /* NULL only to count */
    tc_usage_tracker totals;
    bool has_more;
} asking;

static tc_status ask_shard(void *context, unsigned shard, bool again)
{
    (void)again;
    asking *a = context;
    uint8_t request[1 + sizeof *a->purged] = {(uint8_t)shard};
    tc_bytes asked = tc_bytes_at(request, a->purged != NULL ? sizeof request : 1);
    if (a->purged != NULL) {
        memcpy(request + 1, a->purged, sizeof *a->purged);
    }
    tc_buf own_reply = {0};
    tc_call *call = NULL;
    tc_cursor reply = {0};
    tc_status status;
    if (a->source.stopped.store != NULL) {
        status = tc_owners_answer(&a->source.stopped, asked, &own_reply);
        reply = tc_cursor_over(tc_buf_view(&own_reply));
    } else {
        status = tc_data_source_call(&a->source, shard, TC_INTERNAL_METHOD(Owners), &call);
        TC_THEN(status, tc_call_send(call, asked, true));
        TC_THEN(status, tc_internal_receive(call, &reply));
    }
    TC_THEN(status, tc_owners_read_reply(reply.rest, &a->totals));
    a->has_more = a->purged != NULL && reply.rest.len > 0;
    tc_call_free(call);
    tc_buf_free(&own_reply);
    return status;
}

static int compare_by_bytes(const void *left, const void *right)
{
    const tc_owner_usage *a = left, *b = right;
    return a->usage.bytes != b->usage.bytes ? TC_COMPARE(b->usage.bytes, a->usage.bytes)
                                            : memcmp(&a->owner, &b->owner, sizeof a->owner);
}

/* Gives the owners, largest first. */
static tc_status ask_all(const tc_operator_settings *settings, tc_cluster *cluster,
                         const tc_public_key *purged, tc_owner_usages *owners)
{
    asking a = {.purged = purged};
    tc_usage_tracker_init(&a.totals);
    tc_status status = tc_data_source_open(cluster, settings->data, &a.source);
    for (unsigned shard = 0; shard < TC_SHARDS && status == TC_OK; shard += !a.has_more) {
        status = tc_data_source_try(&a.source, shard, ask_shard, &a);
        status = status == TC_OK ? TC_OK : TC_FAIL(status, "shard %u: %s", shard, tc_last_error());
    }
    TC_THEN(status, tc_usage_tracker_list(&a.totals, owners));
    TC_SORT(owners, compare_by_bytes);
    tc_data_source_close(&a.source);
    tc_usage_tracker_free(&a.totals);
    return status;
}

static tc_status print_json(const tc_owner_usages *owners)
{
    tc_buf out = {0};
    tc_json json;
    tc_json_open(&out, &json);
    tc_json_begin_array(&json, NULL);
    TC_EACH (each, owners) {
        char id[TC_PUBLIC_ID_BYTES];
        tc_public_id_format(&each->owner, id);
        tc_json_break_line(&json);
        tc_json_begin_object(&json, NULL);
        tc_json_text(&json, "owner", id);
        tc_json_count(&json, "streams", (uint64_t)each->usage.streams);
        tc_json_count(&json, "bytes", (uint64_t)each->usage.bytes);
        tc_json_end(&json);
    }
    tc_json_end(&json);
    tc_json_close(&json);
    return tc_json_print(&out);
}

static tc_status print_table(const tc_owner_usages *owners)
{
    printf("%-*s  %10s  %15s\n", TC_PUBLIC_ID_BYTES - 1, "OWNER", "STREAMS", "BYTES");
    TC_EACH (each, owners) {
        char id[TC_PUBLIC_ID_BYTES];
        tc_public_id_format(&each->owner, id);
        printf("%s  %10" PRId64 "  %15" PRId64 "\n", id, each->usage.streams, each->usage.bytes);
    }
    return TC_OK;
}

tc_status tc_operator_usage(const tc_operator_settings *settings, tc_cluster *cluster)
{
    tc_owner_usages owners = {0};
    tc_status status = ask_all(settings, cluster, NULL, &owners);
    TC_THEN(status, settings->json ? print_json(&owners) : print_table(&owners));
    TC_VEC_FREE(&owners);
    return status;
}

tc_status tc_operator_purge(const tc_operator_settings *settings, tc_cluster *cluster)
{
    tc_public_key owner;
    tc_owner_usages owners = {0};
    tc_usage usage = {0};
    TC_TRY(tc_public_id_parse(tc_bytes_text(settings->operand), &owner));
    tc_status status = ask_all(settings, cluster, settings->yes ? &owner : NULL, &owners);
    TC_EACH (each, &owners) {
        usage = TC_SAME(each->owner, owner) ? each->usage : usage;
    }
    TC_VEC_FREE(&owners);
    TC_TRY(status);
    if (usage.bytes > 0 && !settings->yes) {
        return TC_FAIL(TC_ERR_INVALID,
                       "this would delete %" PRId64 " streams with %" PRId64
                       " bytes for good; add --yes",
                       usage.streams, usage.bytes);
    }
    printf("Purged %" PRId64 " streams with %" PRId64 " bytes.\n", usage.streams, usage.bytes);
    return TC_OK;
}
