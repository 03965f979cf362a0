#include "tests/support/faulty_backend.h"

#include "base/field.h"
#include "crypto/public/key_log.h"

const char *lie_name(lie_kind lie)
{
    static const char *const names[LIE_KINDS] = {
        "none",   "flip",    "shorten",   "remove-tag", "blank", "extend", "add-prime", "drop",
        "repeat", "reorder", "end-early", "replay",     "swap",  "narrow", "roll-back", "vanish"};
    return names[lie];
}

/* A whole answer, held so that it can be changed. */
typedef struct {
    tc_sink sink;
    tc_arena arena;
    TC_VEC(tc_item) items;
} answer;

typedef struct {
    tc_session interface;
    faulty *owner;
    tc_session *honest;
} session;

static tc_bytes *field_of(tc_item *item, size_t field)
{
    tc_bytes *of_head[] = {&item->head.manifest, &item->head.definition, &item->head.peaks,
                           item->head.hash.len > 0 ? &item->head.hash : &item->head.proof,
                           &item->head.written_proof};
    tc_bytes *of_record[] = {&item->record.digest, &item->record.mac, &item->record.summary,
                             &item->record.chunk, NULL};
    return item->kind == TC_ITEM_HEAD                ? of_head[field]
           : item->kind == TC_ITEM_RECORD            ? of_record[field]
           : item->kind != TC_ITEM_END && field == 0 ? &item->bytes
                                                     : NULL;
}

static tc_status hold(tc_sink *sink, const tc_item *item)
{
    answer *held = (answer *)sink;
    tc_item copy = *item;
    for (size_t field = 0; field < LIE_FIELDS && field_of(&copy, field) != NULL; field++) {
        TC_TRY(tc_arena_keep(&held->arena, field_of(&copy, field)));
    }
    return TC_PUSH(&held->items, copy);
}

static bool same_item(tc_item a, tc_item b)
{
    bool same = a.kind == b.kind;
    for (size_t field = 0; same && field < LIE_FIELDS && field_of(&a, field) != NULL; field++) {
        same = tc_bytes_equal(*field_of(&a, field), *field_of(&b, field));
    }
    return same;
}

static bool alter_field(const faulty *self, tc_item *item)
{
    tc_bytes *bytes = field_of(item, self->field);
    if (bytes == NULL || bytes->len == 0) {
        return false;
    }
    uint8_t *data = (uint8_t *)bytes->data;
    size_t at = (size_t)self->items_seen * 7919 % bytes->len;
    if (self->lie == LIE_FLIP) {
        data[at] ^= (uint8_t)(1 << self->items_seen % 8);
    } else if (self->lie == LIE_ADD_PRIME) {
        if (self->field != 0 || (item->kind != TC_ITEM_SUM && item->kind != TC_ITEM_RECORD)) {
            return false;
        }
        at -= at % TC_FIELD_BYTES;
        tc_field_store(data + at, tc_load_u128(data + at) + TC_FIELD_P);
    } else if (self->lie == LIE_EXTEND) {
        bytes->len++; /* over the NUL that the arena put there */
    } else {
        bytes->len -= self->lie == LIE_SHORTEN ? 1
                      : self->lie == LIE_BLANK ? bytes->len
                                               : TC_MIN(bytes->len, (size_t)16);
    }
    return true;
}

/* The genuine answer to something else. */
static tc_status read_other(const session *s, const tc_read *read, answer *other)
{
    faulty *self = s->owner;
    tc_read changed = *read;
    if (self->lie == LIE_REPLAY) {
        return self->past->read(self->past, read, 1, &other->sink);
    }
    if (self->lie == LIE_SWAP) {
        changed.stream = self->other_stream;
    } else if (self->lie == LIE_NARROW) {
        TC_TRY(TC_ARENA_NEW(&other->arena, changed.asks.items, read->asks.count));
        for (size_t i = 0; i < read->asks.count; i++) {
            tc_ask *ask = memcpy(&changed.asks.items[i], &read->asks.items[i], sizeof *ask);
            ask->span.windows.from += ask->span.windows.to - ask->span.windows.from > 1;
        }
    } else {
        return TC_OK;
    }
    return s->honest->read(s->honest, &changed, 1, &other->sink);
}

