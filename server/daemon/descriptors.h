/* descriptors: keeps connections from using up the process's file descriptors.
 *
 * gRPC 1.51 never accepts again after one accept4 has failed, and RocksDB stops at a file that it
 * cannot open. gRPC has no hook for either, so this file defines accept4, which the dynamic linker
 * gives it in place of the C library's. That one closes connections while few descriptors are left.
 */
#ifndef TC_SERVER_DAEMON_DESCRIPTORS_H
#define TC_SERVER_DAEMON_DESCRIPTORS_H

#include "base/bytes.h"

/* Raises the limit as far as is allowed. Before any thread starts. */
void tc_descriptors_prepare(void);

void tc_descriptors_collect(tc_buf *metrics);

#endif
