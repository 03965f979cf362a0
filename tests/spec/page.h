/* page: the text of a specification and its test vectors, with a note of which were used. */
#ifndef TC_TESTS_SPEC_PAGE_H
#define TC_TESTS_SPEC_PAGE_H

#include "base/bytes.h"

/* Each is the part of a page that one test checks. */
typedef enum {
    TOPIC_GENERAL,
    TOPIC_KEY_LOGS,
    TOPIC_GRANTS,
    TOPIC_ENCODINGS,
    TOPIC_DUMPS
} page_topic;

/* These open docs/specification.md and docs/inference-specification.md. One is open at a time. */
void page_open(void);
void page_open_inference(void);
void page_close(void);
const char *page_text(void);

/* A vector, which must exist. It lasts until the page is closed, and a NUL follows it. */
tc_bytes given(const char *name);
const char *given_text(const char *name);

/* Fills an object from a vector of its size. */
#define GIVEN(name, object) given_into(name, &(object), sizeof(object))
void given_into(const char *name, void *object, size_t size);

void expect_vector(const char *name, tc_bytes made);
#define EXPECT_VECTOR(name, object) expect_vector(name, TC_BYTES_OF(object))

/* The same for a buffer's contents. It frees the buffer. */
void expect_written(const char *name, tc_buf *made);

/* For a vector that is the SHA-256 of a long value. */
void expect_hashed(const char *name, tc_bytes made);

void expect_every_vector_used(page_topic topic);

#endif
