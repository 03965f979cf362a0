/* certs_command: TLS certificates for a small deployment. */
#include "client/cli/command.h"

#include <stdio.h>

static tc_status run_certs(tc_invocation *call)
{
    const char *directory = call->arguments.operands.items[0];
    const char *const *servers = call->arguments.operands.items + 1;
    size_t count = call->arguments.operands.count - 1;
    TC_TRY(tc_certificates_make(directory, servers, count));
    for (size_t i = 0; i < count; i++) {
        int len = (int)strcspn(servers[i], ",");
        printf("%s: timecryptd --tls-cert %s/%.*s.pem --tls-key %s/%.*s.key\n", servers[i],
               directory, len, servers[i], directory, len, servers[i]);
    }
    printf("clients: timecrypt --ca %s/ca.pem\n", directory);
    fprintf(stderr, "Keep %s/ca.key off the servers: whoever holds it can pose as any of them.\n",
            directory);
    return TC_OK;
}

const tc_command tc_certs_command = {
    .run = run_certs,
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .syntax =
        {
            .name = "certs",
            .operands = "DIR HOST[,HOST...]...",
            .summary = "make TLS certificates for servers",
            .details =
                "Makes a certificate authority in DIR, unless it has one, and for each server "
                "HOST.pem and\n"
                "HOST.key. A HOST is a DNS name or an IP address that clients will use; commas "
                "join those of\n"
                "one server. Running it again renews a certificate. It never overwrites a key.",
        },
};
