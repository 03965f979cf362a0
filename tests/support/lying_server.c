/* lying_server: timecryptd, except that it tells one lie about every item of one kind.
 *
 *   lying_server --data DIR LIE head|page|sum|record|segment FIELD --listen HOST:PORT */
#include "server/frontend/frontend.h"
#include "server/node/node.h"
#include "server/observe/log.h"
#include "tests/support/faulty_backend.h"

#include <signal.h>
#include <stdio.h>

static bool choose_lie(char **words, faulty *liar)
{
    static const char *const kinds[] = {"head", "page", "sum", "record", "segment"};
    while (liar->lie < LIE_KINDS && strcmp(lie_name(liar->lie), words[0]) != 0) {
        liar->lie++;
    }
    while (liar->item_kind < TC_ITEM_END && strcmp(kinds[liar->item_kind], words[1]) != 0) {
        liar->item_kind++;
    }
    liar->item = LIE_ANY_ITEM;
    liar->field = strtoul(words[2], NULL, 10);
    bool needs_past = liar->lie == LIE_REPLAY || liar->lie == LIE_ROLL_BACK;
    return liar->lie < LIE_KINDS && !needs_past && liar->item_kind < TC_ITEM_END &&
           liar->field < LIE_FIELDS;
}

int main(int argc, char **argv)
{
    faulty liar;
    tc_node node;
    faulty_init(&liar, &node.backend);
    if (argc != 8 || !choose_lie(argv + 3, &liar)) {
        fputs("usage: lying_server --data DIR LIE KIND FIELD --listen HOST:PORT\n", stderr);
        return 2;
    }
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);

    tc_frontend *frontend = NULL;
    tc_status status = tc_node_open(argv[2], (size_t)16 << 20, &node);
    TC_THEN(status, tc_frontend_start(argv[7], &liar.interface, &frontend));
    if (status == TC_OK) {
        TC_LOG(TC_LOG_INFO, "listening", TC_LOG_TEXT("address", tc_frontend_address(frontend)));
        int received;
        sigwait(&stop, &received);
    } else {
        fprintf(stderr, "lying_server: %s\n", tc_last_error());
    }
    tc_frontend_stop(frontend);
    tc_node_close(&node);
    return status != TC_OK;
}
