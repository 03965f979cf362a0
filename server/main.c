/* timecryptd: a frontend and a storage node in one process. */
#include "base/address.h"
#include "base/text_cursor.h"
#include "server/frontend/frontend.h"
#include "server/node/node.h"

#include <getopt.h>
#include <signal.h>
#include <stdio.h>

enum {
    EXIT_USAGE = 2
};

static const char usage[] =
    "Usage: timecryptd [--data DIR] [--listen HOST:PORT] [--cache-mb N]\n"
    "\n"
    "Stores and aggregates encrypted time series. It never holds a key.\n"
    "\n"
    "  --data DIR          where to keep the data (default: ./timecrypt-data)\n"
    "  --listen HOST:PORT  a loopback address (default: " TC_DEFAULT_ADDRESS "); port 0 picks one\n"
    "  --cache-mb N        memory for the index and block caches, in MiB (default: 256)\n"
    "  --version           print the release\n"
    "  --help              print this\n"
    "\n"
    "SIGTERM or SIGINT stops it once running calls have finished.\n";

typedef struct {
    const char *data, *listen;
    size_t cache_bytes;
} settings;

static tc_status parse_mebibytes(const char *flag, const char *text, size_t *bytes)
{
    tc_cursor in = tc_cursor_over(tc_bytes_text(text));
    *bytes = (size_t)tc_text_digits(&in, 1, 7) << 20;
    return tc_cursor_done(&in) ? TC_OK
                               : TC_FAIL(TC_ERR_INVALID, "%s takes a whole number of MiB", flag);
}

static tc_status parse_flags(int argc, char **argv, settings *chosen)
{
    static const struct option flags[] = {
        {"data", required_argument, NULL, 'd'},     {"listen", required_argument, NULL, 'l'},
        {"cache-mb", required_argument, NULL, 'c'}, {"version", no_argument, NULL, 'v'},
        {"help", no_argument, NULL, 'h'},           {0},
    };
    for (int flag; (flag = getopt_long(argc, argv, ":h", flags, NULL)) != -1;) {
        switch (flag) {
        case 'd':
            chosen->data = optarg;
            break;
        case 'l':
            chosen->listen = optarg;
            break;
        case 'c':
            TC_TRY(parse_mebibytes("--cache-mb", optarg, &chosen->cache_bytes));
            break;
        case 'v':
        case 'h':
            fputs(flag == 'h' ? usage : "timecryptd " TC_VERSION "\n", stdout);
            exit(EXIT_SUCCESS);
        default:
            return TC_FAIL(TC_ERR_INVALID, "%s %s; see timecryptd --help", argv[optind - 1],
                           flag == ':' ? "needs a value" : "is not a flag");
        }
    }
    if (optind < argc) {
        return TC_FAIL(TC_ERR_INVALID, "unexpected argument '%s'; see timecryptd --help",
                       argv[optind]);
    }
    return tc_frontend_check_address(chosen->listen);
}

int main(int argc, char **argv)
{
    /* Threads inherit the mask, so only sigwait sees these. */
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    sigaddset(&stop, SIGINT);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    settings chosen = {"timecrypt-data", TC_DEFAULT_ADDRESS, (size_t)256 << 20};
    tc_backend *node = NULL;
    tc_frontend *frontend = NULL;
    tc_status status = parse_flags(argc, argv, &chosen);
    TC_THEN(status, tc_node_open(chosen.data, chosen.cache_bytes, &node));
    TC_THEN(status, tc_frontend_start(chosen.listen, node, &frontend));
    if (status == TC_OK) {
        fprintf(stderr, "timecryptd: listening on %s\n", tc_frontend_address(frontend));
        int received;
        sigwait(&stop, &received);
    } else {
        fprintf(stderr, "timecryptd: %s\n", tc_last_error());
    }
    tc_frontend_stop(frontend);
    tc_node_close(node);
    return status == TC_OK ? EXIT_SUCCESS : status == TC_ERR_INVALID ? EXIT_USAGE : EXIT_FAILURE;
}
