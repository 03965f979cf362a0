/* Times the operations of encrypted inference on one polynomial, in each build of the ring. */
#include "bench/experiments/experiment.h"
#include "crypto/secret/bfv.h"

enum {
    ROUNDS = 21,
    MAX_BUILDS = 3
};

static tc_poly a, b, sums[2];
static int16_t samples[TC_RING_DEGREE] = {-7};
static uint16_t places[TC_RING_DEGREE];
static int64_t results[TC_RING_DEGREE];

static void transform(tc_bfv_key *key)
{
    key->ring->forward(&sums[0]);
    key->ring->inverse(&sums[0]);
}

static void encrypt(tc_bfv_key *key)
{
    tc_residues_expand(&(tc_ring_seed){0}, 0, &a);
    tc_bfv_encrypt(key, &a, samples, 20, &b);
}

static void decrypt(tc_bfv_key *key)
{
    tc_bfv_decrypt(key, &a, b.at, places, TC_RING_DEGREE, 20, results);
}

/* Transforms a polynomial of weights, multiplies a ciphertext by it, and adds that to another. */
static void multiply(tc_bfv_key *key)
{
    key->ring->forward(&key->scratch);
    key->ring->multiply_add(&sums[0], &key->scratch, &a);
    key->ring->multiply_add(&sums[1], &key->scratch, &b);
}

/* The builds take turns. */
static void time_builds(tc_bfv_key *key, size_t runs, const char *name,
                        void (*operation)(tc_bfv_key *key))
{
    double times_us[MAX_BUILDS][ROUNDS];
    size_t builds = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        for (builds = 0; builds < MAX_BUILDS && tc_ring_build(builds) != NULL; builds++) {
            key->ring = tc_ring_build(builds);
            double start = tc_driver_seconds();
            for (size_t run = 0; run < runs; run++) {
                operation(key);
            }
            times_us[builds][round] = (tc_driver_seconds() - start) * 1e6 / (double)runs;
        }
    }
    for (size_t build = 0; build < builds; build++) {
        tc_experiment_report(tc_driver_median(times_us[build], ROUNDS), "%s_%s_us", name,
                             tc_ring_build(build)->name);
    }
}

void tc_experiment_lattice(const tc_experiment_setup *setup)
{
    size_t runs = tc_experiment_scaled(setup, 300);
    tc_bfv_key *key;
    tc_driver_must(tc_bfv_key_new(&key));
    for (size_t i = 0; i < TC_RING_DEGREE; i++) {
        places[i] = (uint16_t)i;
    }
    tc_residues_expand(&(tc_ring_seed){0}, 1, &sums[0]);
    time_builds(key, runs, "ntt_and_back", transform);
    time_builds(key, runs, "encrypt", encrypt);
    key->ring->inverse(&b);
    time_builds(key, runs, "decrypt", decrypt);
    tc_driver_expect("the first sample", (double)results[0], samples[0]);
    time_builds(key, runs, "product", multiply);
    tc_bfv_key_free(key);
}
