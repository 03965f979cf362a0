#include "client/gateway/influxql/syntax.h"

#include "tests/support/check.h"

static const char panel[] =
    "SELECT MEAN(\"v\"::field) * -8 AS \"a\\\"b\", top(v, h, 3) FROM \"db\"..m, rp./a\\/b\\./ "
    "WHERE (h =~ /^x$/ OR h <> 'it\\'s') AND time >= now() - 1h30m /* why */ GROUP BY time(1m), * "
    "fill(-1.5) ORDER BY time DESC LIMIT 1 OFFSET 2 SLIMIT 3 SOFFSET 4 tz('UTC'); -- next\n"
    "show tag values on d from m with key in (a, \"b\") where a = 'é' limit 5";

static tc_status try_parse(tc_bytes query)
{
    tc_arena arena = {0};
    tc_ql_statement *statements;
    tc_status status = tc_ql_parse(query, NULL, &arena, &statements);
    cr_assert(status == TC_OK || statements == NULL);
    tc_arena_free(&arena);
    return status;
}

Test(syntax, reads_every_clause)
{
    tc_arena arena = {0};
    tc_ql_statement *s;
    OK(tc_ql_parse(tc_bytes_text(panel), NULL, &arena, &s));
    cr_assert_str_eq(s->fields->alias, "a\"b");
    cr_assert(s->fields->op == TC_QL_MULTIPLY && s->fields->right->number.as.i == -8);
    cr_assert(tc_ql_is_call(s->fields->left, "mean") && s->fields->left->left->role == TC_QL_FIELD);
    cr_assert_str_eq(s->sources->database, "db");
    cr_assert_null(s->sources->policy);
    cr_assert_str_eq(s->sources->next->policy, "rp");
    cr_assert_str_eq(s->sources->next->text, "a/b\\.");
    cr_assert(s->condition->op == TC_QL_AND && s->condition->left->op == TC_QL_OR);
    cr_assert_str_eq(s->condition->left->right->right->text, "it's");
    cr_assert_eq(s->condition->right->right->right->number.as.i, INT64_C(5400000000000));
    cr_assert(s->fill == TC_QL_FILL_NUMBER && s->fill_number.as.d == -1.5 && s->descending);
    cr_assert(s->limit == 1 && s->offset == 2 && s->series_limit == 3 && s->series_offset == 4);
    cr_assert(s->next->verb == TC_QL_SHOW_TAG_VALUES && s->next->next == NULL);
    cr_assert_str_eq(s->next->keys->next->text, "b");
    tc_arena_free(&arena);
}

Test(syntax, an_error_names_its_cause_and_place)
{
    static const char *const cases[][2] = {
        {"SELECT \"é\" FROM\n m WHERE", "found EOF, expected identifier, string, number, bool at "
                                        "line 2, char 9"},
        {"SELECT \"é\" m", "found m, expected FROM at line 1, char 12"},
        {"SELECT 'v FROM m", "the closing ' is missing"},
        {"SELECT v FROM /m", "the closing / is missing"},
        {"SELECT v /* FROM m", "a comment is not closed"},
        {"SELECT \"\\q\" FROM m", "bad escape"},
        {"SELECT v FROM m WHERE time > 1y", "invalid duration"},
        {"SELECT v FROM m WHERE time > 1h30", "invalid duration"},
        {"SELECT v FROM m WHERE time > 16000w", "overflows"},
        {"SELECT v FROM m WHERE time > 99999999999999999999ns", "overflows"},
        {"SELECT v FROM m WHERE v > 1.2.3", "invalid number"},
        {"SELECT v FROM m WHERE h =~ 'a'", "expected regex"},
        {"SELECT v FROM m LIMIT -1", "LIMIT must be"},
        {"SELECT v FROM a.b.c.d", "found ., expected ;"},
    };
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        EXPECT_STATUS(TC_ERR_INVALID, try_parse(tc_bytes_text(cases[i][0])));
        cr_expect_not_null(strstr(tc_last_error(), cases[i][1]), "%s", tc_last_error());
    }
}

Test(syntax, limits_admit_their_number_and_no_more)
{
    static const struct {
        const char *start, *before, *middle, *after, *end;
        int most;
    } cases[] = {
        {"SELECT ", "(", "v", ")", " FROM m", TC_QL_MAX_NESTING},
        {"SELECT ", "abs(", "v", ")", " FROM m", TC_QL_MAX_NESTING},
        {"SELECT ", "- ", "v", "", " FROM m", TC_QL_MAX_NESTING},
        {"SELECT ", "v+", "v", "", " FROM m", TC_QL_MAX_HEIGHT},
        {"SELECT v FROM ", "/a/,", "m", "", "", TC_QL_MAX_REGEXES},
        {"", "SHOW SERIES;", "", "", "", TC_QL_MAX_STATEMENTS},
        {"", " ", "", "", "", TC_QL_MAX_QUERY_BYTES},
    };
    for (size_t i = 0; i < 2 * TC_COUNT(cases); i++) {
        int count = cases[i / 2].most + (int)(i % 2);
        tc_buf query = {0};
        tc_buf_put(&query, tc_bytes_text(cases[i / 2].start));
        for (int n = 0; n <= 2 * count; n++) {
            tc_buf_put(&query, tc_bytes_text(n < count    ? cases[i / 2].before
                                             : n == count ? cases[i / 2].middle
                                                          : cases[i / 2].after));
        }
        tc_buf_put(&query, tc_bytes_text(cases[i / 2].end));
        EXPECT_STATUS(i % 2 ? TC_ERR_LIMIT : TC_OK, try_parse(tc_buf_view(&query)));
        tc_buf_free(&query);
    }
}

Test(syntax, damaged_queries_parse_or_are_refused)
{
    uint64_t seed = 1;
    size_t parsed = 0, whole = sizeof panel - 1;
    for (int round = 0; round < 5000; round++) {
        size_t len = round % 2 ? whole : 1 + (size_t)random_below(&seed, (int64_t)whole);
        uint8_t *query = malloc(len); /* of the exact size, so that a sanitizer sees an overrun */
        memcpy(query, panel, len);
        for (int64_t edits = random_below(&seed, 4); edits > 0; edits--) {
            uint64_t pick = tc_splitmix(&seed);
            query[random_below(&seed, (int64_t)len)] =
                pick % 4 ? (uint8_t)panel[(pick >> 8) % whole] : (uint8_t)(pick >> 8);
        }
        tc_status status = try_parse(tc_bytes_at(query, len));
        cr_assert(status == TC_OK || status == TC_ERR_INVALID);
        parsed += status == TC_OK;
        free(query);
    }
    cr_assert(parsed > 500 && parsed < 4500);
}

Test(syntax, running_out_of_memory_anywhere_is_an_error)
{
    tc_status status = TC_ERR_MEMORY;
    for (size_t limit = 16; status != TC_OK; limit += 16) {
        cr_assert_eq(status, TC_ERR_MEMORY);
        tc_arena arena = {.limit_bytes = limit};
        tc_ql_statement *statements;
        status = tc_ql_parse(tc_bytes_text(panel), NULL, &arena, &statements);
        tc_arena_free(&arena);
    }
}
