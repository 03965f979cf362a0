/* zip: takes members out of a zip, through libarchive. Their names never become paths. */
#ifndef TC_CLIENT_FORMATS_EXPORTS_ZIP_H
#define TC_CLIENT_FORMATS_EXPORTS_ZIP_H

#include "base/map.h"
#include "client/formats/input.h"

enum {
    TC_ZIP_MAX_MEMBERS = 100000,
    TC_ZIP_MAX_NAME_BYTES = 1024
};

typedef struct {
    tc_input *input;
    tc_map names;  /* of each member, in order; empty for what is no file */
    tc_map titles; /* keeps what messages call the members that were taken out */
    struct archive *archive;
    size_t next; /* the member whose header it would read */
} tc_zip;

/* Close it whatever this returns. */
TC_MUST_CHECK tc_status tc_zip_open(tc_input *input, tc_zip *zip);
void tc_zip_close(tc_zip *zip);

/* A member's number, without regard to case; or TC_MAP_MISSING. */
size_t tc_zip_find(const tc_zip *zip, const char *name);

/* Opens about the first `most_bytes` of a member. Close the input whatever this returns. Its name
 * lasts as long as the zip. */
TC_MUST_CHECK tc_status tc_zip_take(tc_zip *zip, size_t member, uint64_t most_bytes,
                                    const char *encoding, tc_input *input);

#endif
