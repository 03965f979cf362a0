#include "client/gateway/influxql/syntax.h"

#include "client/gateway/influxql/expression.h"

static void refuse(tc_ql_lexer *lexer, const char *before, const char *what)
{
    tc_ql_fail(lexer, TC_ERR_INVALID, "%s%.80s is not supported by TimeCrypt's gateway", before,
               what);
}

static tc_ql_expr *read_field(tc_ql_parser *parser)
{
    tc_ql_expr *field = tc_ql_read_expression(parser);
    field->alias = tc_ql_accept(&parser->lexer, "AS") ? tc_ql_read_identifier(parser) : NULL;
    return field;
}

/* [[DATABASE.][POLICY].]MEASUREMENT, where the last may be a regex. */
static tc_ql_expr *read_source(tc_ql_parser *parser)
{
    tc_ql_lexer *lexer = &parser->lexer;

    const char *database = NULL, *policy = NULL;
    for (int dots = 0;; dots++) {
        if (dots == 1 && tc_ql_accept(lexer, ".")) {
            database = policy;
            policy = NULL;
            dots++;
        }
        tc_ql_expr *source =
            tc_ql_at(lexer, "/") ? tc_ql_read_regex(parser) : tc_ql_read_name(parser);
        if (source->kind == TC_QL_REGEX || dots == 2 || !tc_ql_accept(lexer, ".")) {
            source->database = database;
            source->policy = policy;
            return source;
        }
        database = policy;
        policy = source->text;
    }
}

static void read_select(tc_ql_parser *parser, tc_ql_statement *statement);

static tc_ql_expr *read_source_or_subquery(tc_ql_parser *parser)
{
    tc_ql_lexer *lexer = &parser->lexer;
    if (!tc_ql_accept(lexer, "(")) {
        return read_source(parser);
    }
    tc_ql_expr *source = tc_ql_new_node(parser, TC_QL_SUBQUERY, "");
    source->statement = tc_arena_alloc(lexer->arena, 1, sizeof *source->statement);
    if (source->statement == NULL) {
        tc_ql_fail(lexer, TC_ERR_MEMORY, "out of memory");
    } else if (++parser->subqueries > TC_QL_MAX_SUBQUERIES) {
        tc_ql_fail(lexer, TC_ERR_LIMIT, "a request has at most %d subqueries",
                   TC_QL_MAX_SUBQUERIES);
    } else {
        tc_ql_expect(lexer, "SELECT");
        read_select(parser, source->statement);
        tc_ql_expect(lexer, ")");
    }
    return source;
}

static uint64_t read_count(tc_ql_parser *parser, const char *keyword)
{
    if (!tc_ql_accept(&parser->lexer, keyword)) {
        return 0;
    }
    const tc_ql_expr *count = tc_ql_read_expression(parser);
    if (count->kind != TC_QL_NUMBER || count->number.type != TC_TYPE_INT ||
        count->number.as.i < 0) {
        tc_ql_fail(&parser->lexer, TC_ERR_INVALID, "%s must be an integer >= 0", keyword);
    }
    return (uint64_t)count->number.as.i;
}

static void read_fill(tc_ql_parser *parser, tc_ql_statement *statement)
{
    static const char *const words[] = {[TC_QL_FILL_NULL] = "null",
                                        [TC_QL_FILL_NONE] = "none",
                                        [TC_QL_FILL_PREVIOUS] = "previous",
                                        [TC_QL_FILL_LINEAR] = "linear"};
    tc_ql_lexer *lexer = &parser->lexer;
    tc_ql_expect(lexer, "(");
    while (statement->fill < TC_QL_FILL_NUMBER && !tc_ql_accept(lexer, words[statement->fill])) {
        statement->fill++;
    }
    if (statement->fill == TC_QL_FILL_NUMBER) {
        const tc_ql_expr *number = tc_ql_read_expression(parser);
        statement->fill_number = number->number;
        if (number->kind != TC_QL_NUMBER) {
            tc_ql_fail(lexer, TC_ERR_INVALID,
                       "fill() takes null, none, previous, linear or a number");
        }
    }
    tc_ql_expect(lexer, ")");
}

static void read_order(tc_ql_parser *parser, tc_ql_statement *statement)
{
    tc_ql_lexer *lexer = &parser->lexer;
    tc_ql_expect(lexer, "BY");
    if (!tc_ql_at(lexer, "ASC") && !tc_ql_at(lexer, "DESC") &&
        strcasecmp(tc_ql_read_identifier(parser), "time") != 0) {
        tc_ql_fail(lexer, TC_ERR_INVALID, "only ORDER BY time is supported");
    }
    statement->has_order = true;
    statement->descending = !tc_ql_accept(lexer, "ASC") && tc_ql_accept(lexer, "DESC");
}

