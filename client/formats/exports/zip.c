#include "client/formats/exports/zip.h"

#include "base/file.h"
#include "base/text.h"
#include "base/text_cursor.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = 64 << 10
};

static tc_status damaged(const tc_zip *zip)
{
    const char *why = archive_error_string(zip->archive);
    return TC_FAIL(TC_ERR_INVALID,
                   "%s is a zip that is damaged or cut short, or that cannot be read: %.200s",
                   zip->input->name, why != NULL ? why : "no cause is given");
}

static tc_status start_over(tc_zip *zip)
{
    archive_read_free(zip->archive);
    zip->next = 0;
    if ((zip->archive = archive_read_new()) == NULL) {
        return TC_NO_MEMORY();
    }
    if (lseek(zip->input->fd, 0, SEEK_SET) < 0) {
        return tc_file_error("read", zip->input->name);
    }
    /* Only the list at the zip's end tells that no member is missing. */
    archive_read_support_format_zip_seekable(zip->archive);
    return archive_read_open_fd(zip->archive, zip->input->fd, BLOCK_BYTES) == ARCHIVE_OK
               ? TC_OK
               : damaged(zip);
}

/* Gives NULL at the end. libarchive spells names as the thread's locale does. */
static tc_status next_header(tc_zip *zip, locale_t utf8, struct archive_entry **entry)
{
    locale_t before = uselocale(utf8);
    int result = archive_read_next_header(zip->archive, entry);
    uselocale(before);
    zip->next++;
    *entry = result == ARCHIVE_EOF ? NULL : *entry;
    return result == ARCHIVE_OK || result == ARCHIVE_EOF || result == ARCHIVE_WARN ? TC_OK
                                                                                   : damaged(zip);
}

static tc_status list(tc_zip *zip, locale_t utf8, tc_buf *name)
{
    TC_TRY(start_over(zip));
    for (;;) {
        struct archive_entry *entry = NULL;
        TC_TRY(next_header(zip, utf8, &entry));
        if (entry == NULL) {
            return TC_OK;
        }
        const char *path = archive_entry_pathname(entry);
        if (zip->next > TC_ZIP_MAX_MEMBERS ||
            (path != NULL && strlen(path) > TC_ZIP_MAX_NAME_BYTES)) {
            return TC_FAIL(TC_ERR_INVALID,
                           "%s: a zip has at most %d members, with names of %d bytes",
                           zip->input->name, TC_ZIP_MAX_MEMBERS, TC_ZIP_MAX_NAME_BYTES);
        }
        if (archive_entry_is_encrypted(entry)) {
            return TC_FAIL(TC_ERR_INVALID, "%s has a password; unpack it first", zip->input->name);
        }
        name->len = 0;
        if (archive_entry_filetype(entry) == AE_IFREG) {
            tc_text_put_well_formed(tc_bytes_text(path != NULL ? path : "?"), name);
        }
        for (size_t at = 0; at < name->len; at++) {
            name->data[at] = name->data[at] < ' ' ? '?' : name->data[at];
        }
        TC_TRY(tc_map_append(&zip->names, tc_bytes_text(tc_buf_text(name)), &(size_t){0}));
    }
}

tc_status tc_zip_open(tc_input *input, tc_zip *zip)
{
    *zip = (tc_zip){.input = input};
    tc_buf name = {0};
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    tc_status status = list(zip, utf8, &name);
    if (utf8 != NULL) {
        freelocale(utf8);
    }
    tc_buf_free(&name);
    return status;
}

void tc_zip_close(tc_zip *zip)
{
    archive_read_free(zip->archive);
    tc_map_free(&zip->names);
    tc_map_free(&zip->titles);
}

size_t tc_zip_find(const tc_zip *zip, const char *name)
{
    for (size_t i = 0; i < zip->names.keys.count; i++) {
        if (tc_text_is(zip->names.keys.items[i], name)) {
            return i;
        }
    }
    return TC_MAP_MISSING;
}

static tc_status copy_member(tc_zip *zip, size_t member, uint64_t most_bytes, int to)
{
    struct archive_entry *entry = NULL;
    TC_TRY(zip->next > member ? start_over(zip) : TC_OK);
    while (zip->next <= member) {
        TC_TRY(next_header(zip, NULL, &entry));
    }
    uint8_t block[BLOCK_BYTES];
    for (uint64_t copied = 0; copied < most_bytes;) {
        la_ssize_t got = archive_read_data(zip->archive, block, sizeof block);
        if (got <= 0) {
            TC_TRY(got < 0 ? damaged(zip) : TC_OK);
            break;
        }
        TC_TRY(tc_input_expand(zip->input, (uint64_t)got));
        TC_TRY(tc_file_write_all(to, tc_bytes_at(block, (size_t)got)) ? TC_OK
                                                                      : tc_temporary_file_error());
        copied += (uint64_t)got;
    }
    return lseek(to, 0, SEEK_SET) == 0 ? TC_OK : tc_temporary_file_error();
}

tc_status tc_zip_take(tc_zip *zip, size_t member, uint64_t most_bytes, const char *encoding,
                      tc_input *input)
{
    tc_buf title = {0};
    size_t number = 0;
    int fd = -1;
    *input = (tc_input){0};
    tc_buf_printf(&title, "%.200s/%.200s", zip->input->name, tc_map_text(&zip->names, member));
    tc_status status = tc_buf_status(&title);
    TC_THEN(status, tc_map_add(&zip->titles, tc_buf_view(&title), &number));
    tc_buf_free(&title);
    TC_TRY(TC_THEN(status, tc_temporary_file(&fd)));
    if ((status = copy_member(zip, member, most_bytes, fd)) != TC_OK) {
        close(fd);
        return status;
    }
    return tc_input_adopt(tc_map_text(&zip->titles, number), fd, encoding, zip->input, input);
}
