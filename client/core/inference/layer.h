/* layer: a linear step as filter banks (crypto/lattice/packing.h), and the packing that sends the
 * fewest bytes. All of it follows from the signed model and the size of the batch.
 *
 * A bank has no stride. So a stride of s cuts each channel into up to s channels, one for each
 * **phase**: the samples whose place is the same modulo s. A padded channel is then a **plane** of
 * rows, in one sequence with the batch's other planes, where a tap is an offset of so many rows and
 * columns. An image that is too wide for that has a plane for each **strip** of its columns.
 *
 * A bank whose sums could overflow, whose noise could reach half a unit, or that is too large for a
 * request, is cut into **parts**: by outputs, and by channels, whose results the client adds. */
#ifndef TC_CLIENT_CORE_INFERENCE_LAYER_H
#define TC_CLIENT_CORE_INFERENCE_LAYER_H

#include "base/vec.h"
#include "client/core/inference/network.h"
#include "crypto/lattice/product.h"
#include "crypto/public/hash.h"

/* Of a whole model, once its strides are phases. */
enum {
    TC_LAYER_MAX_WEIGHTS = 1 << 27,
    TC_LAYER_MAX_PARTS = 8192
};

typedef struct {
    tc_filter_bank bank;
    tc_hash weights_hash;
    size_t first_output, first_channel;
    unsigned shift;          /* d: the greatest that leaves room for any sum */
    const uint64_t *squares; /* of the weights of all the outputs before each, and of all */
} tc_layer_part;

typedef struct {
    size_t phases; /* phase i starts at i * dilation modulo the stride */
    size_t reach;  /* the last tap's offset */
} tc_layer_axis;

typedef struct {
    const Network__Linear *linear;
    tc_layer_axis rows, columns;
    size_t strips, strip_width; /* in output columns */
    size_t pitch, plane;        /* the samples in a plane's row, and in all of it */
    size_t tail;                /* how far a plane reads into the next, whose padding it shares */
    TC_VEC(tc_layer_part) parts;
} tc_layer;

/* What is left of the limits for a model's further layers. */
typedef struct {
    size_t weights, parts;
} tc_layer_room;

/* The banks' arrays go to the arena. Free `parts` whatever this returns. */
TC_MUST_CHECK tc_status tc_layer_make(const Network__Linear *linear, tc_layer_room *room,
                                      tc_arena *arena, tc_layer *layer);

/* How many samples a channel has, for a batch. */
static inline size_t tc_layer_length(const tc_layer *layer, size_t batch)
{
    return batch * layer->linear->images * layer->strips * layer->plane;
}

/* Where a position lies. Its column counts from the start of the image, not of the strip. */
typedef struct {
    size_t image, row, column;
    bool is_wanted; /* it is an output's, and not just read by others */
} tc_layer_place;

tc_layer_place tc_layer_locate(const tc_layer *layer, size_t position);

/* The first wanted position from this one on. Each tile starts at one. */
size_t tc_layer_next_wanted(const tc_layer *layer, size_t position);

typedef struct {
    tc_packing packing;
    uint64_t bytes; /* both ways; UINT64_MAX if there is no packing */
} tc_layer_plan;

/* Without `overlaps` a tile holds only whole planes, which is just for comparison. */
tc_layer_plan tc_layer_choose_packing(const tc_layer *layer, const tc_layer_part *part,
                                      size_t batch, bool overlaps);

#endif
