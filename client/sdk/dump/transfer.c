#include "client/sdk/dump/transfer.h"

tc_status tc_transfer_new(tc_client *client, tc_transfer **transfer)
{
    *transfer = NULL;
    TC_TRY(tc_client_need_identity(client));
    TC_TRY(TC_NEW(*transfer, 1));
    (*transfer)->client = client;
    return TC_OK;
}

void tc_transfer_free(tc_transfer *transfer)
{
    free(transfer);
}

void tc_transfer_set_observers(tc_transfer *transfer,
                               void (*progress)(void *context, double fraction),
                               void (*note)(void *context, bool is_warning, const char *text),
                               void *context)
{
    transfer->progress = progress;
    transfer->note = note;
    transfer->context = context;
}

tc_status tc_transfer_set_window(tc_transfer *transfer, const char *window)
{
    tc_period period;
    TC_TRY(tc_period_parse(window, &period));
    TC_TRY(tc_series_check_period(period));
    transfer->window = period;
    return TC_OK;
}

void tc_transfer_set_grants(tc_transfer *transfer, bool restores)
{
    transfer->omits_grants = !restores;
}

uint64_t tc_transfer_stream_count(const tc_transfer *transfer)
{
    return transfer->streams;
}

uint64_t tc_transfer_point_count(const tc_transfer *transfer)
{
    return transfer->points;
}

void tc_transfer_advance(const tc_transfer *transfer, double fraction)
{
    if (transfer->progress != NULL) {
        transfer->progress(transfer->context, fmin(fmax(fraction, 0), 1));
    }
}

void tc_transfer_tell(const tc_transfer *transfer, bool is_warning)
{
    if (transfer->note != NULL) {
        transfer->note(transfer->context, is_warning, tc_last_error());
    }
}
