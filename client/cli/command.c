#include "client/cli/command.h"

#include "base/file.h"
#include "base/name.h"
#include "base/zone.h"
#include "client/cli/advice.h"
#include "client/cli/passphrase.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

tc_status tc_cli_open_identity(tc_invocation *call)
{
    tc_status status = tc_identity_open(tc_cli_value(call, "home"), &call->identity);
    call->failed_locally = status == TC_ERR_NOT_FOUND;
    return status;
}

tc_status tc_cli_load_identity(tc_invocation *call)
{
    TC_TRY(tc_cli_open_identity(call));
    return tc_cli_unlock(call->identity);
}

static void warn_of_home(void *context, tc_cause cause, const char *message)
{
    (void)context;
    tc_error_set("%s", message);
    tc_error_set_cause(cause);
    tc_cli_warn(message);
}

tc_status tc_cli_open_client(tc_invocation *call)
{
    const char *home = tc_cli_value(call, "home"), *ca = tc_cli_value(call, "ca");
    /* A client without an identity looks for ca.pem in the default home. */
    if (call->identity == NULL && home != NULL && setenv("TIMECRYPT_HOME", home, 1) != 0) {
        return TC_NO_MEMORY();
    }
    TC_TRY(tc_client_open(call->identity, tc_cli_value(call, "server"), &call->client));
    tc_client_set_warning_handler(call->client,
                                  call->on_warning != NULL ? call->on_warning : warn_of_home, NULL);
    return ca != NULL ? tc_client_set_ca(call->client, ca) : TC_OK;
}

tc_status tc_cli_connect(tc_invocation *call)
{
    if (call->client != NULL) {
        return TC_OK;
    }
    TC_TRY(tc_cli_load_identity(call));
    return tc_cli_open_client(call);
}

tc_status tc_cli_with_stream(tc_invocation *call,
                             tc_status (*act)(tc_invocation *call, tc_stream *stream,
                                              void *context),
                             void *context)
{
    tc_stream *stream;
    TC_TRY(tc_cli_connect(call));
    TC_TRY(tc_stream_open(call->client, call->arguments.operands.items[0], &stream));
    tc_status status = act(call, stream, context);
    tc_stream_close(stream);
    return status;
}

bool tc_cli_is_pattern(const char *name)
{
    return *tc_name_find(name, "*") != '\0';
}

void tc_cli_warn_of_refusals(const tc_stream_list *list)
{
    for (size_t i = 0; i < tc_stream_list_refusal_count(list); i++) {
        tc_error_set("left out: %s", tc_stream_list_refusal(list, i));
        tc_cli_warn(tc_last_error());
    }
}

typedef struct {
    bool has_relay, has_current_device, has_stranded_device;
} frame_grants;

static void note_frame_grant(void *context, const tc_permit *grant)
{
    frame_grants *found = context;
    found->has_relay |= tc_permit_kind(grant) == TC_GRANT_RELAY;
    found->has_current_device |= tc_permit_device_keys(grant) == TC_DEVICE_KEYS_CURRENT;
    found->has_stranded_device |= tc_permit_device_keys(grant) == TC_DEVICE_KEYS_STRANDED;
}

static frame_grants find_frame_grants(tc_stream *stream)
{
    frame_grants found = {0};
    return tc_stream_each_grant(stream, note_frame_grant, &found) == TC_OK ? found
                                                                           : (frame_grants){0};
}

/* A relay is all that shows a device of release 0.1.0, which any revocation strands. */
bool tc_cli_has_stranded_device(tc_stream *stream)
{
    frame_grants found = find_frame_grants(stream);
    return found.has_stranded_device || (found.has_relay && !found.has_current_device);
}

void tc_cli_warn_of_relays(tc_stream *stream)
{
    if (tc_stream_access(stream) != TC_ACCESS_OWNER) {
        return;
    }
    if (tc_stream_format(stream) == 1 && find_frame_grants(stream).has_relay) {
        tc_error_set(
            "%s has format 1, in which its relay can drop data unnoticed, and so show readers "
            "more than they were granted; run timecrypt upgrade on it",
            tc_stream_name(stream));
        tc_cli_warn(tc_last_error());
    }
    uint64_t held = tc_stream_held_buckets(stream);
    if (held > 0) {
        tc_error_set("%s has %" PRIu64
                     " shared bucket%s that late frames have changed for a second time. "
                     "They stay unpublished, and keep their data from decay, until you run "
                     "timecrypt publish --held",
                     tc_stream_name(stream), held, held == 1 ? "" : "s");
        tc_cli_warn(tc_last_error());
    }
}

tc_status tc_cli_zone(const tc_invocation *call, tc_stream *stream, tc_zone **zone)
{
    if (tc_cli_value(call, "tz") != NULL) {
        return tc_zone_load(tc_cli_value(call, "tz"), zone);
    }
    *zone = tc_zone_retain(tc_stream_zone(stream));
    return TC_OK;
}

const char *tc_cli_in_home(const tc_invocation *call, const char *name, tc_buf *path)
{
    const char *identity = tc_identity_path(call->identity);
    tc_buf_printf(path, "%.*s/%s", (int)(strrchr(identity, '/') - identity), identity, name);
    return tc_buf_text(path);
}

bool tc_cli_ask(const char *question)
{
    char answer[16];
    fprintf(stderr, "timecrypt: %s [y/N] ", question);
    return fgets(answer, sizeof answer, stdin) != NULL &&
           (strcmp(answer, "y\n") == 0 || strcmp(answer, "yes\n") == 0);
}

void tc_cli_back_up_contacts(tc_invocation *call)
{
    if (tc_client_back_up_contacts(call->client) != TC_OK) {
        tc_error_set("the copy of your contacts on the server, for the loss of this home, is out "
                     "of date: %s",
                     tc_last_error());
        tc_cli_warn(tc_last_error());
    }
}

tc_status tc_cli_range(const tc_invocation *call, tc_stream *stream, int64_t *from_ns,
                       int64_t *to_ns)
{
    const char *from = tc_cli_value(call, "from"), *to = tc_cli_value(call, "to");
    *from_ns = TC_TIME_MIN;
    *to_ns = TC_TIME_MAX;
    tc_zone *zone;
    TC_TRY(tc_cli_zone(call, stream, &zone));
    tc_status status = from != NULL ? tc_time_parse(zone, from, from_ns) : TC_OK;
    if (status == TC_OK && to != NULL) {
        status = tc_time_parse(zone, to, to_ns);
    }
    tc_zone_free(zone);
    return status;
}

void tc_cli_warn_lines(const char *lines)
{
    fflush(stdout);
    for (const char *line = lines; *line != '\0'; line += strcspn(line, "\n") + 1) {
        fprintf(stderr, "timecrypt: warning: %.*s\n", (int)strcspn(line, "\n"), line);
    }
}

void tc_cli_warn(const char *message)
{
    tc_error_set("%s", message); /* which makes it safe to print */
    fprintf(stderr, "timecrypt: warning: %s%s\n", tc_last_error(), tc_cli_advice());
}

tc_status tc_cli_emit(tc_buf *out, bool all)
{
    enum {
        ENOUGH_BYTES = 64 * 1024
    };
    TC_TRY(tc_buf_status(out));
    if (all || out->len >= ENOUGH_BYTES) {
        if (!tc_file_write_all(STDOUT_FILENO, tc_buf_view(out))) {
            TC_TRY(tc_file_error("write to", "standard output"));
        }
        out->len = 0;
    }
    return TC_OK;
}
