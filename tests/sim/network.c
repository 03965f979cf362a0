/* network: carries letters, in parcels that are reused. */
#include "tests/sim/world.h"

#include <inttypes.h>

enum {
    QUICK_MS = 4,
    LATE_MS = 6000
};

static size_t pack(sim_world *w, const tc_letter *letter)
{
    if (w->free_parcels.count == 0) {
        sim_parcel *fresh = malloc(sizeof *fresh);
        TC_ASSERT(fresh != NULL);
        SIM_MUST(TC_PUSH(&w->free_parcels, w->parcels.count));
        SIM_MUST(TC_PUSH(&w->parcels, fresh));
    }
    size_t slot = w->free_parcels.items[--w->free_parcels.count];
    sim_parcel *parcel = w->parcels.items[slot];
    parcel->letter = *letter;
    parcel->in_use = true;
    parcel->number = ++w->counts.letters;
    tc_letter_retain(letter);
    return slot;
}

static void discard(sim_world *w, size_t slot)
{
    tc_letter_release(&w->parcels.items[slot]->letter);
    w->parcels.items[slot]->in_use = false;
    SIM_MUST(TC_PUSH(&w->free_parcels, slot));
}

static void trace_letter(const sim_world *w, const tc_letter *letter)
{
    static const char *const kinds[] = {"probe", "append", "restart", "chunk", "reply"};
    bool is_reply = letter->kind == TC_LETTER_REPLY;
    SIM_TRACE(w,
              "n%" PRIu64 " gets %s from n%" PRIu64 ": epoch %" PRIu64 ", round %" PRIu64
              ", revision %" PRIu64 ", %zu batches",
              letter->to, kinds[letter->kind], letter->from, letter->epoch, letter->round,
              is_reply ? letter->copy.revision : letter->revision, letter->entry_count);
}

static void receive(sim_world *w, sim_node *node, size_t slot)
{
    const sim_parcel *parcel = w->parcels.items[slot];
    const sim_node *sender = sim_node_find(w, parcel->letter.from);
    if (sender != NULL) {
        uint64_t *last = &w->last_delivered[sender->index][node->index];
        w->counts.letters_reordered += parcel->number < *last;
        *last = parcel->number;
    }
    w->counts.letters_across_restarts += parcel->addressee_life != node->life;
    trace_letter(w, &parcel->letter);
    tc_replica_receive(node->replica, &parcel->letter);
    discard(w, slot);
}

/* A wiped node gets the letters to its old self. */
static void arrive(sim_world *w, sim_node *node, size_t slot)
{
    if (node->replica == NULL) {
        discard(w, slot);
    } else if (w->now_ms < node->until.paused) {
        sim_in_process(node, 0, receive, slot);
    } else {
        receive(w, node, slot);
    }
}

/* Short delays are as likely as long ones by order of magnitude. */
static int64_t delay_ms(sim_world *w, bool late)
{
    w->counts.letters_delayed += late;
    return sim_between(w, 1, late ? LATE_MS >> sim_below(w, 8) : QUICK_MS);
}

static void fly(sim_world *w, sim_node *to, size_t slot, bool late)
{
    w->parcels.items[slot]->addressee_life = to->life;
    sim_after(w, delay_ms(w, late), arrive, to, slot);
}

static void transmit(sim_world *w, const sim_node *from, size_t slot)
{
    const tc_letter *letter = &w->parcels.items[slot]->letter;
    sim_node *to = sim_node_find(w, letter->to);
    if (to == NULL || w->now_ms < from->until.cut_from[to->index]) {
        discard(w, slot);
    } else if (sim_chance(w, w->weather.lose_letter)) {
        w->counts.letters_lost++;
        discard(w, slot);
    } else {
        fly(w, to, slot, sim_chance(w, w->weather.delay_letter));
        if (sim_chance(w, w->weather.repeat_letter)) {
            w->counts.letters_repeated++;
            fly(w, to, pack(w, letter), true);
        }
    }
}

static void load(sim_world *w, sim_node *node, size_t slot)
{
    if (sim_disk_load(node, &w->parcels.items[slot]->letter)) {
        transmit(w, node, slot);
    } else {
        w->counts.letters_voided++;
        discard(w, slot);
    }
}

void sim_network_send(tc_replica_host *host, const tc_letter *letter)
{
    sim_node *node = (sim_node *)host;
    sim_world *w = node->world;
    SIM_CHECK(w, TC_MAX(letter->epoch, letter->copy.epoch) <= node->disk.copy.epoch,
              "n%" PRIu64 " mentions an epoch that is not on its disk", node->id);
    bool needs_disk = letter->kind == TC_LETTER_CHUNK;
    for (size_t i = 0; i < letter->entry_count; i++) {
        if (letter->entries[i].batch == NULL) {
            needs_disk = true;
        } else {
            sim_model_identify(w, &letter->entries[i]);
        }
    }
    size_t slot = pack(w, letter);
    if (needs_disk) {
        sim_in_process(node, delay_ms(w, sim_chance(w, w->weather.delay_load)), load, slot);
    } else {
        transmit(w, node, slot);
    }
}

void sim_network_free(sim_world *w)
{
    TC_EACH (parcel, &w->parcels) {
        if ((*parcel)->in_use) {
            tc_letter_release(&(*parcel)->letter);
        }
        free(*parcel);
    }
    TC_VEC_FREE(&w->parcels);
    TC_VEC_FREE(&w->free_parcels);
}
