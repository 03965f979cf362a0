#include "tests/fuzz/fuzz.h"

static buf_list sown;

decoder_list decoders_of(const char *target)
{
    static const decoder *const files[] = {
        text_decoders,    core_decoders,    cluster_decoders, cohort_decoders, export_decoders,
        file_decoders,    gateway_decoders, home_decoders,    stream_decoders, device_decoders,
        request_decoders, model_decoders,   etcd_decoders};
    decoder_list list = {0};
    for (size_t i = 0; i < TC_COUNT(files); i++) {
        for (const decoder *d = files[i]; d->target != NULL; d++) {
            MUST(target == NULL || strcmp(target, d->target) == 0 ? TC_PUSH(&list, d) : TC_OK);
        }
    }
    return list;
}

buf_list seeds_of(const decoder *d)
{
    sown = (buf_list){0};
    d->sow();
    REQUIRE(sown.count > 0);
    return sown;
}

void buf_list_add(buf_list *list, tc_bytes bytes)
{
    tc_buf copy = {0};
    tc_buf_put(&copy, bytes);
    tc_buf_text(&copy);
    MUST(TC_PUSH(list, copy));
}

void buf_list_free(buf_list *list)
{
    TC_EACH (each, list) {
        tc_buf_free(each);
    }
    TC_VEC_FREE(list);
}

void seed(tc_bytes bytes)
{
    buf_list_add(&sown, bytes);
}

void seed_buf(tc_buf *bytes)
{
    seed(tc_buf_view(bytes));
    tc_buf_free(bytes);
    *bytes = (tc_buf){0};
}

void seed_texts(const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        seed(tc_bytes_text(texts[i]));
    }
}

char *text_of(tc_bytes bytes)
{
    char *text = strndup(bytes.len > 0 ? (const char *)bytes.data : "", bytes.len);
    REQUIRE(text != NULL);
    return text;
}

void require_same(tc_buf *encoded, tc_bytes bytes)
{
    REQUIRE(tc_bytes_equal(tc_buf_view(encoded), bytes));
    tc_buf_free(encoded);
}
