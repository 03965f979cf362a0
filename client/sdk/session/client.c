#include "client/sdk/session/client.h"

#include "base/address.h"
#include "base/cancel.h"
#include "client/sdk/home/identity.h"
#include "client/sdk/session/catalog_cache.h"

enum {
    /* Longer than a frontend tries, so that a failover does not reach the caller. */
    DEFAULT_TIMEOUT_MS = 15000,
    /* A server that has never answered is more likely a wrong address, so say so soon. */
    FIRST_CONTACT_MS = 1000,
    /* Pauses between tries double up to this, which adds little to a failover. */
    LONGEST_PAUSE_MS = 128,
    /* Whoever moves a stream commits several times a second. One that has not for this long may
     * have died, and helping one that is alive only wastes work. */
    MOVER_SILENCE_MS = 1000,
    /* Until a frontend reads the key log again, and then for the commits that it has let in. */
    OLD_KEY_GRACE_MS = TC_KEY_LOG_FRESH_MS + 1000
};

static tc_status add_servers(tc_client *client, const char *servers)
{
    for (const char *at = servers;; at++) {
        at += strspn(at, " ");
        tc_bytes text = tc_bytes_at(at, strcspn(at, ", "));
        tc_address address;
        size_t number;
        TC_TRY(tc_address_parse(text, &address));
        TC_TRY(tc_map_add(&client->servers, text, &number));
        at += text.len + strspn(at + text.len, " ");
        if (*at != ',') {
            return *at == '\0' ? TC_OK : TC_FAIL(TC_ERR_INVALID, "servers are separated by commas");
        }
    }
}

static tc_status take_identity(tc_client *client, const tc_identity *identity)
{
    client->keys = identity->keys;
    TC_TRY(tc_key_directory_new(&client->keys.directory));
    tc_stream_id place = tc_key_log_place(&client->keys.public_key);
    tc_bytes log = tc_identity_file_log(&identity->file).bytes;
    return log.len > 0 ? tc_key_directory_offer(client->keys.directory, &place, log, &(bool){false})
                       : TC_OK;
}

tc_status tc_client_open(const tc_identity *identity, const char *servers, tc_client **client)
{
    servers = servers != NULL ? servers : getenv("TIMECRYPT_SERVER");
    TC_TRY(TC_NEW(*client, 1));
    tc_client *made = *client;

    made->timeout_ms = DEFAULT_TIMEOUT_MS;
    made->mover_silence_ms = MOVER_SILENCE_MS;
    made->old_key_grace_ms = OLD_KEY_GRACE_MS;
    pthread_mutex_init(&made->lock, NULL);
    pthread_mutex_init(&made->pieces.lock, NULL);
    tc_proof_signer_init(&made->proof_signer);
    tc_status status =
        add_servers(made, servers != NULL && servers[0] != '\0' ? servers : TC_DEFAULT_ADDRESS);
    TC_THEN(status, tc_trust_locate(identity, &made->trust));
    if (identity != NULL) {
        TC_THEN(status, tc_identity_need_keys(identity));
        TC_THEN(status, take_identity(made, identity));
        TC_THEN(status, tc_anchor_store_open((const char *)identity->home.data, &made->anchors));
        TC_THEN(status, tc_catalog_cache_new(&made->catalog));
    }
    if (status != TC_OK) {
        tc_client_close(made);
        *client = NULL;
    }
    return status;
}

static void close_channel(tc_client *client)
{
    tc_idle_calls_clear(&client->idle_calls);
    tc_channel_close(client->channel);
    client->channel = NULL;
}

void tc_client_close(tc_client *client)
{
    if (client != NULL) {
        close_channel(client);
        tc_catalog_cache_free(client->catalog);
        tc_map_free(&client->texts);
        tc_piece_cache_free(&client->pieces);
        tc_key_directory_free(client->keys.directory);
        tc_anchor_store_close(client->anchors);
        tc_map_free(&client->servers);
        tc_trust_free(&client->trust);
        tc_proof_signer_free(&client->proof_signer);
        pthread_mutex_destroy(&client->lock);
        TC_WIPE(*client);
        free(client);
    }
}

