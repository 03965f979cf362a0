/* ntt_template: the loops of ring.h, which each build includes once, after it has defined these:
 *
 *   TARGET, NAME, LANE_BITS   the attributes of its functions, its name, and log2 of its lanes
 *   vec                       that many numbers, each congruent to a residue, in a form of its own
 *   load, store, splat        move 64-bit words into and out of a vec, as they are
 *   enter, leave              convert residues to that form, and back
 *   prepare                   gives the two words with which to multiply by a known residue
 *   times, product, plus      by such a pair of words; of two entered vecs; and their sum
 *   butterfly, unbutterfly    (x, y) to (x + wy, x - wy), and to (x + y, w(x - y)). Numbers may
 * grow in one stage, and must shrink again in the next, which has `reduces` zip, unzip interleave
 * the lanes of two vecs, and the reverse
 *
 * The forward transform is Cooley and Tukey's, and the inverse Gentleman and Sande's. Stage s pairs
 * the numbers that are 1024 / 2^s apart. Once those lie within one vec, a zip of two vecs brings
 * the next stage's pairs into the same lanes, and one more zip after the last restores the order.
 */
#include <pthread.h>

enum {
    LANES = 1 << LANE_BITS,
    STAGES = 11,
    WIDE_STAGES = STAGES - LANE_BITS - 1, /* those that pair numbers more than a vec apart */
    BLOCKS = TC_RING_DEGREE / (2 * LANES)
};

/* The roots, and then for each block of two vecs those of each stage within it, lane by lane. */
typedef struct {
    _Alignas(64) uint64_t roots[TC_RING_DEGREE][2];
    uint64_t by_lane[BLOCKS][LANE_BITS + 1][2][LANES];
} root_table;

static root_table forward_roots, inverse_roots;

static void fill_table(const uint64_t *roots, root_table *table)
{
    for (size_t i = 0; i < TC_RING_DEGREE; i++) {
        prepare(roots[i], table->roots[i]);
    }
    for (size_t block = 0; block < BLOCKS; block++) {
        for (size_t zips = 0; zips <= LANE_BITS; zips++) {
            for (size_t lane = 0; lane < LANES; lane++) {
                const uint64_t *words =
                    table->roots[((BLOCKS + block) << zips) + lane % (1U << zips)];
                table->by_lane[block][zips][0][lane] = words[0];
                table->by_lane[block][zips][1][lane] = words[1];
            }
        }
    }
}

static void fill_tables(void)
{
    uint64_t forward[TC_RING_DEGREE], inverse[TC_RING_DEGREE];
    tc_ring_make_roots(forward, inverse);
    fill_table(forward, &forward_roots);
    fill_table(inverse, &inverse_roots);
}

TARGET static void transform(tc_poly *poly)
{
#pragma GCC unroll 10
    for (size_t stage = 0; stage < WIDE_STAGES; stage++) {
        size_t groups = (size_t)1 << stage, gap = TC_RING_DEGREE / 2 >> stage;
        for (size_t group = 0; group < groups; group++) {
            const uint64_t *root = forward_roots.roots[groups + group];
            const vec w = splat(root[0]), helper = splat(root[1]);
            uint64_t *at = poly->at + 2 * group * gap;
            for (size_t i = 0; i < gap; i += LANES) {
                vec x = load(at + i), y = load(at + gap + i);
                x = stage == 0 ? enter(x) : x;
                y = stage == 0 ? enter(y) : y;
                butterfly(&x, &y, w, helper, stage % 2 == 0);
                store(at + i, x);
                store(at + gap + i, y);
            }
        }
    }
    for (size_t block = 0; block < BLOCKS; block++) {
        uint64_t *at = poly->at + 2 * block * LANES;
        vec x = load(at), y = load(at + LANES);
#pragma GCC unroll 4
        for (size_t zips = 0; zips <= LANE_BITS; zips++) {
            butterfly(&x, &y, load(forward_roots.by_lane[block][zips][0]),
                      load(forward_roots.by_lane[block][zips][1]), (WIDE_STAGES + zips) % 2 == 0);
            zip(&x, &y);
        }
        store(at, leave(x));
        store(at + LANES, leave(y));
    }
}

TARGET static void transform_back(tc_poly *poly)
{
    for (size_t block = 0; block < BLOCKS; block++) {
        uint64_t *at = poly->at + 2 * block * LANES;
        vec x = enter(load(at)), y = enter(load(at + LANES));
#pragma GCC unroll 4
        for (size_t done = 0; done <= LANE_BITS; done++) {
            unzip(&x, &y);
            unbutterfly(&x, &y, load(inverse_roots.by_lane[block][LANE_BITS - done][0]),
                        load(inverse_roots.by_lane[block][LANE_BITS - done][1]), done % 2 == 0);
        }
        store(at, x);
        store(at + LANES, y);
    }
#pragma GCC unroll 10
    for (size_t done = 0; done < WIDE_STAGES; done++) {
        size_t stage = WIDE_STAGES - 1 - done, groups = (size_t)1 << stage,
               gap = TC_RING_DEGREE / 2 >> stage;
        for (size_t group = 0; group < groups; group++) {
            const uint64_t *root = inverse_roots.roots[groups + group];
            const vec w = splat(root[0]), helper = splat(root[1]);
            uint64_t *at = poly->at + 2 * group * gap;
            for (size_t i = 0; i < gap; i += LANES) {
                vec x = load(at + i), y = load(at + gap + i);
                unbutterfly(&x, &y, w, helper, stage % 2 == 0);
                store(at + i, x);
                store(at + gap + i, y);
            }
        }
    }
    const vec w = splat(inverse_roots.roots[0][0]), helper = splat(inverse_roots.roots[0][1]);
    for (size_t i = 0; i < TC_RING_DEGREE; i += LANES) {
        store(poly->at + i, leave(times(load(poly->at + i), w, helper)));
    }
}

TARGET static void multiply_add(tc_poly *sum, const tc_poly *a, const tc_poly *b)
{
    for (size_t i = 0; i < TC_RING_DEGREE; i += LANES) {
        vec more = product(enter(load(a->at + i)), enter(load(b->at + i)));
        store(sum->at + i, leave(plus(enter(load(sum->at + i)), more)));
    }
}

TARGET static void scale_add(tc_poly *sum, const tc_poly *a, size_t count, uint64_t factor)
{
    const vec w = enter(splat(factor));
    for (size_t i = 0; i < (count + 7) / 8 * 8; i += LANES) {
        vec more = product(enter(load(a->at + i)), w);
        store(sum->at + i, leave(plus(enter(load(sum->at + i)), more)));
    }
}

static const tc_ring *this_build(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static const tc_ring ring = {NAME, transform, transform_back, multiply_add, scale_add};
    pthread_once(&once, fill_tables);
    return &ring;
}
