/* gateway_command: timecrypt gateway. */
#include "base/size.h"
#include "base/text.h"
#include "client/cli/command.h"
#include "client/gateway/gateway.h"
#include "client/gateway/guard.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

enum {
    MIN_SPOOL_BYTES = 1 << 20,
    MAX_TOKEN_BYTES = 1024
};

typedef struct {
    tc_gateway_options options;
    tc_stream_options *new_streams;
    tc_buf token, spool, tokens_path;
    bool made_token;
    sigset_t ends;
} settings;

static tc_status read_stream_options(const tc_invocation *call, tc_stream_options **options)
{
    const char *window = tc_cli_value(call, "window"), *zone = tc_cli_value(call, "tz");
    const char *epoch = tc_cli_value(call, "epoch");
    TC_TRY(tc_stream_options_new(options));
    if (window != NULL) {
        TC_TRY(tc_stream_options_set_window(*options, window));
    }
    if (zone != NULL) {
        TC_TRY(tc_stream_options_set_zone(*options, zone));
    }
    if (epoch != NULL) {
        TC_TRY(tc_stream_options_set_epoch(*options, epoch));
    }
    const char *points = tc_cli_value(call, "keep-points"),
               *windows = tc_cli_value(call, "keep-windows");
    return tc_stream_options_set_retention(*options, points != NULL ? points : windows, windows);
}

static tc_status read_tls(const tc_invocation *call, settings *s)
{
    s->options.certificate = tc_cli_value(call, "tls-cert");
    s->options.key = tc_cli_value(call, "tls-key");
    return (s->options.certificate == NULL) == (s->options.key == NULL)
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "--tls-cert and --tls-key go together");
}

static tc_status read_token(const tc_invocation *call, settings *s)
{
    const char *given = getenv("TIMECRYPT_GATEWAY_TOKEN");
    tc_buf path = {0};
    s->made_token = given == NULL || given[0] == '\0';
    if (!s->made_token) {
        s->options.token = given;
        return strlen(given) <= MAX_TOKEN_BYTES && tc_text_is_printable(tc_bytes_text(given))
                   ? TC_OK
                   : TC_FAIL(
                         TC_ERR_INVALID,
                         "TIMECRYPT_GATEWAY_TOKEN has at most %d bytes, and no control characters",
                         MAX_TOKEN_BYTES);
    }
    tc_status status = tc_guard_load_token(
        call->client, tc_cli_in_home(call, TC_CLI_GATEWAY_TOKEN_FILE, &path), &s->token);
    s->options.token = tc_buf_text(&s->token);
    tc_buf_free(&path);
    return TC_THEN(status, tc_buf_status(&s->token));
}

static tc_status read_settings(tc_invocation *call, settings *s)
{
    const char *listen = tc_cli_value(call, "listen"), *spool = tc_cli_value(call, "spool");
    const char *size = tc_cli_value(call, "spool-size");
    uint64_t max_streams = 100000;
    int64_t spool_bytes;
    TC_TRY(tc_address_parse(tc_bytes_text(listen != NULL ? listen : "127.0.0.1:8086"),
                            &s->options.address));
    TC_TRY(tc_size_parse("--spool-size", tc_bytes_text(size != NULL ? size : "1G"), &spool_bytes));
    if (spool_bytes > 0 && spool_bytes < MIN_SPOOL_BYTES) {
        return TC_FAIL(TC_ERR_INVALID, "--spool-size takes 0, or a size from 1M such as 500M");
    }
    TC_TRY(tc_cli_count(call, "max-streams", &max_streams));
    TC_TRY(read_stream_options(call, &s->new_streams));
    tc_stream_options_set_in_table(s->new_streams, tc_cli_value(call, "no-tables") == NULL);
    TC_TRY(read_tls(call, s));
    TC_TRY(tc_cli_load_identity(call));
    /* After any prompt, and before any thread, which inherits it. */
    sigemptyset(&s->ends);
    sigaddset(&s->ends, SIGINT);
    sigaddset(&s->ends, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &s->ends, NULL);
    signal(SIGPIPE, SIG_IGN);
    TC_TRY(tc_cli_open_client(call));
    s->options.client = call->client;
    s->options.id = tc_identity_id(call->identity);
    s->options.spool_directory = spool != NULL ? spool : tc_cli_in_home(call, "spool", &s->spool);
    s->options.tokens_path = tc_cli_in_home(call, TC_CLI_GATEWAY_TOKENS_FILE, &s->tokens_path);
    s->options.spool_bytes = (uint64_t)spool_bytes;
    s->options.new_streams = s->new_streams;
    s->options.max_streams = max_streams;
    return read_token(call, s);
}