void tc_client_take_keys(tc_client *client, const tc_keys *keys)
{
    tc_key_directory *directory = client->keys.directory;
    client->keys = *keys;
    client->keys.directory = directory;
    close_channel(client);
}

void tc_client_set_timeout(tc_client *client, uint32_t timeout_ms)
{
    client->timeout_ms = timeout_ms > 0 ? timeout_ms : DEFAULT_TIMEOUT_MS;
}

void tc_client_set_warning_handler(tc_client *client, tc_warning_handler *handler, void *context)
{
    if (client->anchors != NULL) {
        tc_warnings_set_handler(tc_anchor_store_warnings(client->anchors), handler, context);
    }
}

tc_status tc_client_set_ca(tc_client *client, const char *path)
{
    pthread_mutex_lock(&client->lock);
    tc_status status = tc_trust_choose(&client->trust, path);
    if (status == TC_OK) {
        close_channel(client);
        client->channel_number +=
            client->servers.keys.count; /* so that running calls are not kept */
    }
    pthread_mutex_unlock(&client->lock);
    return status;
}

tc_status tc_client_need_identity(const tc_client *client)
{
    return client->anchors != NULL ? TC_OK : TC_FAIL(TC_ERR_INVALID, "the client has no identity");
}

tc_attempt tc_attempt_begin(tc_client *client, uint32_t timeout_ms)
{
    return (tc_attempt){client, timeout_ms > 0 ? timeout_ms : client->timeout_ms,
                        .since_ms = tc_clock_monotonic_ms()};
}

static const char *server_of(const tc_client *client, uint64_t channel_number)
{
    return tc_map_text(&client->servers, channel_number % client->servers.keys.count);
}

static tc_status sign_token(const tc_client *client, uint32_t key_number, const tc_hash *audience,
                            int64_t expiry_s, char text[TC_TOKEN_TEXT_BYTES])
{
    tc_buf bytes = {.secret = true};
    tc_token_write(&(tc_token){client->keys.public_key, expiry_s, .audience = *audience}, &bytes);
    tc_keys scratch;
    tc_status status =
        tc_keys_sign(tc_keys_numbered(&client->keys, key_number, &scratch), TC_LABEL_TOKEN, &bytes);
    tc_keys_wipe_first(&scratch);
    if (status == TC_OK) {
        tc_token_format(tc_buf_view(&bytes), text);
    }
    tc_buf_free(&bytes);
    return status;
}

static tc_status renew_token(tc_client *client)
{
    int64_t now_s = tc_clock_now_ns() / TC_NS_PER_S, left_s = client->token_expiry_s - now_s;
    if (left_s <= TC_TOKEN_LIFETIME_S * 9 / 10 || left_s > TC_TOKEN_LIFETIME_S) {
        TC_TRY(sign_token(client, client->keys.key_number, &client->audience,
                          now_s + TC_TOKEN_LIFETIME_S, client->token));
        client->token_expiry_s = now_s + TC_TOKEN_LIFETIME_S;
    }
    return TC_OK;
}

/* How a server is reached, and so what its tokens must name. */
typedef struct {
    bool tls;
    const char *roots;
    tc_hash audience;
} connection_security;

/* Needs the lock. */
static tc_status find_security(tc_client *client, const char *server, connection_security *found)
{
    tc_address address;
    TC_TRY(tc_address_parse(tc_bytes_text(server), &address));
    TC_TRY(tc_trust_roots(&client->trust, &found->roots));
    found->tls = tc_trust_needs_tls(&client->trust, &address);
    found->audience = found->tls ? tc_token_audience(address.host) : (tc_hash){0};
    return TC_OK;
}