static void read_select(tc_ql_parser *parser, tc_ql_statement *statement)
{
    tc_ql_lexer *lexer = &parser->lexer;
    statement->fields = tc_ql_read_list(parser, read_field);
    if (tc_ql_at(lexer, "INTO")) {
        refuse(lexer, "", "SELECT INTO");
    }
    tc_ql_expect(lexer, "FROM");
    statement->sources = tc_ql_read_list(parser, read_source_or_subquery);
    statement->condition = tc_ql_accept(lexer, "WHERE") ? tc_ql_read_expression(parser) : NULL;
    if (tc_ql_accept(lexer, "GROUP")) {
        tc_ql_expect(lexer, "BY");
        statement->dimensions = tc_ql_read_list(parser, tc_ql_read_expression);
    }
    if (tc_ql_accept(lexer, "fill")) {
        read_fill(parser, statement);
    }
    if (tc_ql_accept(lexer, "ORDER")) {
        read_order(parser, statement);
    }
    statement->limit = read_count(parser, "LIMIT");
    statement->offset = read_count(parser, "OFFSET");
    statement->series_limit = read_count(parser, "SLIMIT");
    statement->series_offset = read_count(parser, "SOFFSET");
    if (tc_ql_accept(lexer, "tz")) {
        tc_ql_expect(lexer, "(");
        const tc_ql_expr *zone = tc_ql_read_expression(parser);
        statement->zone = zone->text;
        if (zone->kind != TC_QL_STRING) {
            tc_ql_fail(lexer, TC_ERR_INVALID, "tz() takes a zone's name in single quotes");
        }
        tc_ql_expect(lexer, ")");
    }
}

static void read_keys(tc_ql_parser *parser, tc_ql_statement *statement)
{
    tc_ql_lexer *lexer = &parser->lexer;
    tc_ql_expect(lexer, "KEY");
    statement->excludes_keys =
        tc_ql_at(lexer, "!=") || tc_ql_at(lexer, "<>") || tc_ql_at(lexer, "!~");
    if (tc_ql_accept(lexer, "IN")) {
        tc_ql_expect(lexer, "(");
        statement->keys = tc_ql_read_list(parser, tc_ql_read_name);
        tc_ql_expect(lexer, ")");
    } else if (tc_ql_accept(lexer, "=~") || tc_ql_accept(lexer, "!~")) {
        statement->keys = tc_ql_read_regex(parser);
    } else if (tc_ql_accept(lexer, "=") || tc_ql_accept(lexer, "!=") || tc_ql_accept(lexer, "<>")) {
        statement->keys = tc_ql_read_name(parser);
    } else {
        tc_ql_unexpected(lexer, "IN, =, =~");
    }
}

static tc_ql_verb read_subject(tc_ql_lexer *lexer)
{
    static const struct {
        const char *first, *second;
        tc_ql_verb verb;
    } subjects[] = {
        {"DATABASES", NULL, TC_QL_SHOW_DATABASES},
        {"RETENTION", "POLICIES", TC_QL_SHOW_POLICIES},
        {"MEASUREMENTS", NULL, TC_QL_SHOW_MEASUREMENTS},
        {"FIELD", "KEYS", TC_QL_SHOW_FIELD_KEYS},
        {"TAG", "KEYS", TC_QL_SHOW_TAG_KEYS},
        {"TAG", "VALUES", TC_QL_SHOW_TAG_VALUES},
        {"SERIES", NULL, TC_QL_SHOW_SERIES},
    };
    tc_ql_lexer first = *lexer;
    if (lexer->token != TC_TOKEN_WORD) {
        tc_ql_unexpected(lexer, "DATABASES, FIELD, MEASUREMENTS, RETENTION, SERIES, TAG");
    }
    tc_ql_advance(lexer);
    for (size_t i = 0; i < TC_COUNT(subjects); i++) {
        if (tc_ql_at(&first, subjects[i].first) &&
            (subjects[i].second == NULL || tc_ql_accept(lexer, subjects[i].second))) {
            return subjects[i].verb;
        }
    }
    tc_ql_fail(lexer, TC_ERR_INVALID, "SHOW %.40s%s%.40s is not supported by TimeCrypt's gateway",
               first.text, lexer->token == TC_TOKEN_WORD ? " " : "",
               lexer->token == TC_TOKEN_WORD ? lexer->text : "");
    return TC_QL_SHOW_DATABASES;
}

