#include "bench/load/target.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/vec.h"

#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>

enum {
    CREATE_BATCH = 256,
    MAX_OPEN_DIRECTORIES = 8
};

static tc_status make_throwaway(tc_load_target *target)
{
    const char *parent = tc_environment("TMPDIR") != NULL ? tc_environment("TMPDIR") : "/tmp";
    tc_buf_printf(&target->throwaway, "%s/timecrypt-bench-XXXXXX", parent);
    const char *home = tc_buf_text(&target->throwaway);
    TC_TRY(tc_buf_status(&target->throwaway));
    if (mkdtemp((char *)target->throwaway.data) == NULL) {
        target->throwaway.len = 0;
        return tc_file_error("make a directory in", parent);
    }
    return tc_identity_create(home, &target->identity);
}

/* A throwaway home has no authority, so it borrows that of the user's own. */
static tc_status trust_usual_home(tc_client *client)
{
    static const char *const homes[][2] = {{"TIMECRYPT_HOME", ""},
                                           {"XDG_DATA_HOME", "/timecrypt"},
                                           {"HOME", "/.local/share/timecrypt"}};
    size_t i = 0;
    while (i < TC_COUNT(homes) && tc_environment(homes[i][0]) == NULL) {
        i++;
    }
    if (i == TC_COUNT(homes) || tc_environment("TIMECRYPT_CA") != NULL) {
        return TC_OK;
    }
    tc_buf path = {0};
    struct stat file;
    tc_buf_printf(&path, "%s%s/ca.pem", tc_environment(homes[i][0]), homes[i][1]);
    tc_status status = lstat(tc_buf_text(&path), &file) == 0
                           ? tc_client_set_ca(client, tc_buf_text(&path))
                           : tc_buf_status(&path);
    tc_buf_free(&path);
    return status;
}

static tc_status create_batch(tc_load_target *target, const tc_stream_options *settings,
                              size_t count)
{
    char texts[CREATE_BATCH][2 * TC_LOAD_NAME_BYTES];
    const char *names[CREATE_BATCH];
    const tc_stream_options *each[CREATE_BATCH];
    for (size_t i = 0; i < count; i++) {
        snprintf(texts[i], sizeof texts[i], "%s,n=%zu", target->name, target->stream_count + i);
        names[i] = texts[i];
        each[i] = settings;
    }
    tc_stream **streams = target->streams + target->stream_count;
    tc_status status = tc_stream_create_many(target->client, names, each, count, streams);
    if (status != TC_OK && status != TC_ERR_UNAVAILABLE) {
        /* Some may exist, such as those within a limit on streams, and have to be deleted. */
        char reason[TC_ERROR_BYTES];
        snprintf(reason, sizeof reason, "%s", tc_last_error());
        if (tc_stream_open_many(target->client, names, count, streams) == TC_OK) {
            target->stream_count += count;
        }
        return TC_FAIL(status, "%s", reason);
    }
    target->stream_count += status == TC_OK ? count : 0;
    return status;
}

static tc_status create_streams(tc_load_target *target, const tc_load_options *options)
{
    uint64_t run;
    if (getrandom(&run, sizeof run, 0) != sizeof run) {
        return tc_file_error("read", "random bytes");
    }
    snprintf(target->name, sizeof target->name, "bench-%016" PRIx64, run);
    TC_TRY(TC_NEW(target->streams, options->streams));
    tc_stream_options *settings;
    TC_TRY(tc_stream_options_new(&settings));
    tc_status status = tc_stream_options_set_window(settings, options->window);
    while (status == TC_OK && target->stream_count < options->streams) {
        size_t left = options->streams - target->stream_count;
        status = create_batch(target, settings, TC_MIN(left, (size_t)CREATE_BATCH));
    }
    tc_stream_options_free(settings);
    return status;
}

tc_status tc_load_target_open(tc_load_target *target, const tc_load_options *options)
{
    TC_TRY(options->home != NULL ? tc_identity_load(options->home, &target->identity)
                                 : make_throwaway(target));
    TC_TRY(tc_client_open(target->identity, options->server, &target->client));
    if (options->ca != NULL) {
        TC_TRY(tc_client_set_ca(target->client, options->ca));
    } else if (options->home == NULL) {
        TC_TRY(trust_usual_home(target->client));
    }
    return create_streams(target, options);
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *place)
{
    (void)file;
    (void)type;
    (void)place;
    return remove(path);
}

tc_status tc_load_target_close(tc_load_target *target, bool keep)
{
    tc_status status = TC_OK;
    for (size_t i = 0; i < target->stream_count; i++) {
        if (!keep && target->streams[i] != NULL) {
            TC_THEN(status, tc_stream_delete(target->streams[i]));
        }
        tc_stream_close(target->streams[i]);
    }
    free((void *)target->streams);
    tc_client_close(target->client);
    tc_identity_free(target->identity);

    const char *home = target->throwaway.len > 0 ? tc_buf_text(&target->throwaway) : NULL;
    if (status != TC_OK) {
        /* The identity stays, since nothing else can delete what is left. */
        tc_error_set("cannot delete the streams %s%s%s: %s", target->name,
                     home != NULL ? ", whose home is " : "", home != NULL ? home : "",
                     tc_last_error());
    } else if (home != NULL &&
               nftw(home, remove_entry, MAX_OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS) != 0) {
        status = tc_file_error("remove", home);
    }
    tc_buf_free(&target->throwaway);
    return status;
}