tc_status tc_client_token(tc_client *client, size_t capacity, char *token)
{
    TC_TRY(tc_client_need_identity(client));
    const size_t skipped = sizeof TC_TOKEN_SCHEME - 1, needed = TC_TOKEN_TEXT_BYTES - skipped;
    if (capacity < needed) {
        return TC_FAIL(TC_ERR_LIMIT, "a token needs %zu bytes", needed);
    }
    connection_security first;
    pthread_mutex_lock(&client->lock);
    tc_status status = find_security(client, server_of(client, 0), &first);
    pthread_mutex_unlock(&client->lock);
    TC_TRY(status);
    char text[TC_TOKEN_TEXT_BYTES];
    TC_TRY(sign_token(client, client->keys.key_number, &first.audience,
                      tc_clock_now_ns() / TC_NS_PER_S + TC_TOKEN_LIFETIME_S, text));
    memcpy(token, text + skipped, needed);
    TC_WIPE(text);
    return TC_OK;
}

/* Needs the lock. A token is good for one host only, so a new channel gets a new one. */
static tc_status open_channel(tc_client *client)
{
    const char *server = server_of(client, client->channel_number);
    connection_security next;
    TC_TRY(find_security(client, server, &next));
    client->audience = next.audience;
    client->token_expiry_s = 0;
    return tc_channel_open(server, next.tls, next.roots, &client->channel);
}

tc_status tc_attempt_call(tc_attempt *attempt, const char *method, tc_call **call)
{
    tc_client *client = attempt->client;
    *call = NULL;
    TC_TRY(tc_cancel_check());
    pthread_mutex_lock(&client->lock);
    attempt->channel_number = client->channel_number;
    const char *token = client->anchors != NULL ? client->token : NULL;
    tc_status status = client->channel == NULL ? open_channel(client) : TC_OK;
    char first_key_token[TC_TOKEN_TEXT_BYTES];
    if (attempt->uses_first_key) {
        token = first_key_token;
        TC_THEN(status,
                sign_token(client, 0, &client->audience,
                           tc_clock_now_ns() / TC_NS_PER_S + TC_TOKEN_LIFETIME_S, first_key_token));
    } else if (token != NULL) {
        TC_THEN(status, renew_token(client));
    }
    /* With several frontends, a silent one must leave time for another. */
    int64_t timeout_ms = attempt->timeout_ms / (client->servers.keys.count > 1 ? 2 : 1) + 1;
    attempt->started_ms = tc_clock_monotonic_ms();
    attempt->reused = status == TC_OK && !attempt->uses_first_key &&
                      strcmp(method, TC_METHOD_READ) == 0 &&
                      tc_idle_calls_take(&client->idle_calls, call, &attempt->started_ms);
    if (attempt->reused) {
        tc_call_set_timeout(*call, timeout_ms);
    } else {
        TC_THEN(status, tc_call_start(client->channel, method, token, timeout_ms, call));
    }
    TC_WIPE(first_key_token);
    pthread_mutex_unlock(&client->lock);
    return status;
}

void tc_attempt_end_call(tc_attempt *attempt, tc_call *call)
{
    attempt->heard = tc_call_heard(call);
    if (attempt->heard != TC_HEARD_NOTHING) {
        attempt->client->has_reached = true;
    }
    tc_call_free(call);
}

void tc_attempt_keep_call(tc_attempt *attempt, tc_call *call)
{
    tc_client *client = attempt->client;
    tc_call_forget_heard(call);
    pthread_mutex_lock(&client->lock);
    bool kept = !attempt->uses_first_key && client->channel_number == attempt->channel_number &&
                tc_idle_calls_keep(&client->idle_calls, call, attempt->started_ms);
    pthread_mutex_unlock(&client->lock);
    tc_call_free(kept ? NULL : call);
}

void tc_attempt_progress(tc_attempt *attempt)
{
    attempt->client->has_reached = true;
    attempt->since_ms = tc_clock_monotonic_ms();
    attempt->pauses = attempt->distrusted = 0;
}

bool tc_attempt_expired(const tc_attempt *attempt)
{
    return tc_clock_monotonic_ms() - attempt->since_ms >= attempt->timeout_ms;
}

void tc_attempt_pause(tc_attempt *attempt)
{
    uint32_t random;
    tc_random(&random, sizeof random);
    unsigned doublings = TC_MIN(attempt->pauses, 16U);
    attempt->pauses++;
    /* If it is cancelled, the next call says so. */
    (void)!tc_cancel_sleep_ms(random % TC_MIN(2U << doublings, (unsigned)LONGEST_PAUSE_MS));
}

