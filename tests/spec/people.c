#include "tests/spec/people.h"

#include "tests/spec/page.h"
#include "tests/support/check.h"

void given_keys(const char *name, tc_keys *keys)
{
    tc_secret seed;
    GIVEN(name, seed);
    tc_keys_from_seed(&seed, keys);
}

void learn_log(const tc_keys *keys, const tc_public_key *id, const char *name)
{
    tc_stream_id place = tc_key_log_place(id);
    OK(tc_key_directory_offer(keys->directory, &place, given(name), &(bool){false}));
}

void given_rotated_owner(tc_keys *keys)
{
    given_keys("seed", keys);
    GIVEN("rotated_seed", keys->later_seeds[0]);
    keys->key_number = 1;
    OK(tc_key_directory_new(&keys->directory));
    learn_log(keys, &keys->public_key, "rotated_log");
}
