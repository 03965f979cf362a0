/* taint: follows secrets with Valgrind's Memcheck, which reports each branch and each address that
 * depends on undefined bytes. A secret is marked as undefined, and keeps its value.
 *
 * The code under test is the release's own. Where it must branch on a verdict, the linker puts a
 * wrapper from taint.c around the function that gives the verdict. */
#ifndef TC_TESTS_CONSTANT_TIME_TAINT_H
#define TC_TESTS_CONSTANT_TIME_TAINT_H

#include "base/bytes.h"

/* Replaces the process with one under Valgrind, unless it is one. */
void taint_start(char *program);

/* How many branches and addresses have depended on a secret. */
unsigned taint_leaks(void);

void taint_hide(const void *data, size_t len);
#define HIDE(object) taint_hide(&(object), sizeof(object))

/* For results. Aborts unless a secret has reached them, since the check would then be empty. */
void taint_reveal(const void *data, size_t len);
#define REVEAL(object) taint_reveal(&(object), sizeof(object))

/* How many verdicts that depended on a secret have been revealed. */
unsigned taint_verdicts(void);

/* Whether what tc_random gives from now on is secret. */
void taint_randomness(bool is_secret);

#endif
