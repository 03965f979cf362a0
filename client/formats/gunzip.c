#include "client/formats/gunzip.h"

#include "base/vec.h"

#define ZLIB_CONST
#include <zlib.h>

struct tc_gunzip {
    const char *name;
    tc_gunzip_sink *sink;
    void *context;
    z_stream z;
    bool is_inside_member;
    uint8_t plain[64 << 10];
};

tc_status tc_gunzip_new(const char *name, tc_gunzip_sink *sink, void *context, tc_gunzip **gunzip)
{
    const int gzip_wrapper = 16;
    TC_TRY(TC_NEW(*gunzip, 1));
    tc_gunzip *made = *gunzip;
    made->name = name;
    made->sink = sink;
    made->context = context;
    return inflateInit2(&made->z, gzip_wrapper + MAX_WBITS) == Z_OK ? TC_OK : TC_NO_MEMORY();
}

void tc_gunzip_free(tc_gunzip *gunzip)
{
    if (gunzip != NULL) {
        inflateEnd(&gunzip->z);
        free(gunzip);
    }
}

static tc_status damaged(const tc_gunzip *gunzip)
{
    return TC_FAIL(TC_ERR_INVALID, "%s is damaged gzip: %s", gunzip->name,
                   gunzip->z.msg != NULL ? gunzip->z.msg : "it is cut short");
}

tc_status tc_gunzip_add(tc_gunzip *gunzip, tc_bytes packed)
{
    z_stream *z = &gunzip->z;
    z->next_in = packed.data;
    z->avail_in = (uInt)packed.len;
    while (z->avail_in > 0 || (gunzip->is_inside_member && z->avail_out == 0)) {
        if (!gunzip->is_inside_member) {
            inflateReset(z);
        }
        z->next_out = gunzip->plain;
        z->avail_out = sizeof gunzip->plain;
        int result = inflate(z, Z_NO_FLUSH);
        if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
            return damaged(gunzip);
        }
        gunzip->is_inside_member = result != Z_STREAM_END;
        TC_TRY(gunzip->sink(gunzip->context,
                            tc_bytes_at(gunzip->plain, sizeof gunzip->plain - z->avail_out)));
    }
    return TC_OK;
}

tc_status tc_gunzip_finish(const tc_gunzip *gunzip)
{
    return gunzip->is_inside_member ? damaged(gunzip) : TC_OK;
}
