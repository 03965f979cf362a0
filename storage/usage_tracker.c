#include "storage/usage_tracker.h"

#include <inttypes.h>

void tc_usage_tracker_init(tc_usage_tracker *tracker)
{
    *tracker = (tc_usage_tracker){0};
    pthread_mutex_init(&tracker->lock, NULL);
}

void tc_usage_tracker_free(tc_usage_tracker *tracker)
{
    tc_map_free(&tracker->owners);
    TC_VEC_FREE(&tracker->accounts);
    pthread_mutex_destroy(&tracker->lock);
}

/* Needs the lock. */
static tc_status open_account(tc_usage_tracker *tracker, const tc_public_key *owner,
                              tc_account **account)
{
    size_t number;
    TC_TRY(TC_RESERVE(&tracker->accounts, 1));
    TC_TRY(tc_map_add(&tracker->owners, TC_BYTES_OF(*owner), &number));
    if (number == tracker->accounts.count) {
        tracker->accounts.items[tracker->accounts.count++] = (tc_account){0};
    }
    *account = &tracker->accounts.items[number];
    return TC_OK;
}

tc_status tc_usage_tracker_count_head(tc_usage_tracker *tracker, tc_bytes head, int sign)
{
    tc_stored_head decoded;
    if (tc_stored_head_decode(head, &decoded) != TC_OK) {
        return TC_OK; /* whoever uses that stream is told; the others must not go down with it */
    }
    tc_account *account;
    tc_usage usage = tc_stored_head_usage(&decoded, head.len);
    pthread_mutex_lock(&tracker->lock);
    tc_status status = open_account(tracker, &decoded.owner, &account);
    if (status == TC_OK) {
        account->usage.streams += sign * usage.streams;
        account->usage.bytes += sign * usage.bytes;
    }
    pthread_mutex_unlock(&tracker->lock);
    return status;
}

tc_status tc_usage_tracker_count_shard(tc_usage_tracker *tracker, tc_db_view *view, unsigned shard,
                                       int sign)
{
    tc_status status = TC_OK;
    for (unsigned i = 0; i < TC_SHARD_SLOTS && status == TC_OK; i++) {
        tc_key heads = {TC_META, 2, {(uint8_t)(shard * TC_SHARD_SLOTS + i), TC_KIND_HEAD}};
        tc_db_scan scan;
        tc_db_scan_open(view, heads, tc_key_after(heads), &scan);
        while (status == TC_OK && tc_db_scan_next(&scan)) {
            status = tc_usage_tracker_count_head(tracker, scan.value, sign);
        }
        status = tc_db_scan_close(&scan, status);
        status = tc_is_damage(status) ? TC_OK : status; /* which must not stop the other streams */
    }
    return status;
}

tc_status tc_usage_tracker_load(tc_usage_tracker *tracker, tc_db *db)
{
    tc_db_view *view;
    TC_TRY(tc_db_view_open(db, &view));
    pthread_mutex_lock(&tracker->lock);
    TC_EACH (account, &tracker->accounts) {
        account->usage = (tc_usage){0};
    }
    pthread_mutex_unlock(&tracker->lock);
    tc_status status = TC_OK;
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        TC_THEN(status, tc_usage_tracker_count_shard(tracker, view, shard, 1));
    }
    tc_db_view_close(view);
    return status;
}

