/* Damages each file of a well-used home in turn, against the true server and one that was rolled
 * back. Each answer is right or names the damage, and the repair ends the warnings. */
#include "tests/home/homes.h"
#include "tests/support/service.h"

#include <stdio.h>

enum {
    MEMBERS = 3, /* the first has the home that is damaged */
    POINTS = 48, /* of which the old server has half */
    LASTING = 4
};

typedef enum {
    FLIPPED,
    CUT,
    CUT_AT_A_BORDER,
    EMPTIED,
    ZEROED,
    REMOVED,
    DAMAGES
} damage;

static const char *const names[LASTING] = {"shared", "plain", "format1", "resident"};

static service server, old_server;
static person members[MEMBERS], analyst;
static char cohort_id[65];
static tc_buf warnings, context;

#define CHECK(condition)                                                                           \
    cr_assert(condition, "%s: " #condition "\nerror: %s\nwarnings: %s", tc_buf_text(&context),     \
              tc_last_error(), tc_buf_text(&warnings))

/* ---- The home ---- */

static void write_day(tc_stream *const *streams, int64_t day)
{
    for (size_t i = 0; i < LASTING; i++) {
        OK(write_ramp(streams[i], (ramp){"a", START + day * DAY, HOUR, POINTS / 2, 1}, true));
    }
}

static void join_cohort(void)
{
    tc_proposal *proposal;
    tc_cohort *cohort;
    OK(tc_proposal_new(analyst.client, "study", "1d", NULL, &proposal));
    for (size_t i = 0; i < MEMBERS; i++) {
        OK(tc_proposal_add_member(proposal, tc_identity_id(members[i].identity)));
    }
    OK(tc_proposal_add_column(proposal, "a"));
    OK(tc_proposal_add_stat(proposal, TC_STAT_SUM));
    OK(tc_proposal_send(proposal, START, START + 4 * DAY, &cohort));
    snprintf(cohort_id, sizeof cohort_id, "%s", tc_cohort_id(cohort));
    tc_cohort_close(cohort);
    tc_proposal_free(proposal);
    for (size_t i = MEMBERS; i-- > 0;) {
        tc_stream *stream = create_stream(&members[i], "member", "1d", "UTC");
        OK(write_ramp(stream, (ramp){"a", START, HOUR, 1, 1}, false));
        OK(tc_cohort_open(members[i].client, cohort_id, &cohort));
        OK(tc_cohort_set_minimum(cohort, MEMBERS));
        OK(tc_cohort_join(cohort, stream));
        for (int64_t days = 1; i == 0 && days <= 2; days++) {
            OK(tc_cohort_publish(cohort, START + days * DAY, &(int64_t){0}));
        }
        tc_cohort_close(cohort);
        tc_stream_close(stream);
    }
}

static void start_old_server(void)
{
    service_start(&old_server);
    service_stop(&server);
    copy_files(server.directory, old_server.directory);
    OK(tc_node_open(server.directory, 1 << 20, &server.node));
    OK(tc_frontend_start(server.address, &server.faulty.interface, &server.frontend));
    service_restart(&old_server);
}

static void set_up(void)
{
    service_start(&server);
    person_new(&server, &analyst);
    for (size_t i = 0; i < MEMBERS; i++) {
        person_new(&server, &members[i]);
    }
    person *owner = &members[0];
    OK(tc_client_set_contact(owner->client, "ann", tc_identity_id(members[1].identity)));
    OK(tc_client_set_contact(owner->client, "bob", tc_identity_id(members[2].identity)));
    OK(tc_client_set_declined(owner->client, "ann", true));
    OK(tc_client_set_declined(owner->client, "bob", true));
    join_cohort();

    tc_stream *streams[LASTING], *deleted = create_stream(owner, "deleted", "1h", "UTC");
    tc_stream_options *options;
    OK(create_streams(owner, names, 2, false, streams));
    OK(tc_stream_options_new(&options));
    OK(tc_stream_options_set_format(options, 1));
    OK(tc_stream_create(owner->client, names[2], options, &streams[2]));
    tc_stream_options_free(options);
    OK(create_streams(owner, names + 3, 1, true, streams + 3));
    write_day(streams, 0);
    tc_grant *grant = new_grant(TC_GRANT_RANGE, ALL_TIME, NULL);
    OK(tc_stream_grant(streams[0], "ann", grant));
    tc_grant_free(grant);

    start_old_server();
    write_day(streams, 1);
    OK(tc_stream_revoke(streams[0], "ann"));
    OK(tc_stream_delete(deleted));
    tc_stream_close(deleted);
    tc_streams_close(streams, LASTING);
    person_free(owner);

    /* Another process leaves the table's names in the home. */
    person twin;
    person_twin(&server, owner, &twin);
    tc_stream_close(open_stream(&twin, "resident"));
    person_free(&twin);
}

