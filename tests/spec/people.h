/* people: the keys of those who appear in the vectors of docs/specification.md. */
#ifndef TC_TESTS_SPEC_PEOPLE_H
#define TC_TESTS_SPEC_PEOPLE_H

#include "crypto/secret/key_directory.h"

/* From the vector of a seed. */
void given_keys(const char *name, tc_keys *keys);

/* The owner after the rotation. Free its directory, which has its key log. */
void given_rotated_owner(tc_keys *keys);

/* Gives an identity's directory the vector of an id's key log. */
void learn_log(const tc_keys *keys, const tc_public_key *id, const char *name);

#endif
