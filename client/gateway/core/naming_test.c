#include "client/gateway/core/naming.h"
#include "tests/support/check.h"

Test(naming, finds_a_stream_only_in_its_databases)
{
    static const struct {
        const char *database, *name, *measurement, *listed_under;
    } cases[] = {
        {"db", "db.cpu,k=v", "cpu", "db"},    {"db", "db.a.b", "a.b", "db"},
        {"db.a", "db.a.b", "b", "db"},        {"db", "db,k=v", "db", "db"},
        {"db", "db2.cpu", NULL, "db2"},       {"db", "db.", NULL, "db."},
        {"a b", "a\\ b.m\\/s", "m/s", "a b"}, {"ann.lee/db", "ann.lee/db.cpu", "cpu", "ann.lee/db"},
        {"ann/db", "ann/db", "db", "ann/db"}, {"ann", "ann.lee/db", NULL, "ann.lee/db"},
    };
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        tc_arena arena = {0};
        tc_buf stem = {0};
        tc_series_name series;
        const char *database;
        OK(tc_naming_stem(cases[i].database, &stem));
        OK(tc_naming_split(tc_buf_text(&stem), cases[i].name, &arena, &series));
        OK(tc_naming_database(cases[i].name, &arena, &database));
        cr_expect_str_eq(series.measurement != NULL ? series.measurement : "-",
                         cases[i].measurement != NULL ? cases[i].measurement : "-");
        cr_expect_str_eq(database, cases[i].listed_under);
        tc_buf_free(&stem);
        tc_arena_free(&arena);
    }
}