static void tear_down(void)
{
    person_free(&analyst);
    for (size_t i = 1; i < MEMBERS; i++) {
        person_free(&members[i]);
    }
    service_stop(&server);
    service_stop(&old_server);
    tc_buf_free(&warnings);
    tc_buf_free(&context);
}

TestSuite(every_file, .init = set_up, .fini = tear_down);

/* ---- Damage ---- */

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_log(const char *name)
{
    return strcmp(name, "seen") == 0 || strcmp(name, "seen2") == 0;
}

static bool is_list(const char *name)
{
    return strcmp(name, "contacts") == 0 || strcmp(name, "declined") == 0;
}

/* False if that kind does not apply to the file. */
static bool spoil(const char *home, const char *name, damage kind, uint64_t *seed)
{
    tc_buf file = {0};
    read_file(home, name, &file);
    bool applies =
        kind == CUT_AT_A_BORDER ? is_log(name) || is_list(name) : file.len > 0 || kind == REMOVED;
    if (applies && kind == FLIPPED) {
        /* A format's number is left alone, since a higher one is never taken for damage. */
        file.data[1 + random_below(seed, (int64_t)file.len - 1)] ^= 0xff;
    } else if (applies && kind == CUT) {
        file.len = 1 + (size_t)random_below(seed, (int64_t)file.len - 2);
    } else if (applies && kind == CUT_AT_A_BORDER && is_log(name)) {
        file.len -= strcmp(name, "seen") == 0 ? 112 : 472;
    } else if (applies && kind == CUT_AT_A_BORDER) {
        file.len = (size_t)((uint8_t *)memrchr(file.data, '\n', file.len - 1) + 1 - file.data);
    } else if (applies && kind == ZEROED) {
        memset(file.data, 0, file.len);
    } else {
        file.len = 0;
    }
    kind == REMOVED ? remove_file(home, name) : write_file(home, name, tc_buf_view(&file));
    tc_buf_free(&file);
    return applies;
}

/* ---- Outcomes ---- */

static void connect_to(const service *to, person *who)
{
    warnings.len = 0;
    CHECK(tc_identity_load(who->home, &who->identity) == TC_OK);
    CHECK(tc_client_open(who->identity, to->address, &who->client) == TC_OK);
    tc_client_set_warning_handler(who->client, keep_warning, &warnings);
}

static bool was_warned(const char *text)
{
    return strstr(tc_buf_text(&warnings), text) != NULL;
}

static tc_status count_points(const person *who, const char *name, double *count)
{
    tc_stream *stream;
    TC_TRY(tc_stream_open(who->client, name, &stream));
    tc_status status = ask_stat(stream, "a", TC_STAT_COUNT, ALL_TIME, count);
    tc_stream_close(stream);
    return status;
}

/* Only the loss of anchors lets anything pass, and never the loss of a revocation. */
static void expect_rollback_refused_or_named(person *who, const char *lost_log)
{
    connect_to(&old_server, who);
    for (size_t i = 0; i <= LASTING; i++) {
        bool only_anchored = i > 0 && i < LASTING;
        double count;
        tc_status status = count_points(who, i < LASTING ? names[i] : "deleted", &count);
        CHECK(status == TC_ERR_VERIFY ||
              (status == TC_OK && only_anchored && lost_log != NULL && was_warned(lost_log)));
    }
    person_free(who);
}

static void count_contact(void *count, const char *name, const char *id)
{
    *(size_t *)count +=
        (strcmp(name, "ann") == 0 && strcmp(id, tc_identity_id(members[1].identity)) == 0) ||
        (strcmp(name, "bob") == 0 && strcmp(id, tc_identity_id(members[2].identity)) == 0);
}

static void count_declined(void *count, const char *id)
{
    (void)id;
    ++*(size_t *)count;
}

static void count_joined(void *count, tc_cohort *cohort)
{
    *(size_t *)count += tc_cohort_own_role(cohort) == TC_COHORT_JOINED;
}

