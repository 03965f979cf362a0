#include "client/sdk/dump/load_data.h"

#include "client/core/values/codec.h"
#include "client/core/values/fields.h"
#include "client/sdk/change/maintenance.h"
#include "client/sdk/write/stream_queue.h"

static const char *plain_name(const tc_dumped_column *column)
{
    return column->name + tc_is_text_column(column->name);
}

/* ---- Commits that are not of points ---- */

typedef struct {
    int64_t start_ns;
    uint32_t column;
    tc_aggregate aggregate;
} dumped_record;

typedef TC_VEC(dumped_record) dumped_records;

typedef struct {
    tc_one_off_change one_off;
    const tc_dump_set *set;
    uint32_t stream, series;
    const dumped_records *records;
} stream_change;

typedef tc_status builder(tc_one_off_change *one_off, tc_source *source, tc_draft *draft);

static tc_status change_each(const tc_load_data *data, builder *build, uint32_t series,
                             const dumped_records *records)
{
    size_t count = data->set->names.count;
    stream_change *all;
    TC_VEC(tc_change *) changes = {0};
    tc_stream_refs containers = {0};
    TC_TRY(TC_NEW(all, count));
    tc_status status = TC_OK;
    for (uint32_t i = 0; i < count; i++) {
        tc_location at = tc_stream_locate(data->streams[i]);
        all[i] = (stream_change){{.build = build}, data->set, i, series, records};
        if (!at.container->is_table &&
            TC_THEN(status, tc_stream_refs_add(&containers, at.container)) == TC_OK) {
            tc_one_off_change_init(&all[i].one_off, at.container);
            status = TC_PUSH(&changes, &all[i].one_off.change);
        }
        tc_stream_close(at.container);
    }
    tc_attempt attempt = tc_attempt_begin(data->file->client, 0);
    TC_THEN(status, tc_changes_run(&attempt, changes.items, changes.count));
    for (size_t i = 0; i < count; i++) {
        tc_maintenance_free(&all[i].one_off.maintenance);
    }
    tc_stream_refs_free(&containers);
    TC_VEC_FREE(&changes);
    free(all);
    return status;
}

/* So they keep their order, and those without points are there too. */
static tc_status build_columns(tc_one_off_change *one_off, tc_source *source, tc_draft *draft)
{
    (void)source;
    const stream_change *c = (stream_change *)one_off;
    TC_EACH (column, &c->set->columns) {
        size_t number;
        if (column->stream == c->stream) {
            TC_TRY(tc_draft_resident_column(draft, 0, column->name, column->is_boolean, &number));
            TC_TRY(tc_draft_set_unit(draft, number, column->unit[0] != '\0' ? column->unit : NULL));
        }
    }
    return TC_OK;
}

static bool has_inherited(const stream_change *c, const tc_state *state)
{
    return tc_inherited_decay_of(state).points_ns >= c->set->decay.points_ns;
}

static tc_status put_buckets(stream_change *c, tc_draft *draft, tc_aggregate *row,
                             size_t row_length)
{
    const tc_state *state = draft->base;
    const tc_grid *grid = tc_state_grid(state, c->series);
    int64_t until_ns = tc_inherited_until(&c->set->decay, state, c->series);
    for (const dumped_record *record = c->records->items, *end = record + c->records->count;
         record < end && record->start_ns < until_ns;) {
        int64_t start_ns = record->start_ns;
        memset(row, 0, row_length * sizeof *row);
        for (; record < end && record->start_ns == start_ns; record++) {
            const tc_dumped_column *column = &c->set->columns.items[record->column];
            size_t number = column->stream == c->stream ? tc_state_find_column(state, column->name)
                                                        : TC_MAP_MISSING;
            if (number < row_length) {
                row[number] = record->aggregate;
            }
        }
        if (!tc_grid_is_border(grid, start_ns)) {
            return TC_FAIL(TC_ERR_INVALID,
                           "its windows or days start at other times than those in the dump");
        }
        TC_TRY(tc_inherit_record(draft, c->series, &c->one_off.salts.by_series[c->series],
                                 tc_grid_cell(grid, start_ns), row, row_length));
    }
    return TC_OK;
}

static tc_status build_records(tc_one_off_change *one_off, tc_source *source, tc_draft *draft)
{
    (void)source;
    stream_change *c = (stream_change *)one_off;
    size_t row_length = (size_t)TC_MAX(tc_state_group_count(draft->base), 1U) * TC_GROUP_COLUMNS;
    tc_aggregate *row;
    if (has_inherited(c, draft->base) ||
        (c->series > TC_DAY_VIEW && !tc_dump_has_hour_view(draft->base))) {
        return TC_OK;
    }
    TC_TRY(TC_NEW(row, row_length));
    tc_status status = put_buckets(c, draft, row, row_length);
    free(row);
    return status;
}

static tc_status build_marks(tc_one_off_change *one_off, tc_source *source, tc_draft *draft)
{
    (void)source;
    const stream_change *c = (stream_change *)one_off;
    return has_inherited(c, draft->base) ? TC_OK : tc_inherit_marks(&c->set->decay, draft);
}

/* ---- Points ---- */

