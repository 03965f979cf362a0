#include "client/import/import.h"

#include "base/name.h"
#include "client/import/load.h"

#define STAGING_BATCH_BYTES ((size_t)16 << 20)

const char *tc_import_given_unit(const tc_import_options *options, const char *column)
{
    TC_EACH (each, &options->units) {
        const char *equals = strrchr(*each, '=');
        if (equals != NULL &&
            tc_bytes_equal(tc_bytes_at(*each, (size_t)(equals - *each)), tc_bytes_text(column))) {
            return equals + 1;
        }
    }
    return NULL;
}

tc_status tc_import_stream_options(const tc_import_options *given, const char *window,
                                   bool in_table, tc_stream_options **options)
{
    TC_TRY(tc_stream_options_new(options));
    tc_stream_options_set_in_table(*options, in_table);
    TC_TRY(window != NULL ? tc_stream_options_set_window(*options, window) : TC_OK);
    TC_TRY(given->epoch != NULL ? tc_stream_options_set_epoch(*options, given->epoch) : TC_OK);
    return given->zone != NULL ? tc_stream_options_set_zone(*options, given->zone) : TC_OK;
}

static tc_status check_options(const tc_import_options *options, tc_load *load)
{
    tc_stream_options *probe = NULL;
    tc_status status = tc_import_stream_options(options, options->window, false, &probe);
    tc_stream_options_free(probe);
    TC_THEN(status, TC_PUSH(&load->zones, NULL));
    TC_THEN(status,
            tc_zone_load(options->zone != NULL ? options->zone : "UTC", &load->zones.items[0]));
    return status;
}

static tc_status require_points(const tc_load *load)
{
    TC_EACH (target, &load->targets) {
        if (target->has_points) {
            return TC_OK;
        }
    }
    return TC_FAIL(TC_ERR_INVALID, "%s has no numbers to import", load->reading.file.name);
}

void tc_load_free(tc_load *load)
{
    TC_EACH (zone, &load->zones) {
        tc_zone_free(*zone);
    }
    TC_VEC_FREE(&load->zones);
    TC_VEC_FREE(&load->targets);
    TC_VEC_FREE(&load->spelled);
    TC_VEC_FREE(&load->marks);
    TC_VEC_FREE(&load->used_columns);
    tc_map_free(&load->streams);
    tc_map_free(&load->old_windows);
    tc_map_free(&load->spellings);
    tc_map_free(&load->texts);
    TC_VEC_FREE(&load->cells);
    tc_row_sink_free(&load->sink);
    tc_first_units_free(&load->first_units);
    tc_repeats_free(&load->repeats);
    tc_staging_free(load->staging);
    tc_reading_free(&load->reading);
    free(load->is_left_out);
}

tc_status tc_import_run(tc_client *client, const tc_import_options *options,
                        tc_import_report *report)
{
    tc_import_options canonical = *options;
    tc_load load = {.client = client, .options = &canonical};
    tc_buf stream = {0};
    *report = (tc_import_report){0};
    tc_status status = tc_name_canonical(options->read.stream, false, &stream);
    canonical.read.stream = tc_buf_text(&stream);
    TC_THEN(status, check_options(options, &load));

    TC_THEN(status, tc_staging_new(STAGING_BATCH_BYTES, &load.staging));
    TC_THEN(status, tc_load_read(&load));
    /* Each record of a health export is a sample of its own, such as one of a meal's foods. */
    if (load.reading.format == TC_FORMAT_APPLE_HEALTH &&
        options->duplicates == TC_DUPLICATES_UNSET) {
        canonical.duplicates = TC_DUPLICATES_KEEP;
    }
    TC_THEN(status, tc_load_check(&load));
    TC_THEN(status, require_points(&load));
    TC_THEN(status, tc_load_place(&load));
    TC_THEN(status, options->preview != NULL ? tc_load_preview(&load, options->preview)
                                             : tc_load_write(&load, report));
    tc_load_free(&load);
    tc_buf_free(&stream);
    return status;
}
