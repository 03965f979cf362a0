#include "crypto/secret/treekd.h"

enum {
    FIRST_PURPOSE = 256
};

static uint64_t leaf_of(int64_t window)
{
    return (uint64_t)window ^ UINT64_C(1) << 63;
}

static uint64_t first_leaf_under(uint64_t leaf, unsigned height)
{
    return height >= TC_TREE_HEIGHT ? 0 : leaf >> height << height;
}

static bool contains(const tc_tree_node *node, uint64_t leaf, unsigned height)
{
    return node->height >= height && first_leaf_under(leaf, node->height) == node->first_leaf;
}

void tc_tree_init(tc_tree *tree, const tc_tree_node *nodes, size_t node_count)
{
    tree->nodes = nodes;
    tree->node_count = node_count;
    tree->top = NULL;
    tree->steps = 0;
}

/* Makes the kept path lead to `leaf` from a node of at least `height`. */
static bool descend(tc_tree *tree, uint64_t leaf, unsigned height)
{
    unsigned known; /* the lowest node that the old path shares with the new */
    if (tree->top != NULL && contains(tree->top, leaf, height)) {
        known = leaf == tree->leaf ? 0 : 64 - (unsigned)__builtin_clzll(leaf ^ tree->leaf);
    } else {
        size_t i = 0;
        while (i < tree->node_count && !contains(&tree->nodes[i], leaf, height)) {
            i++;
        }
        if (i == tree->node_count) {
            return false;
        }
        tree->top = &tree->nodes[i];
        known = tree->top->height;
        tree->path[known] = tree->top->key;
    }
    tree->leaf = leaf;
    tree->steps += known;
    for (; known > 0; known--) {
        tc_block name = tc_block_of(first_leaf_under(leaf, known - 1), known - 1);
        tc_aes_encrypt(&tree->path[known], &name, 1, &tree->path[known - 1]);
    }
    return true;
}

bool tc_tree_key(tc_tree *tree, int64_t window, tc_key_purpose purpose, tc_block *key)
{
    if (!descend(tree, leaf_of(window), 0)) {
        return false;
    }
    tc_block name = tc_block_of(tree->leaf, FIRST_PURPOSE + (uint64_t)purpose);
    tc_aes_encrypt(&tree->path[0], &name, 1, key);
    return true;
}

bool tc_tree_cover(tc_tree *tree, tc_range windows, tc_tree_node cover[TC_TREE_MAX_COVER],
                   size_t *count)
{
    *count = 0;
    for (uint64_t leaf = leaf_of(windows.from), end = leaf_of(windows.to); leaf < end;) {
        unsigned height = 63 - (unsigned)__builtin_clzll(end - leaf);
        if (leaf != 0) {
            height = TC_MIN(height, (unsigned)__builtin_ctzll(leaf));
        }
        if (!descend(tree, leaf, height)) {
            return false;
        }
        cover[(*count)++] = (tc_tree_node){leaf, height, tree->path[height]};
        leaf += UINT64_C(1) << height;
    }
    return true;
}