/* The other answer's item of this kind that has as many of that kind before it. */
static const tc_item *counterpart(const answer *real, size_t at, const answer *other)
{
    size_t rank = 0;
    for (size_t i = 0; i < at; i++) {
        rank += real->items.items[i].kind == real->items.items[at].kind;
    }
    TC_EACH (item, &other->items) {
        if (item->kind == real->items.items[at].kind && rank-- == 0) {
            return item;
        }
    }
    return NULL;
}

/* Sets how often to send the item. False if the lie does not apply, or would change nothing. */
static bool tell_lie(const faulty *self, answer *real, size_t at, const answer *other, int *copies)
{
    tc_item *item = &real->items.items[at], held = *item;
    const tc_item *instead = counterpart(real, at, other);
    if (self->lie <= LIE_ADD_PRIME) {
        return alter_field(self, item);
    }
    /* Withholding the end is silence, not a lie; and pages are a set, in no order. */
    if (self->field != 0 || item->kind == TC_ITEM_END) {
        return false;
    }
    if (self->lie == LIE_DROP || self->lie == LIE_REPEAT) {
        *copies = self->lie == LIE_DROP ? 0 : 2;
    } else if (self->lie == LIE_END_EARLY) {
        *item = (tc_item){.kind = TC_ITEM_END};
        real->items.count = at + 1;
    } else if (self->lie == LIE_REORDER && !same_item(item[0], item[1]) &&
               !(item[0].kind == TC_ITEM_PAGE && item[1].kind == TC_ITEM_PAGE)) {
        item[0] = item[1];
        item[1] = held;
    } else if (instead != NULL && !same_item(*item, *instead)) {
        *item = *instead;
    } else {
        return false;
    }
    return true;
}

static tc_status forward(faulty *self, answer *real, const answer *other, tc_sink *sink)
{
    for (size_t at = 0; at < real->items.count; at++) {
        tc_item *item = &real->items.items[at];
        int64_t number = self->items_seen++;
        int copies = 1;
        if (self->lie != LIE_NONE &&
            (self->item == LIE_ANY_ITEM ? item->kind == self->item_kind : number == self->item)) {
            self->lies_told += tell_lie(self, real, at, other, &copies);
        }
        for (size_t field = 0; field < LIE_FIELDS && field_of(item, field) != NULL; field++) {
            self->read_bytes += (int64_t)field_of(item, field)->len;
        }
        while (copies-- > 0) {
            TC_TRY(sink->put(sink, item));
        }
    }
    return TC_OK;
}

static bool is_meant(const faulty *self, const tc_stream_id *stream)
{
    return TC_SAME(self->only_stream, (tc_stream_id){0}) || TC_SAME(self->only_stream, *stream);
}

static tc_status read_one(session *s, const tc_read *read, tc_sink *sink)
{
    faulty *self = s->owner;
    if (tc_key_log_is_place(&read->stream)) {
        tc_session *from = self->key_logs != NULL ? self->key_logs : s->honest;
        return from->read(from, read, 1, sink);
    }
    self->reads++;
    if (self->lie != LIE_NONE && !is_meant(self, &read->stream)) {
        return s->honest->read(s->honest, read, 1, sink);
    }
    if (self->lie == LIE_ROLL_BACK || self->lie == LIE_VANISH) {
        self->lies_told++;
        return self->lie == LIE_ROLL_BACK
                   ? self->past->read(self->past, read, 1, sink)
                   : sink->put(sink,
                               &(tc_item){.kind = TC_ITEM_END, .end.status = TC_ERR_NOT_FOUND});
    }
    answer real = {.sink.put = hold}, other = {.sink.put = hold};
    tc_status status = s->honest->read(s->honest, read, 1, &real.sink);
    TC_THEN(status, read_other(s, read, &other));
    TC_THEN(status, forward(self, &real, &other, sink));
    TC_VEC_FREE(&real.items);
    TC_VEC_FREE(&other.items);
    tc_arena_free(&real.arena);
    tc_arena_free(&other.arena);
    return status;
}

