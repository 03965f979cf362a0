/* command: what the CLI's commands share: their description, their arguments and their client. */
#ifndef TC_CLIENT_CLI_COMMAND_H
#define TC_CLIENT_CLI_COMMAND_H

#include "client/formats/rows.h"
#include "timecrypt.h"

#define TC_STAT_NAMES                                                                              \
    "count sum mean min max first last variance stddev variance_pop stddev_pop slope intercept "   \
    "time_mean increase"

typedef struct tc_invocation tc_invocation;

typedef struct {
    tc_status (*run)(tc_invocation *call);
    size_t min_operands, max_operands;
    tc_syntax syntax;
} tc_command;

/* The program, with the flags that every command has; and its commands, up to a NULL. */
extern const tc_syntax tc_cli_syntax;
extern const tc_command *const tc_cli_commands[];

struct tc_invocation {
    tc_arguments arguments;
    tc_identity *identity;
    tc_client *client;
    tc_warning_handler *on_warning; /* for the client; NULL to print them with advice */
    bool failed_locally;            /* so that a status does not read as the server's */
};

extern const tc_command tc_init_command, tc_id_command, tc_status_command, tc_import_command,
    tc_query_command, tc_export_command, tc_delete_command, tc_streams_command, tc_forget_command;

extern const tc_command tc_grant_command, tc_grants_command, tc_revoke_command, tc_contact_command,
    tc_digest_command, tc_retention_command, tc_decay_command;
extern const tc_command tc_passphrase_command, tc_backup_command, tc_restore_command,
    tc_certs_command, tc_recover_command, tc_repair_home_command, tc_gateway_command,
    tc_gateway_token_command;
extern const tc_command tc_attest_command, tc_audit_command;
extern const tc_command tc_upgrade_command, tc_repair_command, tc_checkpoint_command,
    tc_decline_command;
extern const tc_command tc_drop_command, tc_rules_command, tc_rename_command;
extern const tc_command tc_dump_command, tc_load_command;
extern const tc_command tc_model_command, tc_infer_command;
extern const tc_command tc_cohort_command, tc_token_command;
extern const tc_command tc_group_command, tc_recovery_key_command, tc_rotate_command;

extern const tc_command tc_provision_command, tc_relay_command, tc_publish_command;

/* As those of base/flags.h. A count has up to nine digits. */
static inline const tc_names *tc_cli_values(const tc_invocation *call, const char *flag)
{
    return tc_flags_values(&call->arguments, flag);
}

static inline const char *tc_cli_value(const tc_invocation *call, const char *flag)
{
    return tc_flags_value(&call->arguments, flag);
}

static inline TC_MUST_CHECK tc_status tc_cli_choice(const tc_invocation *call, const char *flag,
                                                    unsigned *choice)
{
    return tc_flags_choice(&call->arguments, flag, choice);
}

static inline TC_MUST_CHECK tc_status tc_cli_count(const tc_invocation *call, const char *flag,
                                                   uint64_t *count)
{
    return tc_flags_count(&call->arguments, flag, 0, 999999999, count);
}

static inline bool tc_cli_is_dry_run(const tc_invocation *call)
{
    return tc_flags_takes(&call->arguments, "dry-run") && tc_cli_value(call, "dry-run") != NULL;
}

/* These fill in the invocation. Opening leaves an identity locked, and loading unlocks it.
 * Connecting loads the identity and opens the client, once. */
TC_MUST_CHECK tc_status tc_cli_open_identity(tc_invocation *call);
TC_MUST_CHECK tc_status tc_cli_open_client(tc_invocation *call);
TC_MUST_CHECK tc_status tc_cli_load_identity(tc_invocation *call);
TC_MUST_CHECK tc_status tc_cli_connect(tc_invocation *call);

/* Connects, and acts on the stream that the first operand names. */
TC_MUST_CHECK tc_status tc_cli_with_stream(tc_invocation *call,
                                           tc_status (*act)(tc_invocation *call, tc_stream *stream,
                                                            void *context),
                                           void *context);

#define TC_CLI_GATEWAY_TOKEN_FILE "gateway-token"
#define TC_CLI_GATEWAY_TOKENS_FILE "gateway-tokens"

/* The path of a file in the home of the invocation's identity. */
const char *tc_cli_in_home(const tc_invocation *call, const char *name, tc_buf *path);

/* Asks on the terminal whether to do something. */
bool tc_cli_ask(const char *question);

/* Renews the copy of the contacts on the server, if there is to be one, and only warns if it
 * cannot. */
void tc_cli_back_up_contacts(tc_invocation *call);

/* Whether a name has a wildcard. */
bool tc_cli_is_pattern(const char *name);

/* Warns of the streams that a list left out. */
void tc_cli_warn_of_refusals(const tc_stream_list *list);

/* After a revocation. */
bool tc_cli_has_stranded_device(tc_stream *stream);

/* Warns if the caller's stream has a relay that its format cannot hold to adding frames, or buckets
 * that are held. */
void tc_cli_warn_of_relays(tc_stream *stream);

/* Reads --from and --to in --tz, or else in the stream's zone. Absent ends are unbounded. */
TC_MUST_CHECK tc_status tc_cli_range(const tc_invocation *call, tc_stream *stream, int64_t *from_ns,
                                     int64_t *to_ns);

/* Loads --tz, or else gives the stream's zone. Free it. */
TC_MUST_CHECK tc_status tc_cli_zone(const tc_invocation *call, tc_stream *stream, tc_zone **zone);

/* With advice, if the message quotes a failure that has a cause. */
void tc_cli_warn(const char *message);

/* One warning for each line, after what has been printed. */
void tc_cli_warn_lines(const char *lines);

/* Writes the buffer to standard output and empties it; without `all`, only once it is large. */
TC_MUST_CHECK tc_status tc_cli_emit(tc_buf *out, bool all);

#endif
