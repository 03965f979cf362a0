#include "server/frontend/auth.h"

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

tc_status tc_auth_caller(tc_auth *auth, tc_bytes authorization, tc_token *token)
{
    /* Keeping hashes means that neither the cache nor its timing gives a token away. */
    tc_hash hash = TC_HASH("timecrypt v1 token cache", authorization);
    size_t slot = tc_load_u64(hash.bytes) % TC_AUTH_CACHE_SLOTS;
    pthread_mutex_lock(&auth->lock);
    bool known = TC_SAME(auth->verified[slot].text_hash, hash);
    *token = auth->verified[slot].token;
    pthread_mutex_unlock(&auth->lock);

    if (!known) {
        TC_TRY(tc_token_verify(authorization, token));
        pthread_mutex_lock(&auth->lock);
        auth->verified[slot].text_hash = hash;
        auth->verified[slot].token = *token;
        pthread_mutex_unlock(&auth->lock);
    }
    pthread_mutex_lock(&auth->lock);
    tc_hash audience = audience_for(auth, token);
    pthread_mutex_unlock(&auth->lock);
    return tc_token_check(token, &audience, tc_clock_now_ns() / TC_NS_PER_S);
}
