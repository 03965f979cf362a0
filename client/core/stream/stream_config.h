/* stream_config: all that a stream's owner decides. It is the sealed part of the definition:
 *
 *   blob name, zone, epoch period, svarint epoch origin, retention periods of points and windows,
 *   u8 attestation scheme, varint count and the series, varint count and the grants,
 *   and in format 2 the pinned names: varint count, hash; then, unless all of it is zero or empty:
 *   retention period of views, u8 kind, period of nominal windows, move (move.h), blob of rules;
 *   and then, unless all of it is zero: varint with a bit for each view that is shared in private,
 *   and each grant's further terms
 *
 *   period  u8 unit, varint count, which is zero for none
 *   grant   reader's key, u8 kind, u8 revoked, varint series, svarint from, svarint to,
 *           varint generations
 *   further terms  varint expiry in Unix seconds or 0, varint key number, unless 0 that key
 *                  and the first 16 bytes of its administrator,
 *                  and of a write grant varint own generation, u8 1 for a device
 *
 * Private grants are not in it. A list of them is each with its further terms. */
#ifndef TC_CLIENT_CORE_STREAM_STREAM_CONFIG_H
#define TC_CLIENT_CORE_STREAM_STREAM_CONFIG_H

#include "base/arena.h"
#include "client/core/stream/move.h"
#include "client/core/stream/series.h"
#include "timecrypt/schemes.h"
#include "timecrypt/sharing.h"

/* Revoked ones included. */
enum {
    TC_MAX_GRANTS = 1024
};

/* The default views. An hour view may follow. */
enum {
    TC_MONTH_VIEW = 1,
    TC_DAY_VIEW = 2
};

typedef struct {
    tc_public_key reader;
    tc_grant_kind kind;
    bool revoked;    /* kept to warn of what the reader's grants add up to */
    uint32_t series; /* the view of a resolution grant */
    tc_range times;
    uint32_t generations;   /* once it is revoked: how many key generations it had been given */
    int64_t expiry_s;       /* 0 for none */
    uint32_t key_number;    /* of the reader's key that its keys are boxed to */
    tc_public_key key;      /* that key, unless it is number 0 */
    tc_block administrator; /* likewise: the start of the one whose key log named it */
    bool is_private;
    bool is_device; /* of a write grant whose holder only sends frames, and is no member */
    /* A timed writer's first generation. Or a device's only one, until it is stranded: zero. */
    uint32_t own_generation;
    bool is_held; /* not stored: by whoever opened the definition, or by a group of theirs */
} tc_grant_terms;

/* Stands for a stream's first column names (columns.h). Zeroed, it stands for none. */
typedef struct {
    uint64_t count;
    tc_hash hash;
} tc_names_digest;

/* These numbers are stored. */
typedef enum {
    TC_KIND_STREAM = 0,
    TC_KIND_TABLE = 1,   /* its columns belong to other streams (annex.h) */
    TC_KIND_CATALOG = 2, /* it has no data (catalog.h) */
} tc_stream_kind;

/* It owns its two lists, and borrows the rest. */
typedef struct {
    tc_bytes
        nonces; /* 16 bytes for each key generation; stored unsealed, beside the stream config */
    tc_bytes name;
    const tc_zone *zone;
    tc_grid epochs;
    tc_period keep_points, keep_windows;
    tc_attestation attestation;
    TC_VEC(tc_series) series;
    TC_VEC(tc_grant_terms) grants;
    unsigned format; /* of the stream; stored unsealed too */
    /* The names that it had when this was signed, which no manifest may change. */
    tc_names_digest pinned_names;

    /* The rest is zero in format 1. */
    tc_period keep_views;
    tc_stream_kind kind;
    tc_period nominal_window; /* of a table's streams; its own windows are multiples of that */
    tc_move move;
    tc_bytes rules; /* a catalog's (rule.h); the copy of an identity's contacts lies here too */
    uint64_t privately_shared_views; /* as decoded; a copy has only the grants to tell */

    tc_stream_id tag; /* not stored: for a first definition, the name tag in place of its name's */
} tc_stream_config;

/* The windows that its streams would have if they stood alone. */
static inline tc_grid tc_stream_config_nominal_grid(const tc_stream_config *config)
{
    tc_grid grid = config->series.items[TC_BASE_SERIES].grid;
    grid.period = config->kind == TC_KIND_TABLE ? config->nominal_window : grid.period;
    return grid;
}

