#include "client/formats/exports/influx_dump.h"

#include "base/name.h"
#include "client/formats/line_protocol.h"

enum {
    MAX_POLICIES = 10000
};

typedef struct {
    tc_input *input;
    const tc_read_options *options;
    tc_buf database, policy, scratch;
    tc_map databases, policies;   /* the second by database, a NUL and their name */
    TC_VEC(size_t) policy_counts; /* by database */
} dump;

static bool take_setting(tc_bytes line, const char *prefix, tc_buf *setting)
{
    if (!tc_bytes_start_with(line, prefix)) {
        return false;
    }
    tc_cursor in = tc_cursor_over(line);
    tc_cursor_take(&in, strlen(prefix));
    tc_text_skip_spaces(&in);
    setting->len = 0;
    tc_buf_put(setting, in.rest);
    return true;
}

static bool take_context(dump *d, tc_bytes line)
{
    if (take_setting(line, "# CONTEXT-DATABASE:", &d->database)) {
        d->policy.len = 0;
        return true;
    }
    return take_setting(line, "# CONTEXT-RETENTION-POLICY:", &d->policy);
}

static tc_status note_context(dump *d)
{
    size_t database, known = d->policies.keys.count;
    TC_TRY(tc_map_add(&d->databases, tc_bytes_text(tc_buf_text(&d->database)), &database));
    TC_TRY(database == d->policy_counts.count ? TC_PUSH(&d->policy_counts, 0) : TC_OK);
    d->scratch.len = 0;
    tc_buf_printf(&d->scratch, "%s%c%s", tc_buf_text(&d->database), 0, tc_buf_text(&d->policy));
    TC_TRY(d->policy.len > 0 ? tc_map_add(&d->policies, tc_buf_view(&d->scratch), &(size_t){0})
                             : TC_OK);
    d->policy_counts.items[database] += d->policies.keys.count - known;
    return known + database < MAX_POLICIES
               ? TC_OK
               : TC_BAD_LINE(d->input, d->input->line,
                             "a dump has at most %d databases and policies", MAX_POLICIES);
}

/* Gives the line after which the points start. */
static tc_status survey(dump *d, uint64_t *statements_end)
{
    TC_TRY(tc_input_rewind(d->input));
    for (tc_bytes line = tc_bytes_text(""); line.data != NULL;) {
        if (*statements_end == 0 && d->databases.keys.count == 0 &&
            tc_bytes_start_with(line, "# DML")) {
            *statements_end = d->input->line;
        }
        TC_TRY(line.len > 0 && line.data[0] == '#' && take_context(d, line) ? note_context(d)
                                                                            : TC_OK);
        TC_TRY(tc_input_line(d->input, &line));
    }
    const char *wanted = d->options->database;
    d->database.len = d->policy.len = 0;
    return wanted == NULL || tc_map_find(&d->databases, tc_bytes_text(wanted)) != TC_MAP_MISSING
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "%s has no database '%.80s'", d->input->name, wanted);
}

static const char *name_stem(dump *d, tc_buf *stem)
{
    size_t database = tc_map_find(&d->databases, tc_bytes_text(tc_buf_text(&d->database)));
    bool has_policy = database < d->policy_counts.count && d->policy_counts.items[database] > 1 &&
                      strcmp(tc_buf_text(&d->policy), "autogen") != 0;
    tc_row_name_start(d->options->stream,
                      d->databases.keys.count > 1 && d->options->database == NULL
                          ? tc_buf_view(&d->database)
                          : (tc_bytes){0},
                      &d->scratch);
    tc_row_name_start(tc_buf_text(&d->scratch),
                      has_policy ? tc_buf_view(&d->policy) : (tc_bytes){0}, stem);
    return tc_buf_text(stem);
}

static tc_status drop_row(tc_row_sink *sink, const tc_row *row)
{
    (void)sink, (void)row;
    return TC_OK;
}

static tc_status read_sections(dump *d, int64_t now_ns, tc_row_sink *sink, tc_row_sink *nowhere,
                               tc_buf *stem)
{
    uint64_t statements_end = 0;
    tc_bytes line = tc_bytes_text("");
    tc_read_options options = *d->options;
    options.has_influxdb_escapes = true;
    TC_TRY(survey(d, &statements_end));
    TC_TRY(tc_input_rewind(d->input));
    while (d->input->line < statements_end && line.data != NULL) {
        TC_TRY(tc_input_line(d->input, &line));
    }
    while (line.data != NULL) {
        take_context(d, line);
        options.stream = name_stem(d, stem);
        TC_TRY(tc_buf_status(stem));
        bool is_wanted =
            options.database == NULL || strcmp(options.database, tc_buf_text(&d->database)) == 0;
        TC_TRY(tc_line_protocol_read_section(d->input, &options, now_ns, is_wanted ? sink : nowhere,
                                             &line));
    }
    if (d->databases.keys.count > 1 && options.database == NULL) {
        TC_NOTE(&sink->notes,
                "the dump has %zu databases, so each one's name is part of its streams'; "
                "--database NAME would take one alone",
                d->databases.keys.count);
    }
    return TC_OK;
}

tc_status tc_influx_dump_read(tc_input *input, const tc_read_options *options, int64_t now_ns,
                              tc_row_sink *sink)
{
    dump d = {input, .options = options};
    tc_row_sink nowhere = {.put = drop_row};
    tc_buf stem = {0};
    tc_status status = read_sections(&d, now_ns, sink, &nowhere, &stem);
    tc_row_sink_free(&nowhere);
    tc_buf_free(&stem);
    tc_buf_free(&d.database);
    tc_buf_free(&d.policy);
    tc_buf_free(&d.scratch);
    tc_map_free(&d.databases);
    tc_map_free(&d.policies);
    TC_VEC_FREE(&d.policy_counts);
    return status;
}
