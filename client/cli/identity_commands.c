/* identity_commands: init, id, token, status and forget. */
#include "base/hex.h"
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
    fprintf(
        stderr,
        "Created %s. Back it up: without it, nobody can read your data.\n"
        "Then make a recovery key, which alone can cut off a thief: timecrypt recovery-key FILE\n",
        tc_identity_path(call->identity));
    return TC_OK;
}

const tc_command tc_init_command = {
    .run = run_init,
    .min_operands = 0,
    .max_operands = 0,
    .syntax =
        {
            .name = "init",
            .operands = "",
            .summary = "make an identity",
            .details = "Makes an identity, the one secret from which all your keys come, and "
                       "prints its public id.\n"
                       "It never overwrites an identity.",
            .flags =
                {
                    {"passphrase", NULL,
                     "protect it with $TIMECRYPT_NEW_PASSPHRASE, or one that you type"},
                },
        },
};

static tc_status print_stream_id(tc_invocation *call, tc_stream *stream, void *context)
{
    (void)call;
    (void)context;
    uint8_t id[TC_STREAM_ID_BYTES];
    char text[2 * sizeof id + 1];
    /* A program that calls the gRPC API needs a stream of its own. */
    if (tc_stream_access(stream) == TC_ACCESS_OWNER) {
        TC_TRY(tc_stream_stand_alone(stream));
    }
    tc_stream_copy_id(stream, id);
    tc_hex_format(TC_BYTES_OF(id), text);
    puts(text);
    return TC_OK;
}

static tc_status run_id(tc_invocation *call)
{
    if (call->arguments.operands.count > 0) {
        return tc_cli_with_stream(call, print_stream_id, NULL);
    }
    TC_TRY(tc_cli_open_identity(call));
    printf("%s\n", tc_identity_id(call->identity));
    return TC_OK;
}

const tc_command tc_id_command = {
    .run = run_id,
    .min_operands = 0,
    .max_operands = 1,
    .syntax =
        {
            .name = "id",
            .operands = "[STREAM]",
            .summary = "print your public id, or a stream's id",
            .details = "Prints your public id, which is safe to show to anyone. With a "
                       "stream, prints the id by which\n"
                       "the server knows it, in hexadecimal. A stream of yours that is in a table "
                       "first moves out of it.",
        },
};

static tc_status run_token(tc_invocation *call)
{
    char token[1024];
    TC_TRY(tc_cli_connect(call));
    TC_TRY(tc_client_token(call->client, sizeof token, token));
    puts(token);
    TC_WIPE(token);
    return TC_OK;
}

const tc_command tc_token_command = {
    .run = run_token,
    .min_operands = 0,
    .max_operands = 0,
    .syntax =
        {
            .name = "token",
            .operands = "",
            .summary = "print a token for calling the gRPC API",
            .details = "Prints a token for the header 'authorization: Bearer TOKEN'. Keep it "
                       "secret: for ten minutes\n"
                       "its holder can call as you, and so fetch your ciphertext, though not open "
                       "or change it.\n"
                       "With TLS it is good only at the first host of --server.",
        },
};

static tc_status run_status(tc_invocation *call)
{
    TC_TRY(tc_cli_open_client(call));
    TC_TRY(tc_client_check(call->client, tc_cli_value(call, "strict") != NULL));
    puts("ok: the service accepts writes");
    return TC_OK;
}

const tc_command tc_status_command = {
    .run = run_status,
    .min_operands = 0,
    .max_operands = 0,
    .syntax =
        {
            .name = "status",
            .operands = "",
            .summary = "check the service",
            .details = "Exits with 0 when the service accepts writes, and with 5 when it does not.",
            .flags =
                {
                    {"strict", NULL, "also require that every copy of the data is in sync"},
                },
        },
};

static tc_status run_forget(tc_invocation *call)
{
    TC_TRY(tc_cli_connect(call));
    TC_EACH (name, &call->arguments.operands) {
        TC_TRY(tc_client_forget(call->client, *name));
    }
    return TC_OK;
}

const tc_command tc_forget_command = {
    .run = run_forget,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .syntax =
        {
            .name = "forget",
            .operands = "STREAM...",
            .summary = "accept that a server has lost a stream's recent history",
            .details = "Your home remembers the newest version of each stream, and refuses a "
                       "server that offers an\n"
                       "older one or none (exit 4). If you know why that happened, this accepts "
                       "what the server has.\n"
                       "It keeps the old keys, and lets back in anyone whose revocation was lost: "
                       "after a restore "
                       "from\n"
                       "a backup, use timecrypt recover instead.",
        },
};
