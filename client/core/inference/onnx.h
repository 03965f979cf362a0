/* onnx: makes a network (network.h) of an ONNX model. Weights become 8-bit integers, with a scale
 * for each output, and shapes are worked out for one input at a time. */
#ifndef TC_CLIENT_CORE_INFERENCE_ONNX_H
#define TC_CLIENT_CORE_INFERENCE_ONNX_H

#include "client/core/inference/network.h"

/* Appends the stored form, which tc_network_load has yet to check against the limits. */
TC_MUST_CHECK tc_status tc_onnx_convert(tc_bytes file, tc_buf *packed);

#endif
