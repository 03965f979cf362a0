#include "client/sdk/cohort/membership.h"

#include "base/cursor.h"
#include "base/file.h"
#include "base/format.h"
#include "base/hex.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FORMAT = 1,
    MAX_FILE_BYTES = 2 << 20,
    FILE_NAME_BYTES = 32
};

tc_membership tc_membership_of(tc_client *client, const tc_hash *id)
{
    return (tc_membership){client, *id, .lock = -1};
}

void tc_membership_free(tc_membership *membership)
{
    if (membership->lock >= 0) {
        close(membership->lock);
    }
    tc_roster_free(&membership->roster);
    free(membership->stream);
    for (size_t i = 0; i < TC_COUNT(membership->columns); i++) {
        free(membership->columns[i]);
    }
    if (membership->masks.pairs != NULL) {
        tc_wipe(membership->masks.pairs, membership->masks.count * sizeof(tc_block));
    }
    free(membership->masks.pairs);
    TC_WIPE(membership->secret);
}

/* `purpose` gets the part of the path that is the same in every home. */
static tc_status find(const tc_membership *membership, const char *file, tc_buf *path,
                      const char **purpose)
{
    char id[TC_HASH_TEXT_BYTES];
    const char *home = tc_anchor_store_home(membership->client->anchors);
    tc_hex_format(TC_BYTES_OF(membership->id), id);
    path->len = 0;
    tc_buf_printf(path, "%s/cohorts/%s/%s", home, id, file);
    const char *text = tc_buf_text(path);
    TC_TRY(tc_buf_status(path));
    *purpose = text + strlen(home) + 1;
    return TC_OK;
}

static tc_status take_lock(tc_membership *membership, const char *path)
{
    struct statx info;
    char real[PATH_MAX];
    membership->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (membership->lock < 0 || TEMP_FAILURE_RETRY(flock(membership->lock, LOCK_EX)) != 0 ||
        statx(membership->lock, "", AT_EMPTY_PATH, STATX_BTIME | STATX_INO, &info) != 0 ||
        realpath(path, real) == NULL) {
        return tc_file_error("lock", path);
    }
    membership->here = info.stx_mask & STATX_BTIME
                           ? (uint64_t)info.stx_btime.tv_sec * TC_NS_PER_S + info.stx_btime.tv_nsec
                           : info.stx_ino;
    membership->here ^= tc_load_u64(TC_HASH("timecrypt v1 place", tc_bytes_text(real)).bytes);
    /* The last holder may have died between storing a file and making it durable. */
    return tc_file_sync_parent(path);
}

/* A state that a crash left half stored would keep keys that have since been erased. */
static tc_status remove_drafts(const char *directory)
{
    DIR *entries = opendir(directory);
    if (entries == NULL) {
        return tc_file_error("list", directory);
    }
    tc_status status = TC_OK;
    for (const struct dirent *entry; (entry = readdir(entries)) != NULL;) {
        if (strncmp(entry->d_name, "state.", 6) == 0 &&
            unlinkat(dirfd(entries), entry->d_name, 0) != 0) {
            status = tc_file_error("tidy", directory);
        }
    }
    closedir(entries);
    return status;
}

tc_status tc_membership_lock(tc_membership *membership)
{
    tc_buf path = {0};
    const char *purpose;
    tc_status status = find(membership, "", &path, &purpose);
    TC_THEN(status, tc_file_make_directory(tc_buf_text(&path)));
    TC_THEN(status, find(membership, "lock", &path, &purpose));
    TC_THEN(status, take_lock(membership, tc_buf_text(&path)));
    TC_THEN(status, find(membership, "", &path, &purpose));
    TC_THEN(status, remove_drafts(tc_buf_text(&path)));
    tc_buf_free(&path);
    return status;
}

static tc_status store(const tc_membership *membership, const char *file, const tc_buf *plain,
                       bool replace)
{
    TC_ASSERT(membership->lock >= 0);
    TC_TRY(tc_buf_status(plain));
    tc_buf path = {0}, sealed = {0};
    const char *purpose = NULL;
    tc_buf_extend(&sealed, plain->len + TC_SEALED_OVERHEAD);
    tc_status status = tc_buf_status(&sealed);
    TC_THEN(status, find(membership, file, &path, &purpose));
    TC_THEN(status,
            tc_client_seal(membership->client, purpose, plain->data, plain->len, sealed.data));
    TC_THEN(status, tc_file_write(tc_buf_text(&path), tc_buf_view(&sealed), replace));
    tc_buf_free(&path);
    tc_buf_free(&sealed);
    return status;
}

