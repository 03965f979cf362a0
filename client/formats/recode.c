#include "client/formats/recode.h"

#include "base/file.h"
#include "base/vec.h"
#include "client/formats/gunzip.h"

#include <errno.h>
#include <iconv.h>
#include <unistd.h>

enum {
    PIECE_BYTES = 256 * 1024,
    MARK_BYTES = 4
};

typedef struct {
    tc_input *input;
    const char *encoding;
    int to;
    uint64_t line;
    tc_gunzip *gunzip;
    bool has_chosen, converts;
    iconv_t converter;
    tc_buf unconverted;
    uint8_t in[PIECE_BYTES], out[PIECE_BYTES];
} recoder;

static bool is_gzip(const uint8_t *start)
{
    return memcmp(start, "\x1f\x8b", 2) == 0;
}

static bool is_utf16(const uint8_t *start)
{
    return memcmp(start, "\xff\xfe", 2) == 0 || memcmp(start, "\xfe\xff", 2) == 0;
}

bool tc_recode_is_announced(const uint8_t start[2])
{
    return is_gzip(start) || is_utf16(start);
}

static tc_status emit(const recoder *r, tc_bytes text)
{
    return tc_file_write_all(r->to, text) ? TC_OK : tc_temporary_file_error();
}

static tc_status choose_converter(recoder *r)
{
    r->has_chosen = true;
    if (r->encoding == NULL && r->unconverted.len >= 2 && is_utf16(r->unconverted.data)) {
        r->encoding = "UTF-16";
    }
    if (r->encoding == NULL || tc_bytes_start_with(tc_buf_view(&r->unconverted), "PK\3\4")) {
        return TC_OK;
    }
    r->input->encoding = r->encoding;
    r->converter = iconv_open("UTF-8", r->encoding);
    r->converts = (intptr_t)r->converter != -1;
    return r->converts ? TC_OK
                       : TC_FAIL(TC_ERR_INVALID, "'%.80s' is not an encoding that iconv -l lists",
                                 r->encoding);
}

/* Keeps a character that is cut off for the next time, unless this is the last. */
static tc_status convert(recoder *r, bool is_last)
{
    char *in = (char *)r->unconverted.data;
    int error = E2BIG;
    while (r->unconverted.len > 0 && error == E2BIG) {
        char *out = (char *)r->out;
        size_t room = PIECE_BYTES;
        error =
            iconv(r->converter, &in, &r->unconverted.len, &out, &room) == (size_t)-1 ? errno : 0;
        for (size_t i = 0; i < PIECE_BYTES - room; i++) {
            r->line += r->out[i] == '\n';
        }
        TC_TRY(emit(r, tc_bytes_at(r->out, PIECE_BYTES - room)));
    }
    if (r->unconverted.len == 0) {
        return TC_OK;
    }
    memmove(r->unconverted.data, in, r->unconverted.len);
    return error == EINVAL && !is_last
               ? TC_OK
               : TC_BAD_LINE(r->input, r->line + 1, "the text is not valid %s; see --encoding",
                             r->encoding);
}

static tc_status pass_on(recoder *r, bool is_last)
{
    TC_TRY(tc_buf_status(&r->unconverted));
    if (!r->has_chosen && r->unconverted.len < MARK_BYTES && !is_last) {
        return TC_OK;
    }
    if (!r->has_chosen) {
        TC_TRY(choose_converter(r));
    }
    if (r->converts) {
        return convert(r, is_last);
    }
    tc_bytes text = tc_buf_view(&r->unconverted);
    r->unconverted.len = 0;
    return emit(r, text);
}

static tc_status add_plain(void *context, tc_bytes plain)
{
    recoder *r = context;
    TC_TRY(r->gunzip != NULL ? tc_input_expand(r->input, plain.len) : TC_OK);
    tc_buf_put(&r->unconverted, plain);
    return pass_on(r, false);
}

/* Gives at least a mark's bytes, unless the file ends first. */
static tc_status read_piece(recoder *r, tc_bytes *piece)
{
    *piece = tc_bytes_at(r->in, 0);
    for (ssize_t got = 1; got > 0 && piece->len < MARK_BYTES; piece->len += (size_t)got) {
        got = TEMP_FAILURE_RETRY(read(r->input->fd, r->in + piece->len, PIECE_BYTES - piece->len));
        if (got < 0) {
            tc_file_error("read", r->input->name);
            return TC_ERR_INVALID;
        }
    }
    r->input->packed_bytes += piece->len;
    return TC_OK;
}

static tc_status copy(recoder *r)
{
    tc_bytes piece;
    TC_TRY(read_piece(r, &piece));
    r->input->was_gzip = piece.len >= 2 && is_gzip(piece.data);
    if (r->input->was_gzip) {
        TC_TRY(tc_gunzip_new(r->input->name, add_plain, r, &r->gunzip));
    }
    while (piece.len > 0) {
        TC_TRY(r->gunzip != NULL ? tc_gunzip_add(r->gunzip, piece) : add_plain(r, piece));
        TC_TRY(read_piece(r, &piece));
    }
    if (r->gunzip != NULL) {
        TC_TRY(tc_gunzip_finish(r->gunzip));
    }
    return pass_on(r, true);
}

tc_status tc_recode(tc_input *input, const char *encoding, int to)
{
    recoder *r;
    TC_TRY(TC_NEW(r, 1));
    r->input = input;
    r->encoding = encoding;
    r->to = to;
    tc_status status = copy(r);
    tc_gunzip_free(r->gunzip);
    if (r->converts) {
        iconv_close(r->converter);
    }
    tc_buf_free(&r->unconverted);
    free(r);
    return status;
}
