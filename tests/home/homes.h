/* homes: copies and damages the files of a home, and collects its warnings. */
#ifndef TC_TESTS_HOME_HOMES_H
#define TC_TESTS_HOME_HOMES_H

#include "base/map.h"
#include "tests/support/check.h"
#include "timecrypt.h"

/* Adds the path of each file below the directory, relative to it and in order. */
void list_files(const char *directory, tc_map *names);

/* To a new scratch directory. */
void copy_files(const char *from, char to[SCRATCH_PATH_BYTES]);

/* Replace `contents`, and change the file in place. */
void read_file(const char *directory, const char *name, tc_buf *contents);
void write_file(const char *directory, const char *name, tc_bytes contents);
void remove_file(const char *directory, const char *name);

/* A handler that appends a line to the tc_buf that is its context. */
void keep_warning(void *lines, tc_cause cause, const char *message);

#endif
