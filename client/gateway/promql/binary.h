/* binary: the operators between scalars and vectors, and how the series of two vectors match. */
#ifndef TC_CLIENT_GATEWAY_PROMQL_BINARY_H
#define TC_CLIENT_GATEWAY_PROMQL_BINARY_H

#include "client/gateway/promql/functions.h"

/* For a node of the kind TC_PQ_BINARY, whose two operands are the arguments. */
tc_pq_implementation tc_pq_binary;

#endif
