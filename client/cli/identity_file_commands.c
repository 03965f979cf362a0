/* identity_file_commands: passphrase, backup and restore. */
#include "client/cli/command.h"
#include "client/cli/passphrase.h"

#include <stdio.h>

static tc_status run_passphrase(tc_invocation *call)
{
    TC_TRY(tc_cli_load_identity(call));
    bool removes = tc_cli_value(call, "remove") != NULL;
    tc_buf passphrase = {.secret = true};
    tc_status status = removes ? TC_OK : tc_cli_new_passphrase(false, &passphrase);
    TC_THEN(status,
            tc_identity_set_passphrase(call->identity, removes ? NULL : tc_buf_text(&passphrase)));
    tc_buf_free(&passphrase);
    TC_TRY(status);
    fprintf(stderr, "%s now has %s passphrase. Earlier backups stay as they were.\n",
            tc_identity_path(call->identity), removes ? "no" : "the new");
    return TC_OK;
}

const tc_command tc_passphrase_command = {
    .run = run_passphrase,
    .min_operands = 0,
    .max_operands = 0,
    .syntax =
        {
            .name = "passphrase",
            .operands = "",
            .summary = "set, change or remove your identity's passphrase",
            .details = "Encrypts the identity under a new passphrase. The present one comes from\n"
                       "$TIMECRYPT_PASSPHRASE and the new one from $TIMECRYPT_NEW_PASSPHRASE, or "
                       "else you type them.",
            .flags =
                {
                    {"remove", NULL, "store the identity without a passphrase"},
                },
        },
};

static tc_status run_backup(tc_invocation *call)
{
    TC_TRY(tc_cli_open_identity(call));
    TC_TRY(tc_identity_backup(call->identity, call->arguments.operands.items[0]));
    fprintf(stderr, "Wrote %s. %s\n", call->arguments.operands.items[0],
            tc_identity_is_locked(call->identity)
                ? "Restoring it takes your present passphrase."
                : "It has no passphrase: whoever reads it can read your data.");
    return TC_OK;
}

const tc_command tc_backup_command = {
    .run = run_backup,
    .min_operands = 1,
    .max_operands = 1,
    .syntax =
        {
            .name = "backup",
            .operands = "FILE",
            .summary = "copy your identity to a file",
            .details =
                "Copies the identity, under its passphrase if it has one. Every key comes from it, "
                "so one\n"
                "backup covers the streams that you make later, until you rotate. It never "
                "overwrites a file.",
        },
};

static tc_status run_restore(tc_invocation *call)
{
    TC_TRY(tc_identity_open_backup(call->arguments.operands.items[0], &call->identity));
    TC_TRY(tc_cli_unlock(call->identity));
    TC_TRY(tc_identity_restore(call->identity, tc_cli_value(call, "home")));
    printf("%s\n", tc_identity_id(call->identity));
    fprintf(stderr, "Restored %s.\n", tc_identity_path(call->identity));
    return TC_OK;
}

const tc_command tc_restore_command = {
    .run = run_restore,
    .min_operands = 1,
    .max_operands = 1,
    .syntax =
        {
            .name = "restore",
            .operands = "FILE",
            .summary = "bring your identity back from a backup",
            .details = "Checks a backup, with its passphrase if it has one, stores it in the home, "
                       "and prints its\n"
                       "public id. It never overwrites a different identity.",
        },
};
