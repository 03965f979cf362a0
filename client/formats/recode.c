#include "client/formats/recode.h"

#include "base/file.h"
#include "base/vec.h"
#include "client/formats/input.h"

#include <errno.h>
#include <iconv.h>
#include <unistd.h>
#include <zlib.h>

enum {
    PIECE_BYTES = 256 * 1024
};

typedef struct {
    const char *name;
    int from, to;
    uint64_t read_bytes, written_bytes;
    size_t len; /* of `in` */
    bool ended;
    uint8_t in[PIECE_BYTES], out[PIECE_BYTES];
} recoder;

/* Keeps the last `unused` bytes, and reads more after them. */
static tc_status refill(recoder *r, size_t unused)
{
    memmove(r->in, r->in + r->len - unused, unused);
    ssize_t got = TEMP_FAILURE_RETRY(read(r->from, r->in + unused, PIECE_BYTES - unused));
    if (got < 0) {
        tc_file_error("read", r->name);
        return TC_ERR_INVALID;
    }
    r->len = unused + (size_t)got;
    r->read_bytes += (size_t)got;
    r->ended = got == 0;
    return TC_OK;
}

static tc_status emit(recoder *r, const uint8_t *bytes, size_t len)
{
    r->written_bytes += len;
    return tc_file_write_all(r->to, tc_bytes_at(bytes, len)) ? TC_OK : tc_temporary_file_error();
}

static tc_status copy(recoder *r)
{
    while (!r->ended) {
        TC_TRY(refill(r, 0));
        TC_TRY(emit(r, r->in, r->len));
    }
    return TC_OK;
}

static tc_status end_lines(recoder *r)
{
    for (bool after_cr = false; !r->ended;) {
        TC_TRY(refill(r, 0));
        size_t len = 0;
        for (size_t i = 0; i < r->len; i++) {
            r->out[len] = r->in[i] == '\r' ? '\n' : r->in[i];
            len += !(after_cr && r->in[i] == '\n');
            after_cr = r->in[i] == '\r';
        }
        TC_TRY(emit(r, r->out, len));
    }
    return TC_OK;
}

/* A file may have several members, one after another. */
static tc_status inflate_members(recoder *r, z_stream *z)
{
    for (int result = Z_OK;;) {
        if (z->avail_in == 0) {
            TC_TRY(refill(r, 0));
            z->next_in = r->in;
            z->avail_in = (uInt)r->len;
        }
        if (result == Z_STREAM_END && r->ended) {
            return TC_OK;
        }
        if (result == Z_STREAM_END) {
            inflateReset(z);
        }
        z->next_out = r->out;
        z->avail_out = PIECE_BYTES;
        result = inflate(z, Z_NO_FLUSH);
        if (result != Z_OK && result != Z_STREAM_END) {
            return TC_FAIL(TC_ERR_INVALID, "%s is damaged gzip: %s", r->name,
                           z->msg != NULL ? z->msg : "it is cut short");
        }
        TC_TRY(emit(r, r->out, PIECE_BYTES - z->avail_out));
        if (r->written_bytes > TC_GZIP_FREE_BYTES + TC_GZIP_MAX_RATIO * r->read_bytes) {
            return TC_FAIL(TC_ERR_INVALID,
                           "%s expands more than %d times; if you trust it, pipe it through gunzip",
                           r->name, TC_GZIP_MAX_RATIO);
        }
    }
}

static tc_status gunzip(recoder *r)
{
    const int gzip_wrapper = 16;
    z_stream z = {0};
    if (inflateInit2(&z, gzip_wrapper + MAX_WBITS) != Z_OK) {
        return TC_NO_MEMORY();
    }
    tc_status status = inflate_members(r, &z);
    inflateEnd(&z);
    return status;
}

static tc_status convert_pieces(recoder *r, iconv_t converter, const char *charset)
{
    uint64_t line = 1;
    for (size_t left = 0; !r->ended || left > 0;) {
        TC_TRY(refill(r, left));
        char *in = (char *)r->in;
        left = r->len;
        int error;
        do {
            char *out = (char *)r->out;
            size_t room = PIECE_BYTES;
            error = iconv(converter, &in, &left, &out, &room) == (size_t)-1 ? errno : 0;
            for (size_t i = 0; i < PIECE_BYTES - room; i++) {
                line += r->out[i] == '\n';
            }
            TC_TRY(emit(r, r->out, PIECE_BYTES - room));
        } while (error == E2BIG);
        if (error != 0 && (error != EINVAL || r->ended)) {
            return TC_BAD_LINE(r, line, "the text is not valid %s; see --encoding", charset);
        }
    }
    return TC_OK;
}

static tc_status convert(recoder *r, const char *charset)
{
    iconv_t converter = iconv_open("UTF-8", charset);
    if ((intptr_t)converter == -1) {
        return TC_FAIL(TC_ERR_INVALID, "'%.80s' is not an encoding that iconv -l lists", charset);
    }
    tc_status status = convert_pieces(r, converter, charset);
    iconv_close(converter);
    return status;
}

tc_status tc_recode(tc_recoding how, const char *charset, const char *name, int from, int to)
{
    recoder *r;
    TC_TRY(TC_NEW(r, 1));
    r->name = name;
    r->from = from;
    r->to = to;
    tc_status status = how == TC_RECODE_GZIP      ? gunzip(r)
                       : how == TC_RECODE_CHARSET ? convert(r, charset)
                       : how == TC_RECODE_CR      ? end_lines(r)
                                                  : copy(r);
    free(r);
    return status;
}