/* The same days as before, so the server does not change. The home is a copy, and is told so. */
static tc_status publish_again(const person *who)
{
    tc_cohort *cohort;
    TC_TRY(tc_cohort_open(who->client, cohort_id, &cohort));
    tc_status status = tc_cohort_confirm_move(cohort);
    TC_THEN(status, tc_cohort_publish(cohort, START + 2 * DAY, &(int64_t){0}));
    tc_cohort_close(cohort);
    return status;
}

static void expect_right_or_named(const person *who, const char *file, bool repaired)
{
    tc_stream_list *list;
    CHECK(tc_stream_list_open(who->client, "*", &list) == TC_OK);
    CHECK(tc_stream_list_count(list) == LASTING + 1);
    tc_stream_list_close(list);
    for (size_t i = 0; i < LASTING; i++) {
        double count;
        CHECK(count_points(who, names[i], &count) == TC_OK && count == POINTS);
    }
    size_t contacts = 0, declined = 0, joined = 0;
    bool is_state = strstr(file, "/state") != NULL, is_named = repaired || was_warned(file);
    CHECK(tc_client_each_contact(who->client, count_contact, &contacts) == TC_OK);
    CHECK(contacts == 2 || (strcmp(file, "contacts") == 0 && is_named));
    CHECK(tc_client_each_declined(who->client, count_declined, &declined) == TC_OK);
    CHECK(declined == 2 || (strcmp(file, "declined") == 0 && is_named));
    CHECK(tc_client_each_cohort(who->client, count_joined, &joined) == TC_OK);
    CHECK(joined == 1 || (is_state && (repaired || was_warned(file))));
    if (starts_with(file, "cohorts/")) {
        tc_status status = publish_again(who);
        CHECK(repaired ? status == (is_state ? TC_ERR_DENIED : TC_OK)
                       : status == TC_OK || (tc_last_cause() == TC_CAUSE_HOME_DAMAGED &&
                                             strstr(tc_last_error(), file) != NULL));
    }
}

static void expect_identity_named(const char *home)
{
    tc_identity *identity;
    CHECK(tc_identity_load(home, &identity) != TC_OK);
    CHECK(strstr(tc_last_error(), "/identity is ") != NULL &&
          strstr(tc_last_error(), "restore it from a backup") != NULL);
}

static void try_damage(const char *file, damage kind, uint64_t *seed)
{
    person who, fooled;
    context.len = 0;
    tc_buf_printf(&context, "%s, damage %d", file, kind);
    copy_files(members[0].home, who.home);
    if (!spoil(who.home, file, kind, seed)) {
        return;
    }
    if (strcmp(file, "identity") == 0) {
        expect_identity_named(who.home);
        return;
    }
    /* One kind is enough for the files that have no say in rollbacks. */
    if (kind == FLIPPED || starts_with(file, "seen") || starts_with(file, "definitions/") ||
        starts_with(file, "tables/")) {
        copy_files(who.home, fooled.home);
        expect_rollback_refused_or_named(&fooled, is_log(file) ? file : NULL);
    }

    connect_to(&server, &who);
    expect_right_or_named(&who, file, false);
    CHECK(was_warned("(standing)") ==
          (is_log(file) || is_list(file) || strstr(file, "/state") != NULL));
    CHECK(!starts_with(file, "definitions/") || kind == REMOVED || was_warned(file));
    bool needs_repair = warnings.len > 0 || starts_with(file, "cohorts/");
    CHECK(tc_client_repair_home(who.client, NULL, NULL) == TC_OK);
    person_free(&who);
    if (needs_repair) {
        connect_to(&server, &who);
        expect_right_or_named(&who, file, true);
        CHECK(warnings.len == 0);
        person_free(&who);
    }
    if (is_log(file)) {
        expect_rollback_refused_or_named(&who, NULL);
    }
}

Test(every_file, each_damage_gives_the_right_answer_or_is_named_and_can_be_repaired)
{
    static const char *const kinds[] = {"cohorts/", "contacts", "declined", "definitions/",
                                        "identity", "seen2",    "tables/"};
    tc_map files = {0};
    uint64_t seed = 1;
    size_t met = 0;
    list_files(members[0].home, &files);
    for (size_t i = 0; i < files.keys.count; i++) {
        met += met < TC_COUNT(kinds) && starts_with(tc_map_text(&files, i), kinds[met]);
        for (damage kind = 0; kind < DAMAGES; kind++) {
            try_damage(tc_map_text(&files, i), kind, &seed);
        }
    }
    cr_assert_eq(met, TC_COUNT(kinds));
    tc_map_free(&files);
}