/* A new stream's, with the default views and with periods counted from the midnight before
 * `now_ns`. The caller sets the name and the nonces. */
TC_MUST_CHECK tc_status tc_stream_config_init(tc_period window, tc_period epoch,
                                              const tc_zone *zone, int64_t now_ns,
                                              tc_stream_config *config);
TC_MUST_CHECK tc_status tc_stream_config_copy(const tc_stream_config *from,
                                              tc_stream_config *config);
void tc_stream_config_free(tc_stream_config *config);

void tc_stream_config_encode(const tc_stream_config *config, tc_buf *out);

/* The stream config needs its format and nonces. It borrows the bytes, and the zone, which the
 * caller frees.
 */
TC_MUST_CHECK tc_status tc_stream_config_decode(tc_bytes encoded, tc_stream_config *config,
                                                tc_zone **zone);

/* One of a list of private grants. */
void tc_stream_config_put_private(const tc_grant_terms *grant, tc_buf *out);

/* Adds those of a list to a stream config that has been decoded. */
TC_MUST_CHECK tc_status tc_stream_config_add_private(tc_bytes list, tc_stream_config *config);

/* NULL stands for key 0. */
static inline void tc_grant_take_key(const tc_grant_terms *from, tc_grant_terms *grant)
{
    grant->key_number = from != NULL ? from->key_number : 0;
    grant->key = from != NULL ? from->key : grant->reader;
    grant->administrator = from != NULL ? from->administrator : (tc_block){0};
}

/* Whether it is the write grant of a timed writer (timed_writer.h). */
static inline bool tc_grant_is_timed(const tc_grant_terms *grant)
{
    return grant->kind == TC_GRANT_WRITE && !grant->is_device && grant->times.from > TC_TIME_MIN;
}

/* Whether a grant has terms that only format 2 can hold. */
static inline bool tc_grant_needs_format_2(const tc_grant_terms *grant)
{
    return grant->expiry_s != 0 || grant->key_number > 0 || grant->is_private || grant->is_device ||
           tc_grant_is_timed(grant);
}

/* The times that a grant's keys open. An expiry ends them: with the window that it falls in, or for
 * a resolution with the last bucket that is complete by then. */
tc_range tc_stream_config_grant_times(const tc_stream_config *config, const tc_grant_terms *grant);

/* Adds a key generation with a fresh nonce. The stream config borrows from the arena. */
TC_MUST_CHECK tc_status tc_stream_config_add_generation(tc_arena *arena, tc_stream_config *config);

/* Fails the cursor unless this is a canonical name without an owner. */
TC_MUST_CHECK tc_status tc_stream_config_require_name(tc_cursor *in, tc_bytes name);

/* TC_ERR_INVALID for a number that is no scheme. */
TC_MUST_CHECK tc_status tc_stream_config_check_attestation(tc_attestation scheme);

/* Whether someone has a grant of this kind that is not revoked. */
bool tc_stream_config_has_grant(const tc_stream_config *config, const tc_public_key *key,
                                tc_grant_kind kind);

/* The generation of the frames that relays take, and the time from which they do. While a device
 * has a generation of its own it is that, and otherwise the newest. */
uint32_t tc_stream_config_frame_generation(const tc_stream_config *config, int64_t *from_ns);

/* Whether a resolution grant that is not revoked opens this view. */
bool tc_stream_config_shares_view(const tc_stream_config *config, uint32_t series);

/* Ends a grant, unless it has ended. The caller then adds a key generation. */
void tc_stream_config_revoke(const tc_stream_config *config, tc_grant_terms *grant);

/* Whether a write grant, revoked or not, gave someone this generation's secret. A grant gives the
 * generations before it too. */
bool tc_stream_config_could_write(const tc_stream_config *config, const tc_public_key *key,
                                  uint32_t generation);

typedef TC_VEC(tc_span) tc_spans;

/* Adds what one grant opens, and joins the spans where they meet. */
TC_MUST_CHECK tc_status tc_stream_config_add_spans(const tc_stream_config *config,
                                                   const tc_grant_terms *grant, tc_spans *spans);

/* What all of a reader's grants open, revoked ones included, in order, and joined where they meet.
 */
TC_MUST_CHECK tc_status tc_stream_config_spans(const tc_stream_config *config,
                                               const tc_public_key *reader, tc_spans *spans);

#endif