static void read_show(tc_ql_parser *parser, tc_ql_statement *statement)
{
    tc_ql_lexer *lexer = &parser->lexer;
    tc_ql_verb verb = statement->verb = read_subject(lexer);
    if (tc_ql_at(lexer, "CARDINALITY") || tc_ql_at(lexer, "EXACT")) {
        refuse(lexer, "", "CARDINALITY");
    }
    if (verb != TC_QL_SHOW_DATABASES && tc_ql_accept(lexer, "ON")) {
        statement->database = tc_ql_read_identifier(parser);
    }
    if (verb == TC_QL_SHOW_DATABASES || verb == TC_QL_SHOW_POLICIES) {
        return;
    }
    if (verb != TC_QL_SHOW_MEASUREMENTS && tc_ql_accept(lexer, "FROM")) {
        statement->sources = tc_ql_read_list(parser, read_source);
    }
    if (verb == TC_QL_SHOW_MEASUREMENTS && tc_ql_accept(lexer, "WITH")) {
        tc_ql_expect(lexer, "MEASUREMENT");
        if (!tc_ql_accept(lexer, "=~")) {
            tc_ql_expect(lexer, "=");
        }
        statement->sources = read_source(parser);
    }
    if (verb == TC_QL_SHOW_TAG_VALUES) {
        tc_ql_expect(lexer, "WITH");
        read_keys(parser, statement);
    }
    statement->condition = tc_ql_accept(lexer, "WHERE") ? tc_ql_read_expression(parser) : NULL;
    statement->limit = read_count(parser, "LIMIT");
    statement->offset = read_count(parser, "OFFSET");
}

static void read_create(tc_ql_parser *parser, tc_ql_statement *statement)
{
    tc_ql_lexer *lexer = &parser->lexer;
    if (lexer->token == TC_TOKEN_WORD && !tc_ql_at(lexer, "DATABASE")) {
        refuse(lexer, "CREATE ", lexer->text);
    }
    tc_ql_expect(lexer, "DATABASE");
    statement->verb = TC_QL_CREATE_DATABASE;
    statement->database = tc_ql_read_identifier(parser);
    /* To accept a duration would promise that data expires. */
    if (tc_ql_at(lexer, "WITH")) {
        refuse(lexer, "", "CREATE DATABASE WITH a retention policy");
    }
}

static void read_statement(tc_ql_parser *parser, tc_ql_statement *statement)
{
    static const char *const others[] = {"ALTER", "DELETE", "DROP",   "EXPLAIN",
                                         "GRANT", "KILL",   "REVOKE", "SET"};
    tc_ql_lexer *lexer = &parser->lexer;
    for (size_t i = 0; i < TC_COUNT(others); i++) {
        if (tc_ql_at(lexer, others[i])) {
            refuse(lexer, "", others[i]);
        }
    }
    if (tc_ql_accept(lexer, "SELECT")) {
        read_select(parser, statement);
    } else if (tc_ql_accept(lexer, "SHOW")) {
        read_show(parser, statement);
    } else if (tc_ql_accept(lexer, "CREATE")) {
        read_create(parser, statement);
    } else if (tc_ql_at(lexer, "from") || tc_ql_at(lexer, "import") || tc_ql_at(lexer, "buckets")) {
        refuse(lexer, "", "Flux");
    } else {
        tc_ql_unexpected(lexer, "SELECT, SHOW, CREATE");
    }
    if (lexer->token != TC_TOKEN_END) {
        tc_ql_expect(lexer, ";");
    }
}

tc_status tc_ql_parse(tc_bytes query, const tc_ql_expr *parameters, tc_arena *arena,
                      tc_ql_statement **statements)
{
    *statements = NULL;
    if (query.len > TC_QL_MAX_QUERY_BYTES) {
        return TC_FAIL(TC_ERR_LIMIT, "a query has at most %d bytes", TC_QL_MAX_QUERY_BYTES);
    }
    tc_ql_parser parser = {.parameters = parameters, .spare.text = ""};
    tc_ql_statement *first = NULL, **last = &first;
    tc_ql_lexer_init(&parser.lexer, query, arena);
    for (int count = 0; parser.lexer.token != TC_TOKEN_END;) {
        if (tc_ql_accept(&parser.lexer, ";")) {
            continue;
        }
        if (++count > TC_QL_MAX_STATEMENTS) {
            return TC_FAIL(TC_ERR_LIMIT, "a request has at most %d statements",
                           TC_QL_MAX_STATEMENTS);
        }
        TC_TRY(TC_ARENA_NEW(arena, *last, 1));
        read_statement(&parser, *last);
        last = &(*last)->next;
    }
    *statements = parser.lexer.status == TC_OK ? first : NULL;
    return parser.lexer.status;
}
