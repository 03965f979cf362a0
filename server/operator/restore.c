/* restore: makes a data directory from a backup or from a damaged one, and says what to do next. */
#include "server/backup/restore.h"

#include "server/operator/commands.h"

#include <stdio.h>

/* The newest, unless one is `wanted`. */
static tc_status choose(const tc_archive *archive, const char *wanted, const tc_backup_name **name)
{
    *name = NULL;
    TC_EACH (each, &archive->backups) {
        *name = wanted == NULL || strcmp(each->text, wanted) == 0 ? each : *name;
    }
    return *name != NULL ? TC_OK
                         : TC_FAIL(TC_ERR_INVALID, "%s has no backup %s", archive->path,
                                   wanted != NULL ? wanted : "that was finished");
}

static tc_shard_set share_of(const tc_operator_settings *settings)
{
    tc_shard_set shards = 0;
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        bool is_ours = shard * settings->parts / TC_SHARDS + 1 == settings->part;
        shards |= is_ours ? TC_SHARD_BIT(shard) : 0;
    }
    return shards;
}

static void advise(const tc_operator_settings *settings)
{
    if (settings->parts > 1) {
        printf("This is part %zu of %zu. Start each part as a storage node of a new cluster, which "
               "serves once all have joined.\n",
               settings->part, settings->parts);
    } else {
        puts("Serve it alone, or start it as the first storage node of a new cluster.");
    }
    puts("Whatever came after the backup is lost, revocations too. Keep writers stopped until each "
         "owner has run: timecrypt recover --all");
}

tc_status tc_operator_restore(const tc_operator_settings *settings, tc_cluster *cluster)
{
    (void)cluster;
    tc_archive archive;
    tc_piece_list piece_list = {0};
    tc_buf losses = {0};
    const tc_backup_name *name = NULL;
    tc_shard_set shards = share_of(settings);
    tc_status status = tc_archive_open(settings->operand, TC_ARCHIVE_READ, &archive);
    TC_THEN(status, choose(&archive, settings->backup, &name));
    TC_THEN(status, tc_archive_load(&archive, name, &piece_list));
    TC_THEN(status, tc_archive_losses(&archive, name, &losses));
    if (TC_THEN(status, tc_restore(&archive, &piece_list, shards, losses.len > 0,
                                   settings->data)) == TC_OK) {
        printf("Restored %" PRIu64 " bytes of backup %s to %s\n",
               tc_piece_list_bytes(&piece_list, shards), name->text, settings->data);
        if (losses.len > 0) {
            printf("It was taken of damaged data, and an older backup may have more:\n%s",
                   tc_buf_text(&losses));
        }
        advise(settings);
    }
    tc_buf_free(&losses);
    tc_piece_list_free(&piece_list);
    tc_archive_close(&archive);
    return status;
}

tc_status tc_operator_salvage(const tc_operator_settings *settings, tc_cluster *cluster)
{
    (void)cluster;
    tc_buf losses = {0};
    tc_status status = tc_restore_salvage(settings->data, settings->operand, &losses);
    if (status == TC_OK && losses.len == 0) {
        printf("Copied all of %s to %s. Nothing is lost.\n", settings->data, settings->operand);
    } else if (status == TC_OK) {
        printf("Copied what is sound in %s to %s. This is not:\n%s", settings->data,
               settings->operand, tc_buf_text(&losses));
        puts("Serve the new directory alone. If writes or streams are lost, keep writers stopped "
             "until each owner has run: timecrypt recover --all\n"
             "Where a stream lacks bytes, its owner drops the lost windows with: timecrypt repair");
    }
    tc_buf_free(&losses);
    return status;
}
