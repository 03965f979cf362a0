/* backups: lists and checks an archive's backups. */
#include "server/backup/archive_maintenance.h"
#include "server/operator/commands.h"

#include <stdio.h>

/* Returns false for a backup that is known to be unusable. */
static bool print_backup(const tc_archive *archive, const tc_backup_name *name, bool check)
{
    tc_piece_list piece_list;
    tc_status status = tc_archive_load(archive, name, &piece_list);
    tc_buf losses = {0};
    TC_THEN(status, tc_archive_losses(archive, name, &losses));
    size_t missing = 0;
    if (status == TC_OK) {
        printf("%-23s  %15" PRIu64 "  ", name->text,
               tc_piece_list_bytes(&piece_list, TC_ALL_SHARDS));
        missing = check ? tc_archive_count_missing(archive, &piece_list, TC_ALL_SHARDS) : 0;
        if (missing > 0) {
            printf("lacks %zu of its pieces\n", missing);
        } else if (losses.len > 0) {
            printf("of damaged data; see losses/%s\n", name->text);
        } else {
            puts(check ? "whole" : "not checked");
        }
    } else if (status != TC_ERR_NOT_FOUND) { /* which means that it has just been dropped */
        printf("%-23s  %15s  %s\n", name->text, "-", tc_last_error());
    }
    tc_piece_list_free(&piece_list);
    tc_buf_free(&losses);
    return (status == TC_OK && missing == 0) || status == TC_ERR_NOT_FOUND;
}

static tc_status list(const tc_archive *archive, bool check)
{
    size_t damaged = 0, unusable = 0;
    if (check) {
        TC_TRY(tc_archive_scrub(archive, &damaged));
    }
    printf("%-23s  %15s  STATE\n", "BACKUP", "BYTES");
    TC_EACH (name, &archive->backups) {
        unusable += !print_backup(archive, name, check);
    }
    if (damaged > 0) {
        printf("Damaged pieces moved to %s/damaged: %zu. The next backup fetches those that the "
               "data still has.\n",
               archive->path, damaged);
    }
    return damaged + unusable == 0
               ? TC_OK
               : TC_FAIL(TC_ERR_VERIFY, "%s has damage; %zu of its %zu backups cannot be restored",
                         archive->path, unusable, archive->backups.count);
}

tc_status tc_operator_backups(const tc_operator_settings *settings, tc_cluster *cluster)
{
    (void)cluster;
    tc_archive archive;
    tc_status status = tc_archive_open(
        settings->operand, settings->check ? TC_ARCHIVE_CHANGE : TC_ARCHIVE_LIST, &archive);
    TC_THEN(status, list(&archive, settings->check));
    tc_archive_close(&archive);
    return status;
}
