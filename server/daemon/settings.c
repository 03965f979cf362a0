#include "server/daemon/settings.h"

#include "base/address.h"
#include "base/grid.h"
#include "base/size.h"
#include "base/text_cursor.h"
#include "proto/message.h"
#include "server/replication/config.h"

#include <getopt.h>
#include <stdio.h>

#define DEFAULT_MAX_STREAMS INT64_C(1000000)
#define DEFAULT_MAX_BYTES (INT64_C(1) << 40)
#define DEFAULT_REPAIR_AFTER_MS 60000
#define MIN_CACHE_BYTES (INT64_C(1) << 20)
#define MIN_REQUEST_BYTES (INT64_C(64) << 10)

static const char usage[] =
    "Usage: timecryptd [--data DIR] [--listen HOST:PORT] [FLAG]...\n"
    "       timecryptd --role frontend|storage --etcd HOST:PORT[,...] [FLAG]...\n"
    "       timecryptd COMMAND [FLAG]...\n"
    "\n"
    "Stores and aggregates encrypted time series. It never holds a key to them.\n"
    "\n"
    "  --data DIR             where to keep the data (default: ./timecrypt-data)\n"
    "  --listen HOST:PORT     where to listen (default: " TC_DEFAULT_ADDRESS "); port 0 picks one\n"
    "  --tls-cert FILE        the certificate chain, as PEM; timecrypt certs makes one\n"
    "  --tls-key FILE         its private key\n"
    "  --admit FILE           who may call: lines of ID [streams=N] [bytes=SIZE], reread on "
    "change\n"
    "  --max-streams N        streams for each owner (default: 1000000)\n"
    "  --max-bytes SIZE       stored bytes for each owner, such as 500M or 10G (default: 1T)\n"
    "  --max-request SIZE     the largest request, from 64K to 96M (default: 96M)\n"
    "  --cache SIZE           memory for the index and block caches (default: 256M)\n"
    "  --metrics HOST:PORT    serve /metrics, /healthz and /readyz over HTTP (default: off)\n"
    "  --log-format logfmt|json\n"
    "                         of the log, on standard error (default: logfmt)\n"
    "  --version              print the release\n"
    "  --help                 print this\n"
    "\n"
    "In a cluster:\n"
    "  --role frontend|storage\n"
    "                         a frontend serves clients, and a storage node keeps shards\n"
    "  --etcd HOST:PORT,...   etcd's client addresses\n"
    "  --cluster NAME         for several clusters in one etcd (default: default)\n"
    "  --replicas N           copies of each shard in a new cluster, from 1 to 5 (default: 3)\n"
    "  --advertise HOST:PORT  where the others reach this storage node (default: --listen)\n"
    "  --repair-after LENGTH  then a missing node's shards go elsewhere (default: 60s)\n"
    "  --cluster-ca FILE      the authority for mutual TLS between nodes and to etcd\n"
    "  --cluster-cert FILE    this node's certificate for that (default: --tls-cert)\n"
    "  --cluster-key FILE     its private key (default: --tls-key)\n"
    "\n"
    "Commands for operators, which take --etcd, --cluster and the TLS flags:\n"
    "  status [--shards] [--format table|json]  the nodes, their copies and their lag\n"
    "  drain NODE             move a node's shards to the others; NODE is its id or address\n"
    "  resume NODE            give a drained node shards again\n"
    "  remove NODE            take a drained or dead node out for good\n"
    "  verify                 check that the copies of each shard are equal\n"
    "  probe HOST:PORT        exit 0 if the server with that --metrics address is ready\n"
    "\n"
    "Backups:\n"
    "  backup DIR [--keep N]  add a backup of --data or --etcd to DIR, and keep the newest N\n"
    "  backups DIR [--check]  list them; --check hashes all pieces and sets damaged ones aside\n"
    "  restore DIR --data NEW [--backup NAME] [--part I/N]\n"
    "                         make a data directory from the newest backup, or a share of one\n"
    "\n"
    "Beyond loopback, serving clients needs --tls-cert, --tls-key and --admit, and a cluster "
    "needs\n"
    "--cluster-ca. SIGTERM or SIGINT stops a server once running calls have finished.\n";

static tc_status parse_number(const char *flag, const char *text, int64_t min, int64_t max,
                              int64_t *number)
{
    tc_cursor in = tc_cursor_over(tc_bytes_text(text));
    *number = (int64_t)tc_text_digits(&in, 1, 7);
    return tc_cursor_done(&in) && *number >= min && *number <= max
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "%s takes a whole number from %ld to %ld", flag, (long)min,
                         (long)max);
}

