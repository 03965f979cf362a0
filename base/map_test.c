#include "base/map.h"

#include "tests/support/check.h"

Test(map, a_guess_never_changes_what_is_found)
{
    static const char *const keys[] = {"a", "b", "c", "absent"};
    tc_map map = {0};
    cr_assert_eq(tc_map_find_after(&map, tc_bytes_text("a"), 0), TC_MAP_MISSING);
    for (size_t i = 0; i < 3; i++) {
        OK(tc_map_add(&map, tc_bytes_text(keys[i]), &(size_t){0}));
    }
    for (size_t i = 0; i < 4; i++) {
        for (size_t previous = 0; previous < 5; previous++) {
            cr_assert_eq(tc_map_find_after(&map, tc_bytes_text(keys[i]), previous),
                         i < 3 ? i : TC_MAP_MISSING);
        }
    }
    tc_map_free(&map);
}