/* Needs the lock. A new channel connects at once, where the old one would wait out its backoff. */
static void move_on(const tc_attempt *attempt)
{
    tc_client *client = attempt->client;
    if (client->channel_number == attempt->channel_number) {
        close_channel(client);
        client->channel_number++;
    }
}

bool tc_attempt_again(tc_attempt *attempt, tc_status *status)
{
    tc_client *client = attempt->client;
    if (*status != TC_ERR_UNAVAILABLE) {
        client->has_reached = true;
        return false;
    }
    if (tc_cancel_check() != TC_OK) {
        return false;
    }
    if (attempt->reused && attempt->heard == TC_HEARD_STATUS) {
        return true; /* the server did not keep that call, which says nothing of the next */
    }
    pthread_mutex_lock(&client->lock);
    /* A lone server that says it is overloaded is not helped by more handshakes. */
    if (attempt->heard != TC_HEARD_STATUS || client->servers.keys.count > 1) {
        move_on(attempt);
    }
    const char *server = server_of(client, attempt->channel_number);
    /* A server's own words may be about its connections, and not this one. */
    if (attempt->heard == TC_HEARD_NOTHING) {
        attempt->distrusted += tc_trust_explain(&client->trust, server);
    }
    pthread_mutex_unlock(&client->lock);

    bool nobody_there = !client->has_reached && attempt->pauses + 1 >= client->servers.keys.count &&
                        tc_clock_monotonic_ms() - attempt->since_ms >= FIRST_CONTACT_MS;
    /* Waiting does not mend a certificate, but another frontend may have a good one. */
    if (nobody_there || attempt->distrusted >= client->servers.keys.count ||
        tc_attempt_expired(attempt)) {
        *status = TC_FAIL(*status, "the server at %s is unavailable: %s", server,
                          attempt->heard == TC_HEARD_NOTHING &&
                                  strstr(tc_last_error(), "Connection refused") != NULL
                              ? "connection refused; is timecryptd running?"
                              : tc_last_error());
        return false;
    }
    tc_attempt_pause(attempt);
    return true;
}

bool tc_attempt_after_race(tc_attempt *attempt, tc_status *status)
{
    if (*status != TC_ERR_CONFLICT) {
        return false;
    }
    /* The work itself may take longer than any timeout, so each gets a few tries. */
    enum {
        LEAST_TRIES = 8
    };
    if (attempt->pauses >= LEAST_TRIES && tc_attempt_expired(attempt)) {
        *status = TC_FAIL(TC_ERR_UNAVAILABLE, "other writers keep coming first; try again");
        return false;
    }
    tc_attempt_pause(attempt);
    return true;
}

static tc_status ask_status(tc_attempt *attempt, bool strict)
{
    tc_call *call;
    tc_status status = tc_attempt_call(attempt, TC_METHOD_STATUS, &call);
    TC_THEN(status, tc_api_call_status(call, strict));
    tc_attempt_end_call(attempt, call);
    return status;
}

/* One frontend has given `verdict`, which stands unless another finds the service well. */
static tc_status ask_the_others(tc_attempt *attempt, bool strict, tc_status verdict)
{
    tc_client *client = attempt->client;
    char reason[TC_ERROR_BYTES] = {0};
    memcpy(reason, tc_last_error(), strnlen(tc_last_error(), sizeof reason - 1));
    for (size_t i = 1; i < client->servers.keys.count; i++) {
        pthread_mutex_lock(&client->lock);
        move_on(attempt);
        pthread_mutex_unlock(&client->lock);
        if (ask_status(attempt, strict) == TC_OK) {
            return TC_OK;
        }
    }
    return TC_FAIL(verdict, "%s", reason);
}

tc_status tc_client_check(tc_client *client, bool strict)
{
    tc_attempt attempt = tc_attempt_begin(client, 0);
    tc_status status;
    do {
        status = ask_status(&attempt, strict);
        if (status != TC_OK && attempt.heard == TC_HEARD_MESSAGE) {
            return ask_the_others(&attempt, strict, status);
        }
    } while (tc_attempt_again(&attempt, &status));
    return status;
}
