/* Neural networks whose linear layers a server computes, on data that it cannot read.
 * timecrypt.h has the conventions. */
#ifndef TIMECRYPT_INFERENCE_H
#define TIMECRYPT_INFERENCE_H

#include "timecrypt/streams.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Durably stores an ONNX model of up to 256 MiB under a name of 1 to 64 letters, digits or any of
 * "._@-". Its weights become 8-bit integers. A server sees them, and the layers' shapes, whenever
 * the model is run there.
 *
 * TC_ERR_INVALID or TC_ERR_LIMIT for a file that cannot be run, and TC_ERR_EXISTS if the name has
 * another model. After any other failure, calling again finishes the work. */
TC_API TC_MUST_CHECK tc_status tc_client_add_model(tc_client *client, const char *name,
                                                   const void *onnx, size_t len);

/* Opens the hidden stream that holds a model; another owner's is OWNER/NAME. A range grant of all
 * of it shares the model, revoking ends that, and deleting the stream removes the model. */
TC_API TC_MUST_CHECK tc_status tc_client_open_model_stream(tc_client *client, const char *name,
                                                           tc_stream **stream);

/* Calls `visit` for each model that is the caller's or is shared with it, in order of their
 * streams' names. `stored_bytes` is 0 for one whose adding has stopped before any was stored. */
typedef void tc_model_visitor(void *context, const char *name, uint64_t stored_bytes,
                              tc_stream *stream);
TC_API TC_MUST_CHECK tc_status tc_client_each_model(tc_client *client, tc_model_visitor *visit,
                                                    void *context);

typedef struct tc_model tc_model;

/* Reads a model, and checks that it is what its owner signed. */
TC_API TC_MUST_CHECK tc_status tc_model_open(tc_client *client, const char *name, tc_model **model);
TC_API void tc_model_close(tc_model *model);

/* How many numbers one input has, and how many scores come of it. */
TC_API size_t tc_model_input_size(const tc_model *model);
TC_API size_t tc_model_score_count(const tc_model *model);

/* The shape of an input, in which a batch dimension without a size is 1. */
TC_API size_t tc_model_input_rank(const tc_model *model);
TC_API size_t tc_model_input_dimension(const tc_model *model, size_t index);

/* How many inputs share their messages. Running that many at a time costs the fewest bytes. */
TC_API size_t tc_model_batch_size(const tc_model *model);

/* Has this machine do the linear layers too, in the clear. The scores are the same to the bit, and
 * for a small model it is far cheaper. */
TC_API void tc_model_set_local(tc_model *model, bool is_local);

/* Computes the scores of `count` inputs, which lie one after another. They are all NaN for an input
 * with a number that is not finite. TC_ERR_VERIFY if a server's product is wrong in any way. */
TC_API TC_MUST_CHECK tc_status tc_model_run(tc_model *model, const double *inputs, size_t count,
                                            double *scores);

/* Whether rounding has taken most of the variation from over a quarter of the numbers of the inputs
 * so far, as it does to a small signal on a large offset. The scores are then probably wrong. */
TC_API bool tc_model_rounds_coarsely(const tc_model *model);

/* The bytes of its messages so far, both ways; and of the weights that servers have asked for. */
TC_API uint64_t tc_model_traffic_bytes(const tc_model *model);
TC_API uint64_t tc_model_weight_traffic_bytes(const tc_model *model);

/* Runs a model on each bucket of a stream, a batch at a time. */
typedef struct tc_inference tc_inference;

/* A bucket's points are one input, with a channel for each column; with a `column_count` of 0, for
 * all in the stream's order. Channels are the model's second dimension, or else its last. `every`
 * and the range are as in a query, in the stream's zone, and make at most 2^26 buckets.
 * TC_ERR_INVALID if the model takes another number of channels. The model must stay open. */
TC_API TC_MUST_CHECK tc_status tc_inference_open(tc_model *model, tc_stream *stream,
                                                 const char *const *columns, size_t column_count,
                                                 const char *every, int64_t from_ns, int64_t to_ns,
                                                 tc_inference **inference);
TC_API size_t tc_inference_bucket_count(const tc_inference *inference);

/* How many points a bucket needs in each column. */
TC_API size_t tc_inference_points_needed(const tc_inference *inference);

/* Gives the next bucket; TC_ERR_INVALID after the last. `*scores` last until the next call, and are
 * NULL unless it has just the points that it needs, all finite. After a failure it can be called
 * again. */
TC_API TC_MUST_CHECK tc_status tc_inference_next(tc_inference *inference, int64_t *start_ns,
                                                 int64_t *end_ns, const double **scores);

/* How many points that bucket has, in the first column in which they are not right. */
TC_API uint64_t tc_inference_points_found(const tc_inference *inference);
TC_API void tc_inference_close(tc_inference *inference);

#ifdef __cplusplus
}
#endif

#endif
