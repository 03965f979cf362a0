#include "client/gateway/tokens.h"

#include <sodium.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/format.h"
#include "base/name.h"
#include "base/text.h"
#include "client/gateway/core/log.h"

enum {
    FORMAT = 1,
    MAX_NAME_BYTES = 64,
    MAX_FILE_BYTES = TC_MAX_TOKENS * (TC_MAX_SHORT_NAME_BYTES + 256)
};

static const char purpose[] = "timecrypt gateway tokens";

static tc_status decode(tc_bytes plain, tc_tokens *tokens)
{
    tc_cursor in = tc_cursor_over(plain);
    TC_TRY(tc_format_read(&in, "the file of restricted tokens", FORMAT));
    while (in.rest.len > 0 && !in.failed) {
        tc_restricted_token token;
        tc_bytes name = tc_cursor_blob(&in);
        TC_CURSOR_INTO(&in, token.credential);
        token.writes = tc_cursor_varint(&in, 1) == 1;
        token.expiry_ns = tc_cursor_svarint(&in, INT64_MIN, INT64_MAX);
        tc_bytes pattern = tc_cursor_blob(&in);
        TC_TRY(tc_arena_keep(&tokens->arena, &name));
        TC_TRY(tc_arena_keep(&tokens->arena, &pattern));
        token.name = (const char *)name.data;
        token.pattern = (const char *)pattern.data;
        TC_TRY(TC_PUSH(tokens, token));
    }
    return in.failed ? TC_ERR_VERIFY : TC_OK;
}

tc_status tc_tokens_load(tc_client *client, const char *path, tc_tokens *tokens)
{
    tc_buf sealed = {0};
    uint8_t *plain = NULL;
    tc_status status = tc_file_read(path, MAX_FILE_BYTES, &sealed);
    TC_THEN(status, TC_NEW(plain, sealed.len));
    TC_THEN(status, tc_client_unseal(client, purpose, sealed.data, sealed.len, plain));
    TC_THEN(status, decode(tc_bytes_at(plain, sealed.len - TC_SEALED_OVERHEAD), tokens));
    free(plain);
    tc_buf_free(&sealed);
    return status == TC_ERR_NOT_FOUND ? TC_OK
           : status == TC_ERR_VERIFY
               ? TC_FAIL(TC_ERR_IO, "%s is damaged; remove it, and make new tokens", path)
               : status;
}

tc_status tc_tokens_save(tc_client *client, const char *path, const tc_tokens *tokens)
{
    tc_buf plain = {0}, sealed = {0};
    tc_buf_u8(&plain, FORMAT);
    TC_EACH (token, tokens) {
        tc_buf_blob(&plain, tc_bytes_text(token->name));
        tc_buf_put(&plain, TC_BYTES_OF(token->credential));
        tc_buf_u8(&plain, token->writes);
        tc_buf_svarint(&plain, token->expiry_ns);
        tc_buf_blob(&plain, tc_bytes_text(token->pattern));
    }
    tc_buf_extend(&sealed, plain.len + TC_SEALED_OVERHEAD);
    tc_status status = tc_buf_status(&plain);
    TC_THEN(status, tc_buf_status(&sealed));
    TC_THEN(status, tc_client_seal(client, purpose, tc_buf_text(&plain), plain.len, sealed.data));
    TC_THEN(status, tc_file_write(path, tc_buf_view(&sealed), true));
    tc_buf_free(&plain);
    tc_buf_free(&sealed);
    return status;
}

void tc_tokens_free(tc_tokens *tokens)
{
    TC_VEC_FREE(tokens);
    tc_arena_free(&tokens->arena);
}

/* The count if there is none. */
static size_t place_of(const tc_tokens *tokens, const char *name)
{
    size_t place = 0;
    while (place < tokens->count && strcmp(tokens->items[place].name, name) != 0) {
        place++;
    }
    return place;
}

tc_status tc_tokens_add(tc_tokens *tokens, tc_restricted_token token,
                        char secret[TC_RESTRICTED_TOKEN_BYTES])
{
    uint8_t drawn[TC_RESTRICTED_TOKEN_BYTES / 2];
    tc_bytes name = tc_bytes_text(token.name);
    if (name.len == 0 || name.len > MAX_NAME_BYTES || !tc_text_is_printable(name)) {
        return TC_FAIL(TC_ERR_INVALID, "a token's name is 1 to %d bytes without control characters",
                       MAX_NAME_BYTES);
    }
    if (place_of(tokens, token.name) < tokens->count) {
        return TC_FAIL(TC_ERR_EXISTS, "there is a token named %s already", token.name);
    }
    if (tokens->count >= TC_MAX_TOKENS || strlen(token.pattern) > TC_MAX_SHORT_NAME_BYTES) {
        return TC_FAIL(TC_ERR_LIMIT, "there are at most %d tokens, with patterns of %d bytes",
                       TC_MAX_TOKENS, TC_MAX_SHORT_NAME_BYTES);
    }
    if (sodium_init() < 0) {
        return TC_FAIL(TC_ERR_IO, "libsodium cannot start");
    }
    randombytes_buf(drawn, sizeof drawn);
    token.credential = tc_credential_of(
        tc_bytes_text(sodium_bin2hex(secret, TC_RESTRICTED_TOKEN_BYTES, drawn, sizeof drawn)));
    TC_WIPE(drawn);
    return TC_PUSH(tokens, token);
}

tc_status tc_tokens_remove(tc_tokens *tokens, const char *name)
{
    size_t place = place_of(tokens, name);
    if (place == tokens->count) {
        return TC_FAIL(TC_ERR_NOT_FOUND, "there is no token named %.80s", name);
    }
    memmove(tokens->items + place, tokens->items + place + 1,
            (--tokens->count - place) * sizeof *tokens->items);
    return TC_OK;
}

/* Each change puts another file in its place. */
const tc_tokens *tc_token_file_lock(tc_token_file *file)
{
    struct stat now;
    pthread_mutex_lock(&file->lock);
    if (stat(file->path, &now) != 0) {
        now = (struct stat){0};
    }
    if (now.st_ino != file->seen.st_ino || now.st_size != file->seen.st_size ||
        now.st_ctim.tv_sec != file->seen.st_ctim.tv_sec ||
        now.st_ctim.tv_nsec != file->seen.st_ctim.tv_nsec) {
        tc_tokens_free(&file->tokens);
        file->seen = now;
        if (tc_tokens_load(file->client, file->path, &file->tokens) != TC_OK) {
            TC_GATEWAY_LOG("restricted tokens are refused: %s", tc_last_error());
            tc_tokens_free(&file->tokens);
        }
    }
    return &file->tokens;
}

void tc_token_file_unlock(tc_token_file *file)
{
    pthread_mutex_unlock(&file->lock);
}
