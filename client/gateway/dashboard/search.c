#include "client/gateway/dashboard/search.h"

#include "base/name.h"
#include "base/text.h"
#include "client/gateway/dashboard/dashboard.h"

/* Without a name's escapes. */
static tc_bytes fold(const char *text, tc_buf *plain, tc_buf *folded)
{
    plain->len = folded->len = 0;
    for (; *text != '\0'; text++) {
        text += text[0] == '\\' && text[1] != '\0';
        tc_buf_u8(plain, (uint8_t)*text);
    }
    tc_text_put_folded(tc_buf_view(plain), folded);
    return tc_bytes_text(tc_buf_text(folded));
}

tc_status tc_search_begin(const char *text, tc_search *search)
{
    *search = (tc_search){0};
    if (strlen(text) > TC_DASHBOARD_MAX_SEARCH_BYTES) {
        return TC_FAIL(TC_ERR_INVALID, "a search has at most %d bytes",
                       TC_DASHBOARD_MAX_SEARCH_BYTES);
    }
    fold(text, &search->plain, &search->words);
    return tc_buf_status(&search->words);
}

/* Takes what comes before the next separator, and that. */
static tc_bytes take_until(tc_bytes *text, char separator)
{
    const uint8_t *found = memchr(text->data, separator, text->len);
    tc_bytes taken = {text->data, found != NULL ? (size_t)(found - text->data) : text->len};
    size_t len = taken.len + (found != NULL);
    *text = tc_bytes_at(text->data + len, text->len - len);
    return taken;
}

static bool has_word(tc_bytes name, tc_bytes word)
{
    for (bool starts = memchr(word.data, '*', word.len) != NULL; word.len > 0; starts = false) {
        tc_bytes piece = take_until(&word, '*');
        const uint8_t *found = memmem(name.data, name.len, piece.data, piece.len);
        if (found == NULL || (starts && found != name.data)) {
            return false;
        }
        name = tc_bytes_at(found + piece.len, name.len - (size_t)(found - name.data) - piece.len);
    }
    return true;
}

bool tc_search_finds(tc_search *search, const char *name)
{
    if (search->words.len == 0) {
        return true;
    }
    tc_bytes whole = fold(name, &search->plain, &search->name), own = whole;
    if (tc_name_after_owner(name) != name) {
        take_until(&own, '/');
    }
    for (tc_bytes words = tc_buf_view(&search->words); words.len > 0;) {
        tc_bytes word = take_until(&words, ' ');
        if (!has_word(whole, word) && !has_word(own, word)) {
            return false;
        }
    }
    return true;
}

void tc_search_free(tc_search *search)
{
    tc_buf_free(&search->words);
    tc_buf_free(&search->name);
    tc_buf_free(&search->plain);
}