static tc_status check_limits(tc_account *account, const tc_usage *limits, tc_charge *charge)
{
    tc_usage used = account->usage, growth = charge->growth;
    if (growth.streams > 0 && used.streams + growth.streams > limits->streams) {
        return TC_FAIL(
            TC_ERR_LIMIT,
            "the owner has reached the server's limit of %" PRId64
            " streams; delete one, or have --max-streams or the admission list's streams= raised",
            limits->streams);
    }
    int64_t excess_bytes = TC_MIN(growth.bytes, used.bytes + growth.bytes - limits->bytes);
    if (excess_bytes <= 0) {
        return TC_OK;
    }
    if (charge->kind == TC_CHARGE_DATA ||
        account->allowance_used_bytes[charge->kind] + excess_bytes > TC_ALLOWANCE_BYTES) {
        return TC_FAIL(
            TC_ERR_LIMIT,
            "the owner stores %" PRId64 " bytes, and %" PRId64
            " more would pass the server's limit of %" PRId64
            " bytes; delete data, or have --max-bytes or the admission list's bytes= raised",
            used.bytes, growth.bytes, limits->bytes);
    }
    charge->allowance_used_bytes = excess_bytes;
    account->allowance_used_bytes[charge->kind] += excess_bytes;
    return TC_OK;
}

tc_status tc_usage_tracker_charge(tc_usage_tracker *tracker, const tc_usage *limits,
                                  tc_charge *charge)
{
    tc_account *account = NULL;
    pthread_mutex_lock(&tracker->lock);
    tc_status status = open_account(tracker, &charge->owner, &account);
    if (status == TC_OK && limits != NULL) {
        status = check_limits(account, limits, charge);
        tracker->refusals += status != TC_OK;
    }
    if (status == TC_OK) {
        account->usage.streams += TC_MAX(charge->growth.streams, 0);
        account->usage.bytes += TC_MAX(charge->growth.bytes, 0);
    }
    pthread_mutex_unlock(&tracker->lock);
    return status;
}

static void restore_allowance(int64_t *allowance_used_bytes, int64_t bytes)
{
    *allowance_used_bytes -= TC_MIN(*allowance_used_bytes, bytes);
}

void tc_usage_tracker_settle(tc_usage_tracker *tracker, const tc_charge *charge, bool stored)
{
    /* What comes off: a stored commit's savings, or the growth of one that was not stored. */
    int64_t sign = stored ? -1 : 1;
    tc_usage credit = {TC_MAX(sign * charge->growth.streams, 0),
                       TC_MAX(sign * charge->growth.bytes, 0)};
    if (credit.streams == 0 && credit.bytes == 0) {
        return;
    }
    pthread_mutex_lock(&tracker->lock);
    tc_account *account =
        &tracker->accounts.items[tc_map_find(&tracker->owners, TC_BYTES_OF(charge->owner))];
    account->usage.streams -= credit.streams;
    account->usage.bytes -= credit.bytes;
    if (stored) {
        restore_allowance(&account->allowance_used_bytes[TC_CHARGE_MAINTENANCE], credit.bytes);
        restore_allowance(&account->allowance_used_bytes[TC_CHARGE_DEFINITION], credit.bytes);
    } else if (charge->allowance_used_bytes > 0) {
        restore_allowance(&account->allowance_used_bytes[charge->kind],
                          charge->allowance_used_bytes);
    }
    pthread_mutex_unlock(&tracker->lock);
}

tc_usage tc_usage_tracker_usage(tc_usage_tracker *tracker, const tc_public_key *owner)
{
    pthread_mutex_lock(&tracker->lock);
    size_t number = tc_map_find(&tracker->owners, TC_BYTES_OF(*owner));
    tc_usage usage =
        number != TC_MAP_MISSING ? tracker->accounts.items[number].usage : (tc_usage){0};
    pthread_mutex_unlock(&tracker->lock);
    return usage;
}

tc_status tc_usage_tracker_list(tc_usage_tracker *tracker, tc_owner_usages *owners)
{
    tc_status status = TC_OK;
    pthread_mutex_lock(&tracker->lock);
    for (size_t i = 0; i < tracker->accounts.count; i++) {
        tc_owner_usage each = {.usage = tracker->accounts.items[i].usage};
        memcpy(&each.owner, tracker->owners.keys.items[i].data, sizeof each.owner);
        if (each.usage.bytes > 0) {
            TC_THEN(status, TC_PUSH(owners, each));
        }
    }
    pthread_mutex_unlock(&tracker->lock);
    return status;
}
