#include "server/daemon/store_metrics.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/metrics.h"
#include "storage/directory.h"

static void collect_disk(const char *path, tc_buf *metrics)
{
    struct statvfs disk;
    if (statvfs(path, &disk) == 0) {
        tc_metrics_single(metrics, "timecrypt_disk_size_bytes", "gauge",
                          "The size of the data directory's file system.",
                          (double)disk.f_blocks * (double)disk.f_frsize);
        tc_metrics_single(metrics, "timecrypt_disk_free_bytes", "gauge",
                          "The room that is left in it.",
                          (double)disk.f_bavail * (double)disk.f_frsize);
    }
    tc_map names = {0};
    if (tc_folder_list(path, &names) == TC_OK) {
        double bytes = 0;
        for (size_t i = 0; i < names.keys.count; i++) {
            struct stat file;
            tc_path each = tc_path_in(path, "%s", tc_map_text(&names, i));
            bytes +=
                stat(each.text, &file) == 0 && S_ISREG(file.st_mode) ? (double)file.st_size : 0;
        }
        tc_metrics_single(metrics, "timecrypt_data_bytes", "gauge",
                          "The size of the database's files.", bytes);
    }
    tc_map_free(&names);
}

/* A limit of 0 is for someone who is meant to store nothing, and so is never about to be reached.
 */
static double share_of(int64_t used, int64_t limit)
{
    return limit > 0 ? (double)used / (double)limit : 0;
}

static void collect_quotas(tc_node *node, tc_buf *metrics)
{
    tc_usage_tracker *tracker = tc_store_usage_tracker(node->store);
    tc_owner_usages owners = {0};
    if (tc_usage_tracker_list(tracker, &owners) == TC_OK) {
        tc_usage total = {0};
        double fullest = 0;
        TC_EACH (each, &owners) {
            tc_limits limits = tc_admission_limits(node->admission, &each->owner);
            double streams = share_of(each->usage.streams, limits.streams),
                   bytes = share_of(each->usage.bytes, limits.bytes);
            fullest = TC_MAX(fullest, TC_MAX(streams, bytes));
            total =
                (tc_usage){total.streams + each->usage.streams, total.bytes + each->usage.bytes};
        }
        tc_metrics_single(metrics, "timecrypt_streams", "gauge",
                          "Streams that count against their owners' limits.",
                          (double)total.streams);
        tc_metrics_single(metrics, "timecrypt_stored_bytes", "gauge", "Bytes that do.",
                          (double)total.bytes);
        tc_metrics_single(metrics, "timecrypt_quota_used_ratio", "gauge",
                          "How much of a limit the fullest owner uses.", fullest);
    }
    TC_VEC_FREE(&owners);
    tc_metrics_single(metrics, "timecrypt_quota_refusals_total", "counter",
                      "Commits refused at an owner's limit.", (double)tracker->refusals);
}

void tc_store_metrics_collect(tc_node *node, tc_buf *metrics)
{
    const char *path = tc_store_path(node->store);
    collect_disk(path, metrics);
    collect_quotas(node, metrics);
    tc_metrics_single(metrics, "timecrypt_last_backup_timestamp_seconds", "gauge",
                      "When the last whole backup ended; 0 if there has been none.",
                      (double)tc_directory_last_backup_s(path));
}
