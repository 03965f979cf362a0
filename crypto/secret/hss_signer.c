#include "crypto/secret/hss_signer.h"

#include "crypto/secret/lms_tree.h"
#include "crypto/secret/salt.h"

#include <stdlib.h>

enum {
    HEIGHT = 5,
    WIDTH = 4,
    LEAVES = 1 << HEIGHT
};

struct tc_hss_signer {
    tc_lms_key key;
    tc_hash nodes[2 * LEAVES];
    uint8_t public_key[TC_HSS_PUBLIC_KEY_BYTES];
    uint32_t next_leaf;
    uint64_t process;
};

tc_status tc_hss_signer_new(tc_hss_signer **signer)
{
    tc_hss_signer *made = *signer = calloc(1, sizeof *made);
    if (made == NULL) {
        return TC_NO_MEMORY();
    }
    made->process = tc_this_process();
    tc_lms_key_draw(HEIGHT, WIDTH, &made->key);
    tc_lms_tree_build(&made->key, made->nodes);
    tc_lms_tree_public_key(&made->key.params, made->nodes, made->public_key);
    return TC_OK;
}

tc_bytes tc_hss_signer_public_key(const tc_hss_signer *signer)
{
    return TC_BYTES_OF(signer->public_key);
}

unsigned tc_hss_signer_remaining(const tc_hss_signer *signer)
{
    return signer->process == tc_this_process() ? LEAVES - signer->next_leaf : 0;
}

tc_status tc_hss_signer_sign(tc_hss_signer *signer, tc_bytes message, tc_buf *signature)
{
    if (signer->process != tc_this_process()) {
        return TC_FAIL(TC_ERR_DENIED, "a hash-based key cannot sign after a fork");
    }
    if (signer->next_leaf == LEAVES) {
        return TC_FAIL(TC_ERR_LIMIT, "a hash-based key has made all its %d signatures", LEAVES);
    }
    tc_lms_tree_sign(&signer->key, signer->nodes, signer->next_leaf++, message, signature);
    if (signer->next_leaf == LEAVES) {
        TC_WIPE(signer->key.seed);
    }
    return tc_buf_status(signature);
}

void tc_hss_signer_free(tc_hss_signer *signer)
{
    if (signer != NULL) {
        TC_WIPE(*signer);
        free(signer);
    }
}
