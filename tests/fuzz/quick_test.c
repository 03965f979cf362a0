/* quick_test: gives every decoder a fixed series of mutations of its seeds, the same in each run.
 */
#include <stdio.h>

#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/machine.h"
#include "tests/fuzz/world.h"

static size_t below(size_t bound)
{
    return (size_t)(machine_random() % TC_MAX(bound, (size_t)1));
}

static tc_bytes any_part(const tc_buf *of)
{
    size_t at = below(of->len);
    return tc_bytes_at(of->data + at, below(TC_MIN(of->len - at, (size_t)32) + 1));
}

/* Replaces a few bytes, or the rest, with as many or with another number of them. */
static void mutate(const buf_list *seeds, tc_buf *input)
{
    static const char *const extremes[] = {"\x01",
                                           "\x7f",
                                           "\x80",
                                           "\xff\xff\xff\xff\x0f",
                                           "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01",
                                           "\xff\xff\xff\xff\xff\xff\xff\x7f",
                                           "9223372036854775807"};
    size_t at = below(input->len), left = input->len - at;
    uint8_t byte = (uint8_t)(below(2) && left > 0 ? input->data[at] ^ 1U << below(8) : below(256));
    tc_bytes choices[4] = {TC_BYTES_OF(byte), TC_BYTES_OF(byte),
                           tc_bytes_text(extremes[below(TC_COUNT(extremes))])};
    choices[3] = any_part(&seeds->items[below(seeds->count)]);
    tc_bytes put = choices[below(TC_COUNT(choices))];
    size_t removed = below(4) > 0 ? put.len : below(8) > 0 ? below(8) : left;
    removed = TC_MIN(removed, left);

    tc_buf result = {0};
    tc_buf_put(&result, tc_bytes_at(input->data, at));
    tc_buf_put(&result, put);
    tc_buf_put(&result, tc_bytes_at(input->data + at + removed, left - removed));
    tc_buf_text(&result);
    tc_buf_free(input);
    *input = result;
}

/* In memory of just its size, so that ASan sees a read past the end. */
static bool run_exactly(const decoder *d, const tc_buf *input)
{
    uint8_t *copy;
    MUST(TC_NEW(copy, input->len));
    memcpy(copy, input->data, input->len);
    bool accepted = d->run(tc_bytes_at(copy, input->len));
    free(copy);
    return accepted;
}

static void try_decoder(const decoder *d)
{
    fprintf(stderr, "%s, %s: ", d->target, d->name);
    machine_reseed();
    buf_list seeds = seeds_of(d);
    /* Or a change of format could leave the mutations failing at the first check. */
    MUST(run_exactly(d, &seeds.items[0]) ? TC_OK : TC_ERR_INVALID);
    unsigned accepted = 0;
    for (unsigned run = 0; run < d->quick_runs; run++) {
        tc_buf input = {0};
        tc_buf_put(&input, tc_buf_view(&seeds.items[below(seeds.count)]));
        tc_buf_text(&input);
        for (size_t left = 1 + below(3); left > 0; left--) {
            mutate(&seeds, &input);
        }
        accepted += run_exactly(d, &input);
        tc_buf_free(&input);
    }
    fprintf(stderr, "%zu seeds, accepted %u of %u\n", seeds.count, accepted, d->quick_runs);
    buf_list_free(&seeds);
}

int main(int argc, char **argv)
{
    decoder_list decoders = decoders_of(argc > 1 ? argv[1] : NULL);
    REQUIRE(decoders.count > 0);
    world_build();
    TC_EACH (d, &decoders) {
        try_decoder(*d);
    }
    TC_VEC_FREE(&decoders);
    return 0;
}