static tc_status parse_choice(const char *flag, const char *text, const char *first,
                              const char *second, bool *is_second)
{
    *is_second = strcmp(text, second) == 0;
    return *is_second || strcmp(text, first) == 0
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "%s takes %s or %s", flag, first, second);
}

static tc_status parse_max_request(const char *text, size_t *bytes)
{
    int64_t size;
    TC_TRY(tc_size_parse("--max-request", tc_bytes_text(text), &size));
    *bytes = (size_t)size;
    return size >= MIN_REQUEST_BYTES && *bytes <= TC_MAX_REQUEST_BYTES
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "--max-request takes a size from 64K to 96M");
}

static tc_status parse_repair_after(const char *text, int64_t *delay_ms)
{
    tc_period period;
    if (tc_period_parse(text, &period) != TC_OK || tc_period_nominal_ns(period) < TC_NS_PER_S) {
        return TC_FAIL(TC_ERR_INVALID, "--repair-after takes a length of 1s or more, such as 10m");
    }
    *delay_ms = tc_period_nominal_ns(period) / TC_NS_PER_MS;
    return TC_OK;
}

static tc_status parse_part(const char *text, tc_settings *settings)
{
    tc_cursor in = tc_cursor_over(tc_bytes_text(text));
    settings->part = (size_t)tc_text_digits(&in, 1, 2);
    tc_text_expect(&in, '/');
    settings->parts = (size_t)tc_text_digits(&in, 1, 2);
    return tc_cursor_done(&in) && settings->part >= 1 && settings->part <= settings->parts &&
                   settings->parts <= TC_SHARDS
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "--part takes I/N, with I from 1 to N and N up to %d",
                         TC_SHARDS);
}