tc_status tc_load_data_start(tc_load_data *data)
{
    const tc_dump_set *set = data->set;
    data->text.secret = true;
    TC_TRY(change_each(data, build_columns, 0, NULL));
    TC_TRY(TC_NEW(data->columns, set->columns.count));
    TC_TRY(tc_writer_new(data->file->client, &data->writer));
    tc_writer_set_bulk(data->writer, true);
    tc_writer_set_keep_duplicates(data->writer, true);
    tc_writer_set_queue_limit(data->writer, SIZE_MAX);
    for (size_t i = 0; i < set->columns.count; i++) {
        const tc_dumped_column *column = &set->columns.items[i];
        TC_TRY(tc_writer_column(data->writer, data->streams[column->stream], plain_name(column),
                                &data->columns[i]));
        TC_TRY(column->unit[0] != '\0' ? tc_column_set_unit(data->columns[i], column->unit)
                                       : TC_OK);
        data->columns[i]->is_boolean |= column->is_boolean;
    }
    return TC_OK;
}

void tc_load_data_free(tc_load_data *data)
{
    tc_writer_free(data->writer);
    free((void *)data->columns);
    tc_columnar_free(&data->points);
    tc_buf_free(&data->text);
    *data = (tc_load_data){0};
}

static tc_status append_column(tc_load_data *data, size_t number)
{
    const tc_dumped_column *dumped = &data->set->columns.items[number];
    tc_column *column = data->columns[number];
    const tc_points *all = &data->points.columns[number];
    tc_points points = tc_points_within(
        all, (tc_range){tc_stream_writable_from(data->streams[dumped->stream]), TC_TIME_MAX});
    if (tc_is_text_column(dumped->name)) {
        while (points.count > 0) {
            int64_t time_ns = points.times[0];
            tc_text_words_take(&points, &data->text);
            TC_TRY(tc_column_append_text(column, time_ns, tc_buf_text(&data->text)));
        }
        return tc_buf_status(&data->text);
    }
    data->late_points += all->count - points.count;
    for (size_t at = 0; at < points.count; at++) {
        tc_value value = tc_points_value(&points, at);
        TC_TRY(value.type == TC_TYPE_INT
                   ? tc_column_append_int(column, points.times[at], value.as.i)
                   : tc_column_append(column, points.times[at], value.as.d));
    }
    return TC_OK;
}

tc_status tc_load_data_points(tc_load_data *data, tc_cursor *in)
{
    const tc_codec_bounds bounds = {0, data->set->columns.count,
                                    .times = {TC_TIME_MIN, TC_TIME_MAX}};
    tc_cursor_require(in, data->writer != NULL);
    while (in->rest.len > 0) {
        tc_columnar_clear(&data->points);
        TC_TRY(tc_codec_decode(tc_cursor_blob(in), &bounds, &data->points));
        for (size_t column = 0; column < TC_MIN(data->points.count, data->set->columns.count);
             column++) {
            TC_TRY(data->points.columns[column].count > 0 ? append_column(data, column) : TC_OK);
        }
    }
    TC_TRY(tc_dump_file_check(data->file, in));
    return tc_writer_flush(data->writer, 0);
}

static tc_status complete_points(tc_load_data *data)
{
    tc_status status = data->writer != NULL ? tc_writer_finish(data->writer, 0) : TC_OK;
    tc_writer_free(data->writer);
    data->writer = NULL;
    return status;
}

/* ---- Decayed time ---- */

static tc_status read_records(const tc_load_data *data, tc_cursor *in, dumped_records *records)
{
    for (int64_t last_ns = TC_TIME_MIN; in->rest.len > 0;) {
        dumped_record record = {.start_ns = tc_cursor_svarint(in, last_ns, TC_TIME_MAX - 1)};
        last_ns = record.start_ns;
        record.column = (uint32_t)tc_cursor_varint(in, TC_MAX_COLUMNS);
        record.aggregate.count = tc_cursor_varint(in, UINT64_MAX);
        record.aggregate.left_out = tc_cursor_varint(in, UINT64_MAX);
        for (size_t word = 0; word < TC_COUNT(record.aggregate.sum.words); word++) {
            record.aggregate.sum.words[word] =
                (uint64_t)tc_cursor_svarint(in, INT64_MIN, INT64_MAX);
            record.aggregate.squares.words[word] =
                (uint64_t)tc_cursor_svarint(in, INT64_MIN, INT64_MAX);
        }
        tc_fields_read_summary(in, TC_USUAL_PARTS, &record.aggregate);
        tc_cursor_require(in, record.column < data->set->columns.count &&
                                  records->count < TC_COMMIT_TARGET_CELLS);
        TC_TRY(TC_PUSH(records, record));
    }
    return tc_dump_file_check(data->file, in);
}

tc_status tc_load_data_records(tc_load_data *data, tc_cursor *in)
{
    dumped_records records = {0};
    uint32_t series = (uint32_t)tc_cursor_varint(in, TC_DAY_VIEW + 1);
    tc_status status = read_records(data, in, &records);
    TC_THEN(status, complete_points(data));
    TC_THEN(status, records.count > 0 ? change_each(data, build_records, series, &records) : TC_OK);
    TC_VEC_FREE(&records);
    return status;
}

tc_status tc_load_data_finish(tc_load_data *data)
{
    TC_TRY(complete_points(data));
    return tc_dump_set_has_decayed(data->set) ? change_each(data, build_marks, 0, NULL) : TC_OK;
}
