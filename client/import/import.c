#include "client/import/import.h"

#include "base/name.h"
#include "client/import/load.h"

#define STAGING_BATCH_BYTES ((size_t)16 << 20)

static tc_status check_options(const tc_import_options *options, tc_load *load)
{
    tc_stream_options *probe;
    TC_TRY(tc_stream_options_new(&probe));
    tc_status status =
        options->window != NULL ? tc_stream_options_set_window(probe, options->window) : TC_OK;
    if (status == TC_OK && options->epoch != NULL) {
        status = tc_stream_options_set_epoch(probe, options->epoch);
    }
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
    return TC_FAIL(TC_ERR_INVALID, "%s has no numbers to import", load->input.name);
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
    tc_map_free(&load->sink.columns);
    tc_map_free(&load->sink.text_columns);
    tc_repeats_free(&load->repeats);
    tc_staging_free(load->staging);
    tc_csv_layout_free(&load->layout);
    tc_input_close(&load->input);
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
    TC_THEN(status, tc_input_open(options->path, options->encoding, &load.input));
    TC_THEN(status, tc_staging_new(STAGING_BATCH_BYTES, &load.staging));
    TC_THEN(status, tc_load_read(&load));
    TC_THEN(status, tc_load_check(&load));
    TC_THEN(status, require_points(&load));
    TC_THEN(status, tc_load_place(&load));
    TC_THEN(status, options->preview != NULL ? tc_load_preview(&load, options->preview)
                                             : tc_load_write(&load, report));
    tc_load_free(&load);
    tc_buf_free(&stream);
    return status;
}