static tc_status take_flag(int flag, const char *word, tc_settings *settings)
{
    enum {
        MAX_NUMBER = 9999999
    };
    int64_t number;
    bool is_storage;
    switch (flag) {
    case 's':
        return tc_count_parse("--max-streams", tc_bytes_text(optarg), &settings->limits.streams);
    case 'b':
        return tc_size_parse("--max-bytes", tc_bytes_text(optarg), &settings->limits.bytes);
    case 'r':
        return parse_max_request(optarg, &settings->max_request_bytes);
    case 'c':
        TC_TRY(tc_size_parse("--cache", tc_bytes_text(optarg), &number));
        settings->cache_bytes = (size_t)number;
        return number == 0 || number >= MIN_CACHE_BYTES
                   ? TC_OK
                   : TC_FAIL(TC_ERR_INVALID, "--cache takes 0, or a size from 1M such as 256M");
    case 'n':
        TC_TRY(parse_number("--replicas", optarg, 1, TC_MAX_COPIES, &number));
        settings->copies = (size_t)number;
        return TC_OK;
    case 'p':
        return parse_repair_after(optarg, &settings->repair_after_ms);
    case 'k':
        TC_TRY(parse_number("--keep", optarg, 1, MAX_NUMBER, &number));
        settings->keep = (size_t)number;
        return TC_OK;
    case 'P':
        return parse_part(optarg, settings);
    case 'C':
        settings->check = true;
        return TC_OK;
    case 'R':
        TC_TRY(parse_choice("--role", optarg, "frontend", "storage", &is_storage));
        settings->role = is_storage ? TC_ROLE_STORAGE : TC_ROLE_FRONTEND;
        return TC_OK;
    case 'F':
        return parse_choice("--format", optarg, "table", "json", &settings->json);
    case 'S':
        settings->each_shard = true;
        return TC_OK;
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

static tc_status take_flags(int argc, char **argv, tc_settings *settings)
{
    enum {
        FIRST_TEXT = 256
    };
    const struct {
        const char *name, **value;
    } texts[] = {
        {"data", &settings->data},
        {"listen", &settings->listen},
        {"tls-cert", &settings->tls_cert},
        {"tls-key", &settings->tls_key},
        {"admit", &settings->admit},
        {"metrics", &settings->metrics},
        {"etcd", &settings->etcd},
        {"cluster", &settings->cluster},
        {"advertise", &settings->advertise},
        {"cluster-ca", &settings->cluster_ca},
        {"cluster-cert", &settings->cluster_cert},
        {"cluster-key", &settings->cluster_key},
        {"backup", &settings->backup},
    };
    static const struct option others[] = {
        {"max-streams", required_argument, NULL, 's'},
        {"max-bytes", required_argument, NULL, 'b'},
        {"max-request", required_argument, NULL, 'r'},
        {"cache", required_argument, NULL, 'c'},
        {"replicas", required_argument, NULL, 'n'},
        {"repair-after", required_argument, NULL, 'p'},
        {"role", required_argument, NULL, 'R'},
        {"format", required_argument, NULL, 'F'},
        {"shards", no_argument, NULL, 'S'},
        {"keep", required_argument, NULL, 'k'},
        {"part", required_argument, NULL, 'P'},
        {"check", no_argument, NULL, 'C'},
        {"log-format", required_argument, NULL, 'f'},
        {"version", no_argument, NULL, 'v'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct option flags[TC_COUNT(texts) + TC_COUNT(others)];
    for (size_t i = 0; i < TC_COUNT(texts); i++) {
        flags[i] = (struct option){texts[i].name, required_argument, NULL, FIRST_TEXT + (int)i};
    }
    memcpy(flags + TC_COUNT(texts), others, sizeof others);
    for (int flag, which = -1; (flag = getopt_long(argc, argv, ":h", flags, &which)) != -1;
         which = -1) {
        const char *word = argv[optind - (which >= 0 && optarg == argv[optind - 1] ? 2 : 1)];
        /* An abbreviation would stop working once a later release adds a flag like it. */
        if (which >= 0 && strcspn(word + 2, "=") != strlen(flags[which].name)) {
            flag = '?';
        }
        if (flag >= FIRST_TEXT) {
            *texts[flag - FIRST_TEXT].value = optarg;
        } else {
            TC_TRY(take_flag(flag, word, settings));
        }
    }
    return TC_OK;
}

static tc_status check_together(bool one, bool other, const char *flags)
{
    return one == other ? TC_OK : TC_FAIL(TC_ERR_INVALID, "%s go together", flags);
}

static bool is_command(const tc_settings *s, const char *name)
{
    return s->command != NULL && strcmp(s->command, name) == 0;
}

static tc_status check_only_for(const tc_settings *s, bool given, const char *flag,
                                const char *command)
{
    return !given || is_command(s, command)
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "%s is only for timecryptd %s", flag, command);
}

/* Ignoring one of these would back up, check or restore something other than what was meant. */
static tc_status check_backup_flags(const tc_settings *s)
{
    TC_TRY(check_only_for(s, s->keep > 0, "--keep", "backup"));
    TC_TRY(check_only_for(s, s->check, "--check", "backups"));
    TC_TRY(check_only_for(s, s->backup != NULL, "--backup", "restore"));
    TC_TRY(check_only_for(s, s->parts > 1, "--part", "restore"));
    if (is_command(s, "backup") && s->data != NULL && s->etcd != NULL) {
        return TC_FAIL(TC_ERR_INVALID, "backup takes --data or --etcd, not both");
    }
    if (is_command(s, "restore") && (s->data == NULL || s->etcd != NULL)) {
        return TC_FAIL(TC_ERR_INVALID, "restore makes a new directory: give --data, and no --etcd");
    }
    return TC_OK;
}

tc_status tc_settings_parse(int argc, char **argv, tc_settings *settings)
{
    tc_settings *s = settings;
    *s = (tc_settings){.part = 1,
                       .parts = 1,
                       .listen = TC_DEFAULT_ADDRESS,
                       .cache_bytes = (size_t)256 << 20,
                       .max_request_bytes = TC_MAX_REQUEST_BYTES,
                       .limits = {DEFAULT_MAX_STREAMS, DEFAULT_MAX_BYTES},
                       .cluster = "default",
                       .repair_after_ms = DEFAULT_REPAIR_AFTER_MS};
    TC_TRY(take_flags(argc, argv, s));
    if (optind < argc) {
        s->command = argv[optind];
        s->operands = argv + optind + 1;
        s->operand_count = (size_t)(argc - optind - 1);
    } else {
        TC_TRY(check_together(s->role != TC_ROLE_ALONE, s->etcd != NULL, "--role and --etcd"));
    }
    TC_TRY(check_only_for(s, s->json, "--format", "status"));
    TC_TRY(check_only_for(s, s->each_shard, "--shards", "status"));
    TC_TRY(check_backup_flags(s));
    s->data = s->data != NULL ? s->data : "timecrypt-data";
    TC_TRY(s->metrics != NULL ? tc_address_parse(tc_bytes_text(s->metrics), &(tc_address){0})
                              : TC_OK);
    TC_TRY(check_together(s->cluster_cert != NULL, s->cluster_key != NULL,
                          "--cluster-cert and --cluster-key"));
    return check_together(s->tls_cert != NULL, s->tls_key != NULL, "--tls-cert and --tls-key");
}
