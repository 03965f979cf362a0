/* treekd: the key tree of one series, a GGM tree of depth 64 with a leaf for each window.
 *
 * Window w has leaf w + 2^63. A node is the AES key that yields its children and, for a leaf, its
 * window's keys. Each input block names the node, so that one guess cannot be tried against many:
 *
 *   child = AES(parent, u64 first leaf under the child | u64 the child's height)
 *   key   = AES(leaf,   u64 leaf | u64 256 + purpose)
 *
 * The path to the last leaf is kept, so consecutive windows cost two steps on average. */
#ifndef TC_CRYPTO_SECRET_TREEKD_H
#define TC_CRYPTO_SECRET_TREEKD_H

#include "base/grid.h"
#include "crypto/secret/aes.h"

enum {
    TC_TREE_HEIGHT = 64,
    TC_TREE_MAX_COVER = 2 * TC_TREE_HEIGHT
};

/* These numbers are part of the format. */
typedef enum {
    TC_KEY_BOUNDARY = 0, /* the pads at the window's start */
    TC_KEY_SUMMARY = 1,
    TC_KEY_TAIL = 2,
    TC_KEY_CLOSING = 3, /* the pads at its end, where an epoch ends */
} tc_key_purpose;

/* Opens the 2^height leaves from `first_leaf`. */
typedef struct {
    uint64_t first_leaf;
    unsigned height;
    tc_block key;
} tc_tree_node;

/* Holds keys: wipe it after use. */
typedef struct {
    const tc_tree_node *nodes; /* borrowed */
    size_t node_count;
    const tc_tree_node *top; /* of the kept path, or NULL */
    uint64_t leaf;
    tc_block path[TC_TREE_HEIGHT + 1]; /* by height */
    uint64_t steps;                    /* taken down the tree so far */
} tc_tree;

void tc_tree_init(tc_tree *tree, const tc_tree_node *nodes, size_t node_count);

/* False if none of the tree's nodes opens the window. */
TC_MUST_CHECK bool tc_tree_key(tc_tree *tree, int64_t window, tc_key_purpose purpose,
                               tc_block *key);

/* The fewest nodes that open exactly these windows. False if the tree does not open them. */
TC_MUST_CHECK bool tc_tree_cover(tc_tree *tree, tc_range windows,
                                 tc_tree_node cover[TC_TREE_MAX_COVER], size_t *count);

#endif
