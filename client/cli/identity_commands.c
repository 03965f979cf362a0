/* identity_commands: init, id, status and forget. */
#include "client/cli/command.h"
#include "client/cli/passphrase.h"

#include <stdio.h>

static tc_status create_identity(tc_invocation *call)
{
    const char *home = tc_cli_value(call, "home");
    if (tc_cli_value(call, "passphrase") == NULL) {
        return tc_identity_create(home, &call->identity);
    }
    tc_buf passphrase = {.secret = true};
    tc_status status = tc_cli_new_passphrase(true, &passphrase);
    TC_THEN(status, tc_identity_create_protected(home, tc_buf_text(&passphrase), &call->identity));
    tc_buf_free(&passphrase);
    return status;
}

static tc_status run_init(tc_invocation *call)
{
    tc_status status = create_identity(call);
    TC_TRY(status == TC_ERR_EXISTS ? TC_FAIL(status, "%s, and was left as it is", tc_last_error())
                                   : status);
    printf("%s\n", tc_identity_id(call->identity));
    fprintf(stderr, "Created %s. Back it up: without it, nobody can read your data.\n",
            tc_identity_path(call->identity));
    return TC_OK;
}

const tc_command tc_init_command = {
    "init",
    "",
    0,
    0,
    "make an identity",
    "Makes an identity, the one secret from which all your keys come, and prints its public id.\n"
    "It never overwrites an identity.",
    run_init,
    {{"passphrase", NULL, "protect it with $TIMECRYPT_NEW_PASSPHRASE, or one that you type"}}};

static tc_status run_id(tc_invocation *call)
{
    TC_TRY(tc_cli_open_identity(call));
    printf("%s\n", tc_identity_id(call->identity));
    return TC_OK;
}

const tc_command tc_id_command = {"id",
                                  "",
                                  0,
                                  0,
                                  "print your public id",
                                  "Prints your public id, which is safe to show to anyone.",
                                  .run = run_id};

static tc_status run_status(tc_invocation *call)
{
    TC_TRY(tc_cli_open_client(call));
    TC_TRY(tc_client_check(call->client, tc_cli_value(call, "strict") != NULL));
    puts("ok: the service accepts writes");
    return TC_OK;
}

const tc_command tc_status_command = {
    "status",
    "",
    0,
    0,
    "check the service",
    "Exits with 0 when the service accepts writes, and with 5 when it does not.",
    run_status,
    {{"strict", NULL, "also require that every copy of the data is in sync"}}};

static tc_status run_forget(tc_invocation *call)
{
    TC_TRY(tc_cli_connect(call));
    TC_EACH (name, &call->operands) {
        TC_TRY(tc_client_forget(call->client, *name));
    }
    return TC_OK;
}

const tc_command tc_forget_command = {
    "forget",
    "STREAM...",
    1,
    SIZE_MAX,
    "accept that a server has lost a stream's recent history",
    "Your home remembers the newest version of each stream, and refuses a server that offers an\n"
    "older one or none (exit 4). If you know why that happened, this accepts what the server has.\n"
    "It keeps the old keys, and lets back in anyone whose revocation was lost: after a restore "
    "from\n"
    "a backup, use timecrypt recover instead.",
    .run = run_forget};
