#include "tests/spec/page.h"

#include "base/file.h"
#include "base/vec.h"
#include "tests/support/check.h"

#include <sodium.h>

typedef struct {
    tc_bytes name;
    tc_buf value;
    page_topic topic;
    bool used;
} vector;

/* Vectors under any other heading are of TOPIC_GENERAL, so that none is left without a test. */
static const char *const headings[] = {[TOPIC_KEY_LOGS] = "\n## Vectors of key logs\n",
                                       [TOPIC_GRANTS] = "\n## Vectors of grants\n",
                                       [TOPIC_ENCODINGS] =
                                           "\n## Vectors of columns, moves and rules\n",
                                       [TOPIC_DUMPS] = "\n## Dumps\n"};

static tc_buf page;
static TC_VEC(vector) vectors;

static vector *find(tc_bytes name)
{
    TC_EACH (each, &vectors) {
        if (tc_bytes_equal(each->name, name)) {
            return each;
        }
    }
    return NULL;
}

static page_topic topic_at(const char *at)
{
    for (size_t topic = TOPIC_GENERAL + 1; topic < TC_COUNT(headings); topic++) {
        const char *start = strstr(page_text(), headings[topic]);
        const char *end = start != NULL ? strstr(start + 1, "\n## ") : NULL;
        if (start != NULL && start < at && (end == NULL || at < end)) {
            return (page_topic)topic;
        }
    }
    return TOPIC_GENERAL;
}

static void read_line(const char *at, const char *end)
{
    if (*at != ' ') {
        tc_bytes name = tc_bytes_at(at, strcspn(at, " \n"));
        cr_assert(strncmp(at + name.len, " =", 2) == 0 && find(name) == NULL,
                  "not a new vector: %.40s", at);
        OK(TC_PUSH(&vectors, (vector){.name = name, .topic = topic_at(at)}));
        at += name.len + 2;
    }
    cr_assert(vectors.count > 0);
    tc_buf *value = &vectors.items[vectors.count - 1].value;
    at += strspn(at, " ");
    size_t len = (size_t)(end - at);
    if (len >= 2 && *at == '"' && end[-1] == '"') {
        tc_buf_put(value, tc_bytes_at(at + 1, len - 2));
    } else if (len > 0) {
        cr_assert(
            sodium_hex2bin(tc_buf_extend(value, len / 2), len / 2, at, len, NULL, NULL, NULL) == 0,
            "not hexadecimal: %.40s", at);
    }
    tc_buf_text(value);
}

static void read_page(const char *path)
{
    static const char fence[] = "```vectors\n";
    OK(tc_file_read(path, 1 << 20, &page));
    for (const char *at = page_text(); (at = strstr(at, fence)) != NULL;) {
        for (at += strlen(fence); *at != '`';) {
            const char *end = strchr(at, '\n');
            cr_assert_not_null(end);
            read_line(at, end);
            at = end + 1;
        }
    }
}

void page_open(void)
{
    read_page("docs/specification.md");
}

void page_open_inference(void)
{
    read_page("docs/inference-specification.md");
}

void page_close(void)
{
    TC_EACH (each, &vectors) {
        tc_buf_free(&each->value);
    }
    TC_VEC_FREE(&vectors);
    tc_buf_free(&page);
}

const char *page_text(void)
{
    return tc_buf_text(&page);
}

tc_bytes given(const char *name)
{
    vector *found = find(tc_bytes_text(name));
    cr_expect_not_null(found, "the page has no vector %s", name);
    TC_ASSERT(found != NULL);
    found->used = true;
    return tc_buf_view(&found->value);
}

const char *given_text(const char *name)
{
    return (const char *)given(name).data;
}

void given_into(const char *name, void *object, size_t size)
{
    tc_bytes value = given(name);
    cr_assert_eq(value.len, size, "%s does not have %zu bytes", name, size);
    memcpy(object, value.data, size);
}

void expect_vector(const char *name, tc_bytes made)
{
    char hex[1025];
    sodium_bin2hex(hex, sizeof hex, made.data, TC_MIN(made.len, sizeof hex / 2));
    cr_expect(tc_bytes_equal(given(name), made), "for %s the code gives %s", name, hex);
}

void expect_written(const char *name, tc_buf *made)
{
    OK(tc_buf_status(made));
    expect_vector(name, tc_buf_view(made));
    tc_buf_free(made);
}

void expect_hashed(const char *name, tc_bytes made)
{
    uint8_t hash[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(hash, made.data, made.len);
    EXPECT_VECTOR(name, hash);
}

void expect_every_vector_used(page_topic topic)
{
    TC_EACH (each, &vectors) {
        cr_expect(each->used || each->topic != topic, "nothing checks %.*s", (int)each->name.len,
                  each->name.data);
    }
}
