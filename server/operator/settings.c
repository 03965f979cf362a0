#include "server/operator/settings.h"

#include "base/text_cursor.h"

static tc_status parse_part(const char *text, tc_operator_settings *settings)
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

static bool is_command(const tc_operator_settings *s, const char *name)
{
    return s->command != NULL && strcmp(s->command, name) == 0;
}

static tc_status check_only_for(const tc_operator_settings *s, bool given, const char *flag,
                                const char *command)
{
    return !given || is_command(s, command)
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "%s is only for timecryptd %s", flag, command);
}

/* Ignoring one of these would show, back up, check or restore something other than what was meant.
 */
static tc_status check_flags(const tc_operator_settings *s, bool has_data)
{
    TC_TRY(check_only_for(s, s->json && !is_command(s, "usage"), "--format", "status"));
    TC_TRY(check_only_for(s, s->yes, "--yes", "purge"));
    TC_TRY(check_only_for(s, s->each_shard, "--shards", "status"));
    TC_TRY(check_only_for(s, s->keep > 0, "--keep", "backup"));
    TC_TRY(check_only_for(s, s->check, "--check", "backups"));
    TC_TRY(check_only_for(s, s->backup != NULL, "--backup", "restore"));
    TC_TRY(check_only_for(s, s->parts > 1, "--part", "restore"));
    if ((is_command(s, "backup") || is_command(s, "usage") || is_command(s, "purge")) && has_data &&
        s->cluster.etcd != NULL) {
        return TC_FAIL(TC_ERR_INVALID, "%s takes --data or --etcd, not both", s->command);
    }
    if (is_command(s, "salvage") && s->cluster.etcd != NULL) {
        return TC_FAIL(TC_ERR_INVALID, "salvage reads one directory: give --data, and no --etcd");
    }
    if (is_command(s, "restore") && (!has_data || s->cluster.etcd != NULL)) {
        return TC_FAIL(TC_ERR_INVALID, "restore makes a new directory: give --data, and no --etcd");
    }
    return TC_OK;
}

static tc_status read_command(const tc_arguments *given, tc_operator_settings *settings)
{
    settings->command = given->operands.items[0];
    TC_EACH_SUBCOMMAND (each, given->program) {
        bool has_operand = each->operands[0] != '\0';
        if (!is_command(settings, each->name)) {
            continue;
        }
        if (given->operands.count != 1U + has_operand) {
            tc_error_set("%s takes %s%s", each->name, has_operand ? "one " : "only flags",
                         each->operands);
            return tc_flags_usage_error(given);
        }
        settings->operand = has_operand ? given->operands.items[1] : NULL;
        return TC_OK;
    }
    tc_error_set("unexpected argument '%s'", settings->command);
    return tc_flags_usage_error(given);
}

tc_status tc_operator_settings_read(const tc_arguments *given, const tc_server_settings *server,
                                    tc_operator_settings *settings)
{
    enum {
        MAX_KEPT = 9999999
    };
    unsigned format;
    TC_TRY(tc_flags_choice(given, "format", &format));
    *settings = (tc_operator_settings){.data = server->storage.data,
                                       .cluster = server->cluster,
                                       .json = format == 2,
                                       .each_shard = tc_flags_value(given, "shards") != NULL,
                                       .yes = tc_flags_value(given, "yes") != NULL,
                                       .check = tc_flags_value(given, "check") != NULL,
                                       .backup = tc_flags_value(given, "backup")};
    TC_TRY(tc_flags_count(given, "keep", 1, MAX_KEPT, &settings->keep));
    TC_TRY(parse_part(tc_flags_text(given, "part", "1/1"), settings));
    if (given->operands.count > 0) {
        TC_TRY(read_command(given, settings));
    }
    return check_flags(settings, tc_flags_value(given, "data") != NULL);
}
