#include "server/frontend/auth.h"

#include "crypto/public/envelope.h"

/* The one that the token names, if this server has it. Otherwise any that it has. */
static tc_hash audience_for(const tc_auth *auth, const tc_token *token)
{
    if (auth->audiences == NULL) {
        return (tc_hash){0};
    }
    TC_EACH (audience, auth->audiences) {
        if (TC_SAME(*audience, token->audience)) {
            return *audience;
        }
    }
    TC_ASSERT(auth->audiences->count > 0 && auth->audiences->items != NULL);
    return auth->audiences->items[0];
}

/* The caller may have rotated a moment ago, through another frontend. One who is not admitted costs
 * no read. */
static tc_status find_signer(tc_auth *auth, tc_signed_token *signed_token)
{
    const tc_token *token = &signed_token->token;
    signed_token->key = token->caller;
    if (tc_token_is_signed_by(token, &signed_token->key)) {
        return TC_OK;
    }
    tc_key_standing standing = {0};
    if (tc_admission_check(auth->admission, &token->caller) == TC_OK) {
        TC_TRY(tc_key_cache_find(&auth->keys, &token->caller, &token->caller, true, &standing));
    }
    signed_token->key = standing.key;
    return standing.key_number > 0 && tc_token_is_signed_by(token, &signed_token->key)
               ? TC_OK
               : TC_FAIL(TC_ERR_DENIED,
                         "the token's signature is not valid, or is not by the newest key that "
                         "this server has for that id");
}

tc_status tc_auth_caller(tc_auth *auth, tc_bytes authorization, tc_signed_token *signed_token)
{
    TC_TRY(tc_token_read(authorization, &signed_token->token));
    /* Keeping hashes means that neither the cache nor its timing gives a token away. */
    tc_hash hash = TC_HASH("timecrypt v1 token cache", authorization);
    size_t slot = tc_load_u64(hash.bytes) % TC_AUTH_CACHE_SLOTS;
    pthread_mutex_lock(&auth->lock);
    bool known = TC_SAME(auth->verified[slot].text_hash, hash);
    signed_token->key = auth->verified[slot].key;
    tc_hash audience = audience_for(auth, &signed_token->token);
    pthread_mutex_unlock(&auth->lock);

    TC_TRY(tc_token_check(&signed_token->token, &audience, tc_clock_now_ns() / TC_NS_PER_S));
    if (!known) {
        TC_TRY(find_signer(auth, signed_token));
        pthread_mutex_lock(&auth->lock);
        auth->verified[slot].text_hash = hash;
        auth->verified[slot].key = signed_token->key;
        pthread_mutex_unlock(&auth->lock);
    }
    return TC_OK;
}

static bool is_own_log(const tc_signed_token *signed_token, const tc_stream_id *stream)
{
    return tc_key_log_is_place(stream) &&
           TC_SAME(tc_key_log_place(&signed_token->token.caller), *stream);
}

static tc_status check_key(tc_auth *auth, const tc_signed_token *signed_token, bool only_own_log,
                           tc_key_standing *standing)
{
    const tc_public_key *caller = &signed_token->token.caller;
    *standing = (tc_key_standing){0};
    if (only_own_log && TC_SAME(signed_token->key, *caller)) {
        return TC_OK;
    }
    TC_TRY(tc_key_cache_find(&auth->keys, caller, caller, false, standing));
    if (standing->is_group) {
        return TC_FAIL(TC_ERR_DENIED, "a group's members call as themselves");
    }
    return TC_SAME(standing->key, signed_token->key)
               ? TC_OK
               : TC_FAIL(TC_ERR_DENIED, "this copy of the identity has a key that a rotation has "
                                        "replaced; it needs a backup from after the rotation");
}

/* A thief could otherwise sign with a log of their own making, which nodes and readers would take
 * for a rotation. What is malformed is left for the node to refuse. */