/* A token that the user chose is never shown. */
static tc_status announce(const settings *s)
{
    tc_buf url = {0}, out = {.secret = true};
    tc_buf_printf(&url, "http%s://", s->options.certificate != NULL ? "s" : "");
    tc_address_format(&s->options.address, &url);
    tc_buf_printf(&out, "listening: %s\n", tc_buf_text(&url));
    if (s->made_token) {
        tc_buf_printf(&out, "token: %s\n", s->options.token);
    }
    tc_buf_printf(&out, "dashboard: %s/%s%s\n", tc_buf_text(&url), s->made_token ? "#token=" : "",
                  s->made_token ? s->options.token : "");
    tc_status status = tc_cli_emit(&out, true);
    tc_buf_free(&url);
    tc_buf_free(&out);
    return status;
}

/* The soft limit is low for the sake of select(), which nothing here uses. If it stays low, the
 * gateway takes fewer connections, and says so. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static tc_status run_gateway(tc_invocation *call)
{
    settings s = {.token.secret = true};
    tc_gateway *gateway = NULL;
    raise_descriptor_limit();
    tc_status status = read_settings(call, &s);
    TC_THEN(status, tc_gateway_start(&s.options, &gateway));
    if (TC_THEN(status, announce(&s)) == TC_OK) {
        sigwait(&s.ends, &(int){0});
        /* A second signal ends it at once, which is as safe as any crash. */
        pthread_sigmask(SIG_UNBLOCK, &s.ends, NULL);
    }
    tc_gateway_stop(gateway);
    tc_stream_options_free(s.new_streams);
    tc_buf_free(&s.token);
    tc_buf_free(&s.spool);
    tc_buf_free(&s.tokens_path);
    return status;
}

const tc_command tc_gateway_command = {
    .run = run_gateway,
    .min_operands = 0,
    .max_operands = 0,
    .syntax =
        {
            .name = "gateway",
            .operands = "",
            .summary = "serve InfluxDB's and Prometheus's clients, and a dashboard",
            .details = "Runs on your side, with your keys, until it is interrupted. Telegraf, Home "
                       "Assistant, "
                       "Grafana\n"
                       "and Prometheus use it as they would InfluxDB or Prometheus. Its token is\n"
                       "$TIMECRYPT_GATEWAY_TOKEN, or else one that it makes, keeps and prints. "
                       "timecrypt gateway-token makes\n"
                       "further ones that can do less.",
            .flags =
                {
                    {"listen", "HOST:PORT",
                     "default: 127.0.0.1:8086; beyond loopback it needs TLS"},
                    {"tls-cert", "FILE",
                     "serve TLS with this certificate, which is reloaded when it changes"},
                    {"tls-key", "FILE", "and this key"},
                    {"spool", "DIR",
                     "where writes wait for the server (default: spool in the home)"},
                    {"spool-size", "SIZE",
                     "the most that it holds, such as 500M; 0 for no spool (default: 1G)"},
                    {"max-streams", "N",
                     "make no stream once there are this many (default: 100000)"},
                    {"window", "LENGTH", "the window of new streams (default: 1h)"},
                    {"tz", "ZONE", "their zone (default: UTC)"},
                    {"epoch", "LENGTH", "their epochs, across which grants never add up"},
                    {"keep-points", "LENGTH",
                     "how long they keep single points (default: for ever)"},
                    {"keep-windows", "LENGTH", "how long they keep each window's statistics"},
                    {"no-tables", NULL,
                     "give each a stream of its own on the server, at many times the cost"},
                },
        },
};
