/* faulty_backend: a backend that stands in front of a real node and misbehaves on request. */
#ifndef TC_TESTS_SUPPORT_FAULTY_BACKEND_H
#define TC_TESTS_SUPPORT_FAULTY_BACKEND_H

#include "server/backend.h"

typedef enum {
    LIE_NONE,
    /* To one field of one item. */
    LIE_FLIP,
    LIE_SHORTEN,
    LIE_REMOVE_TAG, /* its last 16 bytes */
    LIE_BLANK,
    LIE_EXTEND,
    LIE_ADD_PRIME, /* to one element of a sum or a digest */
    /* To one item. */
    LIE_DROP,
    LIE_REPEAT,
    LIE_REORDER,   /* with the next */
    LIE_END_EARLY, /* in its place */
    LIE_REPLAY,    /* as the past session has it */
    LIE_SWAP,      /* as another stream has it */
    LIE_NARROW,    /* as it is for the asked range less its first window */
    /* To every answer. */
    LIE_ROLL_BACK,
    LIE_VANISH,
    LIE_KINDS,
} lie_kind;

enum {
    LIE_FIELDS = 5,
    LIE_ANY_ITEM = -1
};

typedef struct faulty faulty;

struct faulty {
    tc_backend interface;
    tc_backend *honest;

    /* Told about the item with this number, counting over all answers; or about every item of
     * `item_kind`. */
    lie_kind lie;
    int64_t item;
    tc_item_kind item_kind;
    size_t field;
    tc_session *past;
    tc_session *key_logs; /* NULL, or a past one to read them from; no other lie is told of them */
    tc_stream_id other_stream;
    tc_stream_id only_stream; /* unless it is zero, answers about other streams are honest */

    _Atomic int64_t items_seen, lies_told, reads, commits, read_bytes, commit_bytes;

    /* Either may be NULL. A failure fails the call. */
    tc_status (*before_commit)(faulty *self);
    tc_status (*after_commit)(faulty *self, tc_outcome *outcomes, size_t count);
    /* Stored along with the next commit, which is how a server comes to hold forgeries. */
    const tc_record *smuggled;
    size_t smuggled_count;
    /* Sees each commit that was stored. May be NULL. */
    void (*observe)(const tc_commit *commit);
};

void faulty_init(faulty *self, tc_backend *honest);

/* "flip", "drop" and so on. */
const char *lie_name(lie_kind lie);

#endif
