#include "crypto/secret/treekd.h"

#include "tests/support/check.h"

#include <openssl/evp.h>

static const tc_tree_node root = {0, TC_TREE_HEIGHT, {{1, 2, 3}}};

/* The format in treekd.h, from the root and on OpenSSL alone. */
static tc_block reference_key(int64_t window, tc_key_purpose purpose)
{
    uint64_t leaf = (uint64_t)window ^ UINT64_C(1) << 63;
    tc_block key = root.key;
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    for (int height = 63; height >= -1; height--) {
        tc_block in = height >= 0 ? tc_block_of(leaf >> height << height, (uint64_t)height)
                                  : tc_block_of(leaf, 256 + purpose);
        int len;
        cr_assert(EVP_EncryptInit_ex(context, EVP_aes_128_ecb(), NULL, key.bytes, NULL) &&
                  EVP_EncryptUpdate(context, key.bytes, &len, in.bytes, 16));
    }
    EVP_CIPHER_CTX_free(context);
    return key;
}

Test(treekd, keys_follow_the_documented_derivation)
{
    static const int64_t windows[] = {0, 1, 1, -1, 1 << 20, 12345, 12344, INT64_MIN, INT64_MAX};
    tc_tree tree;
    tc_tree_init(&tree, &root, 1);
    for (size_t i = 0; i < TC_COUNT(windows) * 4; i++) {
        tc_block key, wanted = reference_key(windows[i / 4], i % 4);
        cr_assert(tc_tree_key(&tree, windows[i / 4], i % 4, &key));
        cr_assert_arr_eq(&key, &wanted, sizeof key, "case %zu", i);
    }
}

Test(treekd, consecutive_windows_cost_two_steps_on_average)
{
    tc_tree tree;
    tc_block key;
    tc_tree_init(&tree, &root, 1);
    for (int64_t window = -5000; window < 5000; window++) {
        cr_assert(tc_tree_key(&tree, window, TC_KEY_BOUNDARY, &key));
    }
    cr_assert(tree.steps >= 10000 && tree.steps <= 2 * 10000 + 2 * TC_TREE_HEIGHT);
}

Test(treekd, a_cover_is_small_and_opens_exactly_its_range)
{
    tc_tree owner, reader;
    tc_tree_node cover[TC_TREE_MAX_COVER], wider[TC_TREE_MAX_COVER];
    size_t count, wider_count;
    tc_tree_init(&owner, &root, 1);
    for (int64_t from = -16; from < 16; from++) {
        for (int64_t to = from + 1; to <= 16; to++) {
            cr_assert(tc_tree_cover(&owner, (tc_range){from, to}, cover, &count));
            cr_assert_leq(count, 2 * (5 - 1));
            tc_tree_init(&reader, cover, count);
            for (int64_t window = -40; window < 40; window++) {
                tc_block key, wanted;
                bool opens = tc_tree_key(&reader, window, TC_KEY_SUMMARY, &key);
                cr_assert_eq(opens, window >= from && window < to);
                cr_assert(tc_tree_key(&owner, window, TC_KEY_SUMMARY, &wanted));
                cr_assert(!opens || memcmp(&key, &wanted, sizeof key) == 0);
            }
            cr_assert_not(tc_tree_cover(&reader, (tc_range){from, to + 1}, wider, &wider_count));
        }
    }
    cr_assert(tc_tree_cover(&owner, (tc_range){INT64_MIN + 1, INT64_MAX}, cover, &count));
    cr_assert_eq(count, 2 * (TC_TREE_HEIGHT - 1));
}
