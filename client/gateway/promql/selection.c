#include "client/gateway/promql/selection.h"

#include "client/gateway/prometheus/prometheus.h"
#include "client/gateway/select/streams.h"

/* ---- A quick test of a stream's name, before it is taken apart ---- */

/* Whether a stream's name would spell this text otherwise. */
static bool is_escaped(tc_bytes text)
{
    for (size_t i = 0; i < text.len; i++) {
        if (text.data[i] <= ' ' || text.data[i] >= 0x7f ||
            strchr(",=/*\\%", text.data[i]) != NULL) {
            return true;
        }
    }
    return false;
}

/* A name with an escape passes. */
static bool may_have_metric(const char *name, const char *metric)
{
    for (; *name != '\0' && *name != ','; name++, metric++) {
        if (*name == '\\' || *name == '%' || *name != *metric) {
            return *name == '\\' || *name == '%';
        }
    }
    return *metric == '\0' || *metric == '_';
}

/* `rest` is what follows the database: a dot, the measurement and the tags. */
static bool may_match(const tc_pq_node *selector, const char *rest)
{
    if (selector->text != NULL && !may_have_metric(rest + 1, selector->text)) {
        return false;
    }
    for (size_t i = 0; i < selector->matcher_count; i++) {
        const tc_matcher *matcher = &selector->matchers[i];
        if (matcher->pattern == NULL && !matcher->negated &&
            !tc_bytes_equal(matcher->label, tc_bytes_text(TC_METRIC_LABEL)) &&
            strstr(rest, (const char *)matcher->value.data) == NULL &&
            !is_escaped(matcher->value)) {
            return false;
        }
    }
    return true;
}

static bool any_may_match(const void *context, const char *rest)
{
    const tc_pq_syntax *syntax = context;
    bool passes = rest[0] != '.' || syntax->selectors.count == 0;
    for (size_t i = 0; i < syntax->selectors.count && !passes; i++) {
        passes = may_match(syntax->selectors.items[i], rest);
    }
    return passes;
}

/* What can stand between the database and the tags: nothing, or a dot and the metric up to its end
 * or an underscore. Leaves none if some selector can have any. */
static tc_status list_middles(const tc_pq_syntax *syntax, tc_map *middles)
{
    enum {
        LONGEST_METRIC = 255
    };
    TC_EACH (selector, &syntax->selectors) {
        const char *metric = (*selector)->text;
        if (metric == NULL || strlen(metric) > LONGEST_METRIC ||
            is_escaped(tc_bytes_text(metric))) {
            tc_map_free(middles);
            return TC_OK;
        }
        char middle[LONGEST_METRIC + 2] = ".";
        memcpy(middle + 1, metric, strlen(metric) + 1);
        for (size_t len = 0, end = strlen(middle); len <= end; len++) {
            TC_TRY(len == 0 || len == end || middle[len] == '_'
                       ? tc_map_add(middles, tc_bytes_at(middle, len), &(size_t){0})
                       : TC_OK);
        }
    }
    return TC_OK;
}

/* ---- Matching ---- */

typedef struct {
    const char *stem;
    const tc_pq_syntax *syntax;
    tc_pq_account *account;
    tc_pq_selection *selection;
    size_t matched;
    tc_arena scratch; /* for the stream at hand */
    tc_buf metric;
} search;

/* A name that has matched is taken apart once more, to last. */
static tc_status describe(search *s, const char *column, tc_pq_source *source)
{
    tc_arena *arena = &s->account->arena;
    tc_series_name name;
    tc_bytes metric = tc_buf_view(&s->metric), kept = tc_bytes_text(column);
    TC_TRY(tc_naming_split(s->stem, tc_stream_name(source->stream), arena, &name));
    TC_TRY(tc_arena_keep(arena, &metric));
    TC_TRY(tc_arena_keep(arena, &kept));
    source->column = (const char *)kept.data;
    source->labels = (tc_pq_labels){name.tags, name.tag_count};
    return tc_pq_labels_set(arena, TC_METRIC_LABEL, (const char *)metric.data, &source->labels);
}

static tc_status match_column(search *s, tc_stream *stream, const tc_series_name *name,
                              const char *column)
{
    tc_pq_source source = {.stream = stream};
    TC_TRY(tc_prometheus_metric(name->measurement, column, &s->metric));
    for (size_t i = 0; i < s->selection->count; i++) {
        const tc_pq_node *selector =
            s->syntax->selectors.count > 0 ? s->syntax->selectors.items[i] : &(tc_pq_node){0};
        bool holds;
        TC_TRY(tc_matchers_hold(selector->matchers, selector->matcher_count,
                                tc_buf_text(&s->metric), name, &holds));
        TC_TRY(tc_pq_spend(s->account, 16 * selector->matcher_count));
        if (!holds) {
            continue;
        }
        if (++s->matched > TC_PQ_MAX_SERIES) {
            return TC_FAIL(TC_ERR_LIMIT, "a request selects at most %d series", TC_PQ_MAX_SERIES);
        }
        TC_TRY(tc_stream_check(stream));
        TC_TRY(source.column == NULL ? describe(s, column, &source) : TC_OK);
        TC_TRY(TC_PUSH(&s->selection->matches[i], source));
    }
    return TC_OK;
}

static tc_status match_stream(search *s, tc_stream *stream)
{
    tc_series_name name;
    TC_TRY(tc_naming_split(s->stem, tc_stream_name(stream), &s->scratch, &name));
    if (name.measurement == NULL) {
        return TC_OK;
    }
    /* A broken stream shows no columns, so it is taken to have Prometheus's own. */
    if (tc_stream_check(stream) != TC_OK) {
        return match_column(s, stream, &name, TC_PROMETHEUS_COLUMN);
    }
    for (size_t i = 0, count = tc_stream_column_count(stream); i < count; i++) {
        TC_TRY(match_column(s, stream, &name, tc_stream_column_name(stream, i)));
    }
    return TC_OK;
}

static int by_labels(const void *a, const void *b)
{
    return tc_pq_labels_compare(((const tc_pq_source *)a)->labels,
                                ((const tc_pq_source *)b)->labels);
}

tc_status tc_pq_select(const tc_services *services, const char *stem, const tc_pq_syntax *syntax,
                       tc_pq_account *account, tc_pq_selection *selection)
{
    enum {
        KEPT_SCRATCH_BYTES = 32 << 10
    };
    search s = {stem, syntax, account, .selection = selection};
    TC_TRY(TC_NEW(selection->matches, syntax->selectors.count));
    selection->count = TC_MAX(syntax->selectors.count, (size_t)1);
    tc_map middles = {0};
    tc_status status = list_middles(syntax, &middles);
    tc_name_filter filter = {any_may_match, syntax, middles.keys.count > 0 ? &middles : NULL};
    TC_THEN(status, tc_select_filtered_streams(services, stem, &filter, &selection->streams));
    tc_map_free(&middles);
    TC_EACH (stream, &selection->streams) {
        TC_THEN(status, match_stream(&s, *stream));
        if (s.scratch.used_bytes > KEPT_SCRATCH_BYTES) {
            tc_arena_free(&s.scratch);
        }
    }
    for (size_t i = 0; i < selection->count; i++) {
        TC_SORT(&selection->matches[i], by_labels);
    }
    tc_arena_free(&s.scratch);
    tc_buf_free(&s.metric);
    return status;
}

void tc_pq_selection_free(tc_pq_selection *selection)
{
    for (size_t i = 0; i < selection->count; i++) {
        TC_VEC_FREE(&selection->matches[i]);
    }
    free(selection->matches);
    tc_stream_set_free(&selection->streams);
}
