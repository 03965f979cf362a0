#include "client/gateway/ingest/receipt.h"

#include "base/file.h"
#include "base/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define NAME "%016" PRIx64 ".%016" PRIx64 ".receipt"

enum {
    DIGITS = 16
};

bool tc_receipt_parse(const char *name, tc_receipt *receipt)
{
    char again[NAME_MAX + 1];
    if (strlen(name) <= DIGITS) {
        return false;
    }
    *receipt = (tc_receipt){strtoull(name, NULL, 16), strtoull(name + DIGITS + 1, NULL, 16), true};
    snprintf(again, sizeof again, NAME, receipt->number, receipt->bytes);
    return strcmp(again, name) == 0;
}

tc_status tc_receipt_set(const char *directory, tc_receipt *receipt, uint64_t bytes)
{
    tc_path from = tc_path_in(directory, NAME, receipt->number, receipt->bytes),
            to = tc_path_in(directory, NAME, receipt->number, bytes);
    if (!receipt->exists || rename(from.text, to.text) != 0) {
        if (receipt->exists && errno != ENOENT) {
            return tc_file_error("rename", from.text);
        }
        int fd = open(to.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
        if (fd < 0) {
            return tc_file_error("create", to.text);
        }
        close(fd);
    }
    *receipt = (tc_receipt){receipt->number, bytes, true};
    return TC_OK;
}

tc_status tc_receipt_remove(const char *directory, tc_receipt *receipt)
{
    tc_path path = tc_path_in(directory, NAME, receipt->number, receipt->bytes);
    if (receipt->exists && unlink(path.text) != 0 && errno != ENOENT) {
        return tc_file_error("remove", path.text);
    }
    *receipt = (tc_receipt){.number = receipt->number};
    return TC_OK;
}