static bool has_file(const tc_membership *membership, const char *file)
{
    tc_buf path = {0};
    const char *purpose;
    bool found =
        find(membership, file, &path, &purpose) == TC_OK && access(tc_buf_text(&path), F_OK) == 0;
    tc_buf_free(&path);
    return found;
}

static tc_status refuse_file(const tc_membership *membership, const char *file, const char *fault)
{
    tc_buf path = {0};
    const char *purpose, *name = membership->roster.name;
    tc_status status = find(membership, file, &path, &purpose);
    if (strcmp(file, "state") == 0) {
        TC_THEN(status, TC_FAIL_FOR(TC_CAUSE_HOME_DAMAGED, TC_ERR_IO,
                                    "%s is %s, and the keys in it cannot be made again: the "
                                    "analyst has to propose a new cohort",
                                    tc_buf_text(&path), fault));
    } else {
        TC_THEN(status, TC_FAIL_FOR(TC_CAUSE_HOME_DAMAGED, TC_ERR_IO,
                                    "%s, the record of a contribution to %s, is %s",
                                    tc_buf_text(&path), name, fault));
    }
    tc_buf_free(&path);
    return status;
}

static bool is_damage(tc_status status)
{
    return status == TC_ERR_IO && tc_last_cause() == TC_CAUSE_HOME_DAMAGED;
}

static tc_status fetch(const tc_membership *membership, const char *file, tc_buf *plain)
{
    tc_buf path = {0}, sealed = {0};
    const char *purpose = NULL;
    tc_status status = find(membership, file, &path, &purpose);
    TC_THEN(status, tc_file_read(tc_buf_text(&path), MAX_FILE_BYTES, &sealed));
    tc_buf_extend(plain, sealed.len - TC_MIN(sealed.len, (size_t)TC_SEALED_OVERHEAD));
    TC_THEN(status, tc_buf_status(plain));
    TC_THEN(status,
            tc_client_unseal(membership->client, purpose, sealed.data, sealed.len, plain->data));
    if (status == TC_ERR_VERIFY || status == TC_ERR_LIMIT) {
        status = refuse_file(membership, file, "damaged");
    } else if (status == TC_ERR_FORMAT) {
        status = TC_FAIL(status, "%s: %s", tc_buf_text(&path), tc_last_error());
    }
    tc_buf_free(&path);
    tc_buf_free(&sealed);
    return status;
}

static tc_status check_read(const tc_cursor *in)
{
    return tc_cursor_done(in) ? TC_OK : tc_file_damaged("the home's record of a cohort");
}

static tc_status decode(tc_cursor *in, tc_membership *membership)
{
    const tc_roster *roster = &membership->roster;
    TC_TRY(tc_format_read(in, "the home's record of a cohort", FORMAT));
    if (in->failed) {
        return check_read(in);
    }
    TC_TRY(tc_roster_read(tc_cursor_blob(in), &membership->roster));
    TC_TRY(tc_text_copy(tc_cursor_blob(in), &membership->stream));
    for (size_t i = 0; i < roster->columns.keys.count; i++) {
        TC_TRY(tc_text_copy(tc_cursor_blob(in), &membership->columns[i]));
    }
    membership->place = tc_cursor_u64(in);
    TC_CURSOR_INTO(in, membership->key);
    tc_masks *masks = &membership->masks;
    masks->count = roster->members.count;
    masks->self = tc_roster_find(roster, &membership->client->keys.public_key);
    tc_cursor_require(in, masks->self != TC_MAP_MISSING);
    if (tc_cursor_varint(in, 1) == 0) {
        TC_CURSOR_INTO(in, membership->secret);
    } else {
        TC_CURSOR_INTO(in, membership->session);
        membership->next = (int64_t)tc_cursor_varint(in, (uint64_t)roster->bucket_count);
        TC_TRY(TC_NEW(masks->pairs, masks->count));
        tc_cursor_copy(in, masks->pairs, masks->count * sizeof(tc_block));
    }
    return check_read(in);
}