static bool has_true_log(const tc_commit *commit, const tc_key_standing *standing)
{
    tc_definition_envelope definition;
    tc_key_log group, embedded;
    if (!tc_key_log_is_place(&commit->stream)) {
        if (tc_envelope_read_definition(commit->definition, &definition) != TC_OK) {
            return true;
        }
        embedded = definition.owner_log;
    } else if (tc_key_log_read(commit->definition, &group) != TC_OK || !group.is_group ||
               tc_key_log_read_embedded(group.administrator_log, &group.administrator, &embedded) !=
                   TC_OK) {
        return true;
    }
    return embedded.key_number == standing->key_number &&
           (embedded.key_number == 0 || TC_SAME(embedded.administrator, standing->administrator));
}

tc_status tc_auth_check_commits(tc_auth *auth, const tc_signed_token *signed_token,
                                const tc_commit *commits, size_t count)
{
    tc_key_standing standing;
    TC_TRY(check_key(auth, signed_token, count == 1 && is_own_log(signed_token, &commits->stream),
                     &standing));
    for (size_t i = 0; i < count; i++) {
        if (commits[i].definition.len > 0 && !has_true_log(&commits[i], &standing)) {
            return TC_FAIL(TC_ERR_DENIED, "a definition is not signed by the caller's newest key");
        }
    }
    return TC_OK;
}

/* Someone who has just been added is let in at once. */
static tc_status is_member(tc_auth *auth, const tc_signed_token *signed_token,
                           const tc_public_key *group, bool *member)
{
    tc_key_standing standing;
    const tc_public_key *caller = &signed_token->token.caller;
    TC_TRY(tc_key_cache_find(&auth->keys, group, caller, false, &standing));
    if (!standing.has_caller) {
        TC_TRY(tc_key_cache_find(&auth->keys, group, caller, true, &standing));
    }
    *member = standing.has_caller;
    return TC_OK;
}

static tc_status keep_own_groups(tc_auth *auth, const tc_signed_token *signed_token, tc_bytes named,
                                 tc_arena *arena, tc_bytes *own)
{
    const tc_public_key *groups = (const tc_public_key *)named.data;
    tc_public_key *kept;
    size_t count = 0;
    TC_TRY(TC_ARENA_NEW(arena, kept, named.len / sizeof *groups));
    for (size_t i = 0; i < named.len / sizeof *groups; i++) {
        bool member;
        TC_TRY(is_member(auth, signed_token, &groups[i], &member));
        kept[count] = groups[i];
        count += member;
    }
    *own = tc_bytes_at(kept, count * sizeof *kept);
    return TC_OK;
}

tc_status tc_auth_check_reads(tc_auth *auth, const tc_signed_token *signed_token, tc_read *reads,
                              size_t count, tc_arena *arena)
{
    tc_bytes named = {0}, own = {0};
    TC_TRY(check_key(auth, signed_token, count == 1 && is_own_log(signed_token, &reads->stream),
                     &(tc_key_standing){0}));
    for (tc_read *read = reads; read < reads + count; read++) {
        if (read->groups.len == 0) {
            continue;
        }
        if (named.len == 0) {
            named = read->groups;
            TC_TRY(keep_own_groups(auth, signed_token, named, arena, &own));
        }
        if (!tc_bytes_equal(read->groups, named)) {
            return TC_FAIL(TC_ERR_INVALID, "the reads of one request name the same groups");
        }
        read->groups = own;
    }
    return TC_OK;
}

tc_status tc_auth_check_list(tc_auth *auth, const tc_signed_token *signed_token,
                             const tc_list_request *asked, tc_public_key *list_as)
{
    bool is_own = TC_SAME(asked->group, (tc_public_key){0}), member = true;
    *list_as = is_own ? signed_token->token.caller : asked->group;
    TC_TRY(check_key(auth, signed_token, false, &(tc_key_standing){0}));
    TC_TRY(is_own ? TC_OK : is_member(auth, signed_token, &asked->group, &member));
    return member ? TC_OK : TC_FAIL(TC_ERR_NOT_FOUND, "the caller is in no such group");
}

tc_status tc_auth_check_key(tc_auth *auth, const tc_signed_token *signed_token)
{
    return check_key(auth, signed_token, false, &(tc_key_standing){0});
}
