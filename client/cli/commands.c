/* commands: the list of them, and the flags that they share. */
#include "client/cli/command.h"

const tc_syntax tc_cli_syntax = {
    .name = "timecrypt",
    .operands = "COMMAND [ARGUMENT]...",
    .details = "Keeps time series on a server that cannot read them, and verifies every answer.",
    .flags =
        {
            {"server", "HOST:PORT[,...]",
             "the service (default: $TIMECRYPT_SERVER, else 127.0.0.1:7410)"},
            {"home", "DIR",
             "the identity's home (default: $TIMECRYPT_HOME, else ~/.local/share/timecrypt)"},
            {"ca", "FILE",
             "use TLS and trust this authority (default: $TIMECRYPT_CA, else the home's ca.pem)"},
            {"help", NULL, "print this"},
        },
};

const tc_command *const tc_cli_commands[] = {
    &tc_init_command,        &tc_id_command,
    &tc_status_command,      &tc_import_command,
    &tc_query_command,       &tc_export_command,
    &tc_dump_command,        &tc_load_command,
    &tc_delete_command,      &tc_streams_command,
    &tc_grant_command,       &tc_grants_command,
    &tc_revoke_command,      &tc_contact_command,
    &tc_digest_command,      &tc_retention_command,
    &tc_decay_command,       &tc_passphrase_command,
    &tc_backup_command,      &tc_restore_command,
    &tc_recover_command,     &tc_forget_command,
    &tc_repair_home_command, &tc_certs_command,
    &tc_gateway_command,     &tc_gateway_token_command,
    &tc_provision_command,   &tc_relay_command,
    &tc_publish_command,     &tc_attest_command,
    &tc_audit_command,       &tc_cohort_command,
    &tc_token_command,       &tc_upgrade_command,
    &tc_repair_command,      &tc_checkpoint_command,
    &tc_decline_command,     &tc_rename_command,
    &tc_drop_command,        &tc_rules_command,
    &tc_group_command,       &tc_recovery_key_command,
    &tc_rotate_command,      &tc_model_command,
    &tc_infer_command,       NULL,
};
