/* libfuzzer: the entry points for ./dev fuzz. $TIMECRYPT_FUZZ_TARGET names the target, and its
 * seeds go to the directory $TIMECRYPT_FUZZ_SEEDS. Without a target it lists them. */
#include <stdio.h>

#include "base/file.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/world.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len);

static decoder_list decoders;

static void write_seeds(size_t selector, const char *directory)
{
    buf_list seeds = seeds_of(decoders.items[selector]);
    for (size_t i = 0; directory != NULL && i < seeds.count; i++) {
        tc_buf path = {0}, input = {0};
        tc_buf_printf(&path, "%s/seed-%zu-%zu", directory, selector, i);
        tc_buf_u8(&input, (uint8_t)selector);
        tc_buf_put(&input, tc_buf_view(&seeds.items[i]));
        MUST(tc_file_write(tc_buf_text(&path), tc_buf_view(&input), true));
        tc_buf_free(&path);
        tc_buf_free(&input);
    }
    buf_list_free(&seeds);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    const char *target = getenv("TIMECRYPT_FUZZ_TARGET");
    decoders = decoders_of(target);
    if (target == NULL) {
        TC_EACH (d, &decoders) {
            puts((*d)->target);
        }
        exit(0);
    }
    REQUIRE(decoders.count > 0);
    world_build();
    for (size_t i = 0; i < decoders.count; i++) {
        write_seeds(i, getenv("TIMECRYPT_FUZZ_SEEDS"));
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
    if (len > 0 && data[0] < decoders.count) {
        decoders.items[data[0]]->run(tc_bytes_at(data + 1, len - 1));
    }
    return 0;
}
