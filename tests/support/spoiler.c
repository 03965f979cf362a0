/* spoiler: as the identity in $TIMECRYPT_HOME, commits an unsound manifest to each stream that
 * matches its one argument and that it may commit to. */
#include "client/sdk/change/change.h"

#include <stdio.h>

static tc_status plan_nothing(tc_change *change, const tc_state *state, tc_asks *asks, bool *idle)
{
    (void)change, (void)asks;
    *idle = state->definition->access == TC_ACCESS_READER;
    return TC_OK;
}

static tc_status decay_windows_before_chunks(tc_change *change, tc_source *source, tc_draft *draft)
{
    (void)change, (void)source;
    draft->next->decay.windows_before = draft->next->decay.chunks_before + 1;
    draft->changed = true;
    return TC_OK;
}

int main(int argc, char **argv)
{
    static const tc_change_type type = {plan_nothing, decay_windows_before_chunks,
                                        tc_change_settle_once, false, TC_BROKEN_FAIL};
    tc_identity *identity = NULL;
    tc_client *client = NULL;
    tc_stream_list *list = NULL;
    TC_ASSERT(argc == 2);
    tc_status status = tc_identity_load(NULL, &identity);
    TC_THEN(status, tc_client_open(identity, NULL, &client));
    TC_THEN(status, tc_stream_list_open(client, argv[1], &list));
    for (size_t i = 0; status == TC_OK && i < tc_stream_list_count(list); i++) {
        tc_change change;
        tc_change_init(&change, &type, tc_stream_list_get(list, i), true);
        status = tc_change_run(&change);
        puts(tc_stream_name(tc_stream_list_get(list, i)));
    }
    if (status != TC_OK) {
        fprintf(stderr, "spoiler: %s\n", tc_last_error());
    }
    tc_stream_list_close(list);
    tc_client_close(client);
    tc_identity_free(identity);
    return status != TC_OK;
}