tc_status tc_membership_load(tc_membership *membership)
{
    tc_buf plain = {.secret = true};
    /* Asked first, since another process may be joining and publishing. */
    bool had_state = has_file(membership, "sent-0") && !has_file(membership, "damaged-state");
    tc_status status = fetch(membership, "state", &plain);
    if (status == TC_ERR_NOT_FOUND && had_state) {
        status = refuse_file(membership, "state", "missing");
    }
    tc_cursor in = tc_cursor_over(tc_buf_view(&plain));
    TC_THEN(status, decode(&in, membership));
    tc_buf_free(&plain);
    return status;
}

tc_status tc_membership_save(const tc_membership *membership)
{
    const tc_masks *masks = &membership->masks;
    tc_buf plain = {.secret = true};
    tc_buf_u8(&plain, FORMAT);
    tc_buf_blob(&plain, tc_buf_view(&membership->roster.signed_bytes));
    tc_buf_blob(&plain, tc_bytes_text(membership->stream));
    for (size_t i = 0; i < membership->roster.columns.keys.count; i++) {
        tc_buf_blob(&plain, tc_bytes_text(membership->columns[i]));
    }
    tc_buf_u64(&plain, membership->place);
    tc_buf_put(&plain, TC_BYTES_OF(membership->key));
    tc_buf_u8(&plain, masks->pairs != NULL);
    if (masks->pairs == NULL) {
        tc_buf_put(&plain, TC_BYTES_OF(membership->secret));
    } else {
        tc_buf_put(&plain, TC_BYTES_OF(membership->session));
        tc_buf_varint(&plain, (uint64_t)membership->next);
        tc_buf_put(&plain, tc_bytes_at(masks->pairs, masks->count * sizeof(tc_block)));
    }
    tc_status status = store(membership, "state", &plain, true);
    tc_buf_free(&plain);
    return status;
}

static const char *sent_name(int64_t first, char name[FILE_NAME_BYTES])
{
    snprintf(name, FILE_NAME_BYTES, "sent-%" PRId64, first);
    return name;
}

tc_status tc_membership_record(const tc_membership *membership, tc_range buckets, tc_bytes box)
{
    char name[FILE_NAME_BYTES];
    tc_buf plain = {0};
    tc_buf_varint(&plain, (uint64_t)buckets.to);
    tc_buf_put(&plain, box);
    tc_status status = store(membership, sent_name(buckets.from, name), &plain, false);
    tc_buf_free(&plain);
    return status;
}

tc_status tc_membership_recall(const tc_membership *membership, int64_t first, int64_t *end,
                               tc_buf *box)
{
    char name[FILE_NAME_BYTES];
    tc_buf plain = {0};
    tc_status status = fetch(membership, sent_name(first, name), &plain);
    tc_cursor in = tc_cursor_over(tc_buf_view(&plain));
    *end = (int64_t)tc_cursor_varint(&in, (uint64_t)membership->roster.bucket_count);
    tc_cursor_require(&in, *end > first);
    box->len = 0;
    tc_buf_put(box, tc_cursor_take(&in, in.rest.len));
    TC_THEN(status, check_read(&in));
    tc_buf_free(&plain);
    return TC_THEN(status, tc_buf_status(box));
}

/* ---- Damage ---- */

/* A home that has seen another copy publish erases its masks, and skips to the last bucket. */
static bool has_given_up(const tc_membership *membership)
{
    const tc_masks *masks = &membership->masks;
    return masks->pairs != NULL &&
           sodium_is_zero((const uint8_t *)masks->pairs, masks->count * sizeof(tc_block));
}

tc_status tc_membership_check_unknown(const tc_membership *membership, int64_t first)
{
    if (first >= membership->next || has_given_up(membership)) {
        return TC_OK;
    }
    tc_buf box = {0};
    tc_status status = TC_OK;
    for (int64_t at = 0, end = 0; status == TC_OK && at <= first; at = end) {
        char name[FILE_NAME_BYTES];
        status = tc_membership_recall(membership, at, &end, &box);
        if (status == TC_ERR_NOT_FOUND) {
            status = refuse_file(membership, sent_name(at, name), "missing");
        }
    }
    tc_buf_free(&box);
    return status;
}

