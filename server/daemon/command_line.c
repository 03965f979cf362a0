#include "server/daemon/command_line.h"

#include "base/address.h"

static const tc_subcommand commands[] = {
    {"status", "", "the nodes, their copies and their lag", NULL},
    {"drain", "NODE", "move a node's shards to the others; NODE is its id or address", NULL},
    {"resume", "NODE", "give a drained node shards again", NULL},
    {"remove", "NODE", "take a drained or dead node out for good", NULL},
    {"verify", "", "compare the copies of each shard, and replace wrong ones", NULL},
    {"probe", "HOST:PORT", "exit 0 if the server with that --metrics address is ready", NULL},
    {"backup", "DIR", "add a backup of --data or --etcd to DIR", NULL},
    {"backups", "DIR", "list them", NULL},
    {"restore", "DIR", "make a new --data directory from a backup, or from a share of one", NULL},
    {"salvage", "DIR", "copy all that is sound in a damaged --data to DIR, and list what is not",
     NULL},
    {"usage", "", "what each owner stores in --data or --etcd", NULL},
    {"purge", "OWNER", "delete all of an owner's streams there; OWNER is a public id", NULL},
    {0},
};

const tc_syntax tc_daemon_syntax = {
    .name = "timecryptd",
    .operands = "[--data DIR] [--listen HOST:PORT]\n--role frontend|storage --etcd "
                "HOST:PORT[,...]\nCOMMAND",
    .details = "Stores and aggregates encrypted time series. It never holds a key to them.\n"
               "Its commands are for operators, and take --etcd, --cluster and the TLS flags.",
    .subcommands = commands,
    .flags =
        {
            {"data", "DIR", "where to keep the data (default: ./timecrypt-data)"},
            {"listen", "HOST:PORT",
             "where to listen (default: " TC_DEFAULT_ADDRESS "); port 0 picks one"},
            {"tls-cert", "FILE", "the certificate chain, as PEM; timecrypt certs makes one"},
            {"tls-key", "FILE", "its private key"},
            {"admit", "FILE",
             "who may call: lines of ID [streams=N] [bytes=SIZE], reread on change"},
            {"max-streams", "N", "streams for each owner (default: 1000000)"},
            {"max-bytes", "SIZE", "stored bytes for each owner, such as 500M or 10G (default: 1T)"},
            {"max-request", "SIZE", "the largest request, from 64K to 96M (default: 96M)"},
            {"inference-threads", "N",
             "threads for encrypted inference, 0 to 8 (default: a quarter of the cores)"},
            {"cache", "SIZE", "memory for the index and block caches (default: 256M)"},
            {"metrics", "HOST:PORT",
             "serve /metrics, /healthz and /readyz over HTTP (default: off)"},
            {"scrub-rate", "SIZE",
             "bytes a second to read in search of damage (default: 8M); 0 for none"},
            {"access-log", "FILE", "append who reads or changes which stream (default: off)"},
            {"log-format", "logfmt|json", "of the log, on standard error (default: logfmt)"},
            {"version", NULL, "print the release"},
            {"help", NULL, "print this"},
            {NULL, NULL, "In a cluster"},
            {"role", "frontend|storage",
             "a frontend serves clients, and a storage node keeps shards"},
            {"etcd", "HOST:PORT,...", "etcd's client addresses"},
            {"cluster", "NAME", "for several clusters in one etcd (default: default)"},
            {"replicas", "N", "copies of each shard in a new cluster, from 1 to 5 (default: 3)"},
            {"advertise", "HOST:PORT",
             "where the others reach this storage node (default: --listen)"},
            {"zone", "NAME", "this storage node's rack or site; copies are kept in different ones"},
            {"repair-after", "LENGTH", "then a missing node's shards go elsewhere (default: 60s)"},
            {"cluster-ca", "FILE", "the authority for mutual TLS between nodes and to etcd"},
            {"cluster-cert", "FILE", "this node's certificate for that (default: --tls-cert)"},
            {"cluster-key", "FILE", "its private key (default: --tls-key)"},
            {NULL, NULL, "For the commands"},
            {"shards", NULL, "status: list each shard too"},
            {"format", "table|json", "status, usage: the output (default: table)"},
            {"yes", NULL, "purge: do it"},
            {"keep", "N", "backup: keep only the newest N"},
            {"check", NULL, "backups: hash all pieces, and set damaged ones aside"},
            {"backup", "NAME", "restore: this one (default: the newest)"},
            {"part", "I/N", "restore: only share I of N, for one node of a new cluster"},
        },
    .epilogue = "Beyond loopback, serving clients needs --tls-cert, --tls-key and --admit, and a "
                "cluster needs\n"
                "--cluster-ca. SIGTERM or SIGINT stops a server once running calls have finished.",
};