static tc_status session_read(tc_session *interface, const tc_read *reads, size_t count,
                              tc_sink *sink)
{
    for (size_t i = 0; i < count; i++) {
        TC_TRY(read_one((session *)interface, &reads[i], sink));
    }
    return TC_OK;
}

static void session_close(tc_session *interface)
{
    session *s = (session *)interface;
    s->honest->close(s->honest);
    free(s);
}

static tc_status open_session(tc_backend *backend, const tc_public_key *caller, tc_session **opened)
{
    faulty *self = (faulty *)backend;
    tc_session *honest;
    TC_TRY(self->honest->open_session(self->honest, caller, &honest));
    session *s = malloc(sizeof *s);
    TC_ASSERT(s != NULL);
    *s = (session){{.read = session_read, .close = session_close}, self, honest};
    *opened = &s->interface;
    return TC_OK;
}

static size_t bytes_of(const tc_commit *commit)
{
    size_t bytes = commit->manifest.len + commit->definition.len + commit->segment.len;
    TC_EACH (page, &commit->pages) {
        bytes += sizeof page->hash + page->content.len;
    }
    TC_EACH (piece, &commit->pieces) {
        bytes += piece->content.len;
    }
    TC_EACH (record, &commit->puts) {
        bytes += record->digest.len + record->summary.len + record->chunk.len;
    }
    return bytes;
}

static tc_status smuggle(faulty *self, tc_arena *arena, tc_commit *commit)
{
    tc_record *puts;
    size_t count = 0;
    TC_TRY(TC_ARENA_NEW(arena, puts, commit->puts.count + self->smuggled_count));
    TC_EACH (record, &commit->puts) {
        puts[count++] = *record;
    }
    memcpy(puts + count, self->smuggled, self->smuggled_count * sizeof *puts);
    commit->puts.items = puts;
    commit->puts.count += self->smuggled_count;
    self->smuggled_count = 0;
    return TC_OK;
}

static tc_status commit(tc_backend *backend, const tc_public_key *caller, tc_commit *commits,
                        size_t count, tc_arena *arena, tc_outcome *outcomes)
{
    faulty *self = (faulty *)backend;
    self->commits++;
    for (size_t i = 0; i < count; i++) {
        self->commit_bytes += (int64_t)bytes_of(&commits[i]);
    }
    if (self->before_commit != NULL) {
        TC_TRY(self->before_commit(self));
    }
    if (self->smuggled_count > 0) {
        TC_TRY(smuggle(self, arena, &commits[0]));
    }
    TC_TRY(self->honest->commit(self->honest, caller, commits, count, arena, outcomes));
    for (size_t i = 0; self->observe != NULL && i < count; i++) {
        if (outcomes[i].status == TC_OK) {
            self->observe(&commits[i]);
        }
    }
    return self->after_commit != NULL ? self->after_commit(self, outcomes, count) : TC_OK;
}

static tc_status list(tc_backend *backend, const tc_public_key *caller,
                      const tc_list_request *asked, tc_stream_ids *streams)
{
    faulty *self = (faulty *)backend;
    TC_TRY(self->honest->list(self->honest, caller, asked, streams));
    size_t kept = 0;
    TC_EACH (stream, streams) {
        streams->items[kept] = *stream;
        kept += self->lie != LIE_VANISH || !is_meant(self, stream);
    }
    streams->count = kept;
    return TC_OK;
}

static tc_status check(tc_backend *backend, bool strict)
{
    faulty *self = (faulty *)backend;
    return self->honest->check(self->honest, strict);
}

void faulty_init(faulty *self, tc_backend *honest)
{
    *self = (faulty){.interface = {commit, open_session, list, check}, .honest = honest};
}