static tc_status give_up(const tc_membership *membership, tc_buf *report)
{
    tc_buf from = {0}, to = {0};
    const char *purpose;
    char id[TC_HASH_TEXT_BYTES];
    tc_status status = find(membership, "state", &from, &purpose);
    TC_THEN(status, find(membership, "damaged-state", &to, &purpose));
    if (status == TC_OK && rename(tc_buf_text(&from), tc_buf_text(&to)) != 0) {
        status = errno == ENOENT ? tc_file_write(tc_buf_text(&to), tc_bytes_text(""), true)
                                 : tc_file_error("rename", tc_buf_text(&from));
    }
    if (TC_THEN(status, tc_file_sync_parent(tc_buf_text(&to))) == TC_OK) {
        tc_hex_format(TC_BYTES_OF(membership->id), id);
        tc_buf_printf(report, "Gave up the cohort %s. Its analyst has to propose a new one.\n", id);
    }
    tc_buf_free(&from);
    tc_buf_free(&to);
    return status;
}

/* The record ended where the next one starts. Its masks are erased, so nothing is made again. */
static tc_status accept_lost_record(const tc_membership *membership, int64_t first, int64_t *end,
                                    tc_buf *report)
{
    char name[FILE_NAME_BYTES];
    *end = first + 1;
    while (*end < membership->next && !has_file(membership, sent_name(*end, name))) {
        ++*end;
    }
    tc_buf plain = {0};
    tc_buf_varint(&plain, (uint64_t)*end);
    tc_status status = store(membership, sent_name(first, name), &plain, true);
    if (status == TC_OK) {
        tc_buf_printf(report,
                      "Gave up the record %s of the cohort %s. That contribution cannot be sent "
                      "again if the server lacks it.\n",
                      name, membership->roster.name);
    }
    tc_buf_free(&plain);
    return status;
}

tc_status tc_membership_repair(tc_membership *membership, tc_buf *report)
{
    TC_TRY(tc_membership_lock(membership));
    tc_status status = tc_membership_load(membership);
    if (is_damage(status)) {
        return give_up(membership, report);
    }
    tc_buf box = {0};
    for (int64_t at = 0, end = 0; status == TC_OK && !has_given_up(membership); at = end) {
        status = tc_membership_recall(membership, at, &end, &box);
        if (at < membership->next && (status == TC_ERR_NOT_FOUND || is_damage(status))) {
            status = accept_lost_record(membership, at, &end, report);
        } else if (is_damage(status)) {
            /* The state still has its masks, and nothing says which of them it used. */
            status = give_up(membership, report);
            break;
        }
    }
    tc_buf_free(&box);
    return status == TC_ERR_NOT_FOUND ? TC_OK : status;
}

/* ---- Listing ---- */

static tc_status visit_all(tc_client *client, const char *path,
                           tc_status (*visit)(void *context, const tc_hash *id), void *context)
{
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);
    if (count < 0) {
        return errno == ENOENT ? TC_OK : tc_file_error("list", path);
    }
    tc_status status = TC_OK;
    for (int i = 0; i < count; i++) {
        tc_hash id;
        if (status == TC_OK &&
            tc_hex_parse(tc_bytes_text(entries[i]->d_name), &id, sizeof(tc_hash))) {
            status = visit(context, &id);
        }
        if (is_damage(status)) {
            TC_WARN(tc_anchor_store_warnings(client->anchors), TC_CAUSE_HOME_DAMAGED, "%s",
                    tc_last_error());
            status = TC_OK;
        }
        /* A join that was refused leaves a directory without a state. */
        status = status == TC_ERR_NOT_FOUND ? TC_OK : status;
        free(entries[i]);
    }
    free((void *)entries);
    return status;
}

tc_status tc_membership_each(tc_client *client,
                             tc_status (*visit)(void *context, const tc_hash *id), void *context)
{
    tc_buf path = {0};
    tc_buf_printf(&path, "%s/cohorts", tc_anchor_store_home(client->anchors));
    tc_status status = tc_buf_status(&path);
    TC_THEN(status, visit_all(client, tc_buf_text(&path), visit, context));
    tc_buf_free(&path);
    return status;
}
