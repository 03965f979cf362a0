/* repair_home: accepts what a damaged home has lost, and fetches again what the server has. */
#include "base/file.h"
#include "base/hex.h"
#include "client/sdk/cohort/cohort.h"
#include "client/sdk/home/definition_store.h"
#include "client/sdk/session/declined.h"
#include "client/sdk/session/listing.h"

#include <unistd.h>

static tc_status mend_lists(tc_client *client, tc_buf *report)
{
    int lock;
    TC_TRY(tc_file_lock_directory(tc_anchor_store_home(client->anchors), &lock));
    tc_status status = tc_contacts_mend(client, report);
    TC_THEN(status, tc_declined_mend(client, report));
    close(lock);
    return status;
}

static tc_status drop_definitions(tc_client *client, tc_buf *report, bool *has_dropped)
{
    tc_stream_ids dropped = {0};
    tc_status status =
        tc_definition_store_drop_damaged(tc_anchor_store_home(client->anchors), &dropped);
    TC_EACH (stream, &dropped) {
        tc_buf_printf(report, "Removed the damaged definitions/");
        tc_hex_put(TC_BYTES_OF(*stream), report);
        tc_buf_printf(report,
                      ". If that stream was rolled back, recovering it revokes everyone.\n");
    }
    *has_dropped = dropped.count > 0;
    TC_VEC_FREE(&dropped);
    return status;
}

/* A list leaves out another's stream that is refused. If the home has its definition, it is one
 * that this identity writes to, and only the loss makes the home compare the two. */
static tc_status check_written_to(tc_client *client, const tc_reject *reject)
{
    tc_definition_store_entry entry;
    tc_status status =
        tc_definition_store_read(tc_anchor_store_home(client->anchors), &reject->id, &entry);
    if (status == TC_OK && entry.number > 0 && reject->refusal.status == TC_ERR_VERIFY) {
        status = TC_FAIL_FOR(reject->refusal.cause, TC_ERR_VERIFY, "%s",
                             (const char *)reject->text.data);
    }
    tc_definition_store_entry_free(&entry);
    return status;
}

/* A list reads every stream's head, and the home remembers each. What is left of the home may still
 * refuse one. */
static tc_status read_every_stream(tc_client *client)
{
    tc_stream_list *list;
    tc_status status = tc_streams_list_matching(client, NULL, false, &list);
    for (size_t i = 0; status == TC_OK && i < list->rejects.count; i++) {
        status = check_written_to(client, &list->rejects.items[i]);
    }
    tc_stream_list_close(list);
    return status;
}

static tc_status repair(tc_client *client, tc_buf *report)
{
    bool has_dropped;
    TC_TRY(tc_cohorts_repair(client, report));
    TC_TRY(tc_anchor_store_refresh(client->anchors));
    TC_TRY(mend_lists(client, report));
    TC_TRY(drop_definitions(client, report, &has_dropped));
    bool has_loss = tc_anchor_store_has_loss(client->anchors);
    if (has_dropped || has_loss) {
        TC_TRY(read_every_stream(client));
    }
    if (has_loss) {
        TC_TRY(tc_anchor_store_accept_loss(client->anchors));
        tc_buf_printf(report, "Took the server's word for the versions that this home had lost. A "
                              "rollback from now on is refused.\n");
    }
    return TC_OK;
}

tc_status tc_client_repair_home(tc_client *client, void (*visit)(void *context, const char *report),
                                void *context)
{
    TC_TRY(tc_client_need_identity(client));
    tc_buf report = {0};
    tc_status status = repair(client, &report);
    if (report.len > 0 && visit != NULL) {
        visit(context, tc_buf_text(&report));
    }
    TC_THEN(status, tc_buf_status(&report));
    tc_buf_free(&report);
    return status;
}
