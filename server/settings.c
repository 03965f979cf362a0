#include "server/settings.h"

#include "base/address.h"
#include "base/text_cursor.h"
#include "proto/message.h"

#include <getopt.h>
#include <stdio.h>

#define DEFAULT_MAX_STREAMS INT64_C(1000000)
#define DEFAULT_MAX_BYTES (INT64_C(1) << 40)
#define MIN_REQUEST_BYTES (INT64_C(64) << 10)

static const char usage[] =
    "Usage: timecryptd [--data DIR] [--listen HOST:PORT] [FLAG]...\n"
    "\n"
    "Stores and aggregates encrypted time series. It never holds a key to them.\n"
    "\n"
    "  --data DIR          where to keep the data (default: ./timecrypt-data)\n"
    "  --listen HOST:PORT  where to listen (default: " TC_DEFAULT_ADDRESS "); port 0 picks one\n"
    "  --tls-cert FILE     the certificate chain, as PEM; timecrypt certs makes one\n"
    "  --tls-key FILE      its private key\n"
    "  --admit FILE        who may call: lines of ID [streams=N] [bytes=SIZE], reread on change\n"
    "  --max-streams N     streams for each owner (default: 1000000)\n"
    "  --max-bytes SIZE    stored bytes for each owner, such as 500M or 10G (default: 1T)\n"
    "  --max-request SIZE  the largest request, from 64K to 96M (default: 96M)\n"
    "  --cache-mb N        memory for the index and block caches, in MiB (default: 256)\n"
    "  --metrics HOST:PORT serve /metrics, /healthz and /readyz over HTTP (default: off)\n"
    "  --log-format FORMAT logfmt or json (default: logfmt)\n"
    "  --version           print the release\n"
    "  --help              print this\n"
    "\n"
    "Beyond loopback it needs --tls-cert, --tls-key and --admit.\n"
    "SIGTERM or SIGINT stops it once running calls have finished.\n";

static tc_status parse_mebibytes(const char *flag, const char *text, size_t *bytes)
{
    tc_cursor in = tc_cursor_over(tc_bytes_text(text));
    *bytes = (size_t)tc_text_digits(&in, 1, 7) << 20;
    return tc_cursor_done(&in) ? TC_OK
                               : TC_FAIL(TC_ERR_INVALID, "%s takes a whole number of MiB", flag);
}

static tc_status parse_max_request(const char *text, size_t *bytes)
{
    int64_t size;
    TC_TRY(tc_admission_parse_size("--max-request", tc_bytes_text(text), &size));
    *bytes = (size_t)size;
    return size >= MIN_REQUEST_BYTES && *bytes <= TC_MAX_REQUEST_BYTES
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "--max-request takes a size from 64K to 96M");
}

static tc_status take_flag(int flag, const char *word, tc_settings *settings)
{
    switch (flag) {
    case 'd':
        settings->data = optarg;
        return TC_OK;
    case 'l':
        settings->listen = optarg;
        return TC_OK;
    case 't':
        settings->tls_cert = optarg;
        return TC_OK;
    case 'k':
        settings->tls_key = optarg;
        return TC_OK;
    case 'a':
        settings->admit = optarg;
        return TC_OK;
    case 's':
        return tc_admission_parse_count("--max-streams", tc_bytes_text(optarg),
                                        &settings->limits.streams);
    case 'b':
        return tc_admission_parse_size("--max-bytes", tc_bytes_text(optarg),
                                       &settings->limits.bytes);
    case 'r':
        return parse_max_request(optarg, &settings->max_request_bytes);
    case 'c':
        return parse_mebibytes("--cache-mb", optarg, &settings->cache_bytes);
    case 'm':
        settings->metrics = optarg;
        return tc_address_parse(tc_bytes_text(optarg), &(tc_address){0});
    case 'f':
        return tc_log_parse_format(optarg, &settings->log_format);
    case 'v':
    case 'h':
        fputs(flag == 'h' ? usage : "timecryptd " TC_VERSION "\n", stdout);
        exit(EXIT_SUCCESS);
    default:
        return TC_FAIL(TC_ERR_INVALID, "%s %s; see timecryptd --help", word,
                       flag == ':' ? "needs a value" : "is not a flag");
    }
}

tc_status tc_settings_parse(int argc, char **argv, tc_settings *settings)
{
    static const struct option flags[] = {
        {"data", required_argument, NULL, 'd'},
        {"listen", required_argument, NULL, 'l'},
        {"tls-cert", required_argument, NULL, 't'},
        {"tls-key", required_argument, NULL, 'k'},
        {"admit", required_argument, NULL, 'a'},
        {"max-streams", required_argument, NULL, 's'},
        {"max-bytes", required_argument, NULL, 'b'},
        {"max-request", required_argument, NULL, 'r'},
        {"cache-mb", required_argument, NULL, 'c'},
        {"metrics", required_argument, NULL, 'm'},
        {"log-format", required_argument, NULL, 'f'},
        {"version", no_argument, NULL, 'v'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    *settings = (tc_settings){.data = "timecrypt-data",
                              .listen = TC_DEFAULT_ADDRESS,
                              .cache_bytes = (size_t)256 << 20,
                              .max_request_bytes = TC_MAX_REQUEST_BYTES,
                              .limits = {DEFAULT_MAX_STREAMS, DEFAULT_MAX_BYTES}};
    for (int flag; (flag = getopt_long(argc, argv, ":h", flags, NULL)) != -1;) {
        TC_TRY(take_flag(flag, argv[optind - 1], settings));
    }
    if (optind < argc) {
        return TC_FAIL(TC_ERR_INVALID, "unexpected argument '%s'; see timecryptd --help",
                       argv[optind]);
    }
    return (settings->tls_cert == NULL) == (settings->tls_key == NULL)
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "--tls-cert and --tls-key go together");
}
