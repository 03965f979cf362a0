/* fuzz: what the targets and their two drivers share.
 *
 * A target is a few decoders, and an input's first byte picks one. Each decoder's seeds come from
 * the real encoder when the program starts, so they follow the formats.
 */
#ifndef TC_TESTS_FUZZ_FUZZ_H
#define TC_TESTS_FUZZ_FUZZ_H

#include "base/cursor.h"
#include "base/vec.h"

typedef struct {
    const char *target, *name;
    void (*sow)(void);           /* calls `seed` */
    bool (*run)(tc_bytes input); /* whether it was accepted; a broken property aborts */
    unsigned quick_runs;         /* as many as take some tens of milliseconds */
} decoder;

/* Each file's decoders, which end with a zeroed one. */
extern const decoder cluster_decoders[], cohort_decoders[], core_decoders[], device_decoders[],
    etcd_decoders[], export_decoders[], file_decoders[], gateway_decoders[], home_decoders[],
    model_decoders[], request_decoders[], stream_decoders[], text_decoders[];

typedef TC_VEC(const decoder *) decoder_list;
typedef TC_VEC(tc_buf) buf_list;

/* Those of one target, or with NULL all. */
decoder_list decoders_of(const char *target);
buf_list seeds_of(const decoder *d);
void buf_list_add(buf_list *list, tc_bytes bytes);
void buf_list_free(buf_list *list);

void seed(tc_bytes bytes);
/* Empties the buffer too. */
void seed_buf(tc_buf *bytes);
void seed_texts(const char *const *texts, size_t count);
#define SEED_TEXTS(...)                                                                            \
    seed_texts((const char *[]){__VA_ARGS__}, TC_COUNT(((const char *[]){__VA_ARGS__})))

/* For free(). It ends at the first NUL. */
char *text_of(tc_bytes bytes);

/* Requires that what was just encoded is these bytes, and frees it. */
void require_same(tc_buf *encoded, tc_bytes bytes);

#define REQUIRE(condition) TC_ASSERT(condition)
#define MUST(call) ((call) == TC_OK ? (void)0 : tc_abort(__FILE__, __LINE__, tc_last_error()))

/* Defines a function that the linker puts in place of another, which BUILD must list. The original
 * is then real_NAME. */
#define STAND_IN(type, name, ...)                                                                  \
    __typeof__(name) real_##name __asm__("__real_" #name);                                         \
    __typeof__(name) stand_in_##name __asm__("__wrap_" #name);                                     \
    type stand_in_##name(__VA_ARGS__)

#endif
