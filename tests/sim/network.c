/* network: carries messages, in packets that are reused. */
#include "tests/sim/world.h"

#include <inttypes.h>

enum {
    QUICK_MS = 4,
    LATE_MS = 6000
};

static size_t pack(sim_world *w, const tc_replica_message *message)
{
    if (w->free_packets.count == 0) {
        sim_packet *fresh = malloc(sizeof *fresh);
        TC_ASSERT(fresh != NULL);
        SIM_MUST(TC_PUSH(&w->free_packets, w->packets.count));
        SIM_MUST(TC_PUSH(&w->packets, fresh));
    }
    size_t slot = w->free_packets.items[--w->free_packets.count];
    sim_packet *packet = w->packets.items[slot];
    packet->message = *message;
    packet->in_use = true;
    packet->number = ++w->counts.messages;
    tc_replica_message_retain(message);
    return slot;
}

static void discard(sim_world *w, size_t slot)
{
    tc_replica_message_release(&w->packets.items[slot]->message);
    w->packets.items[slot]->in_use = false;
    SIM_MUST(TC_PUSH(&w->free_packets, slot));
}

static void trace_message(const sim_world *w, const tc_replica_message *message)
{
    static const char *const kinds[] = {"probe", "append", "restart", "chunk", "reply"};
    bool is_reply = message->kind == TC_REPLICA_MESSAGE_REPLY;
    SIM_TRACE(w,
              "n%" PRIu64 " gets %s from n%" PRIu64 ": term %" PRIu64 ", round %" PRIu64
              ", revision %" PRIu64 ", %zu batches",
              message->to, kinds[message->kind], message->from, message->term, message->round,
              is_reply ? message->copy.revision : message->revision, message->entry_count);
}

static void receive(sim_world *w, sim_node *node, size_t slot)
{
    const sim_packet *packet = w->packets.items[slot];
    const sim_node *sender = sim_node_find(w, packet->message.from);
    if (sender != NULL) {
        uint64_t *last = &w->last_delivered[sender->index][node->index];
        w->counts.messages_reordered += packet->number < *last;
        *last = packet->number;
    }
    w->counts.messages_across_restarts += packet->addressee_life != node->life;
    trace_message(w, &packet->message);
    tc_replica_receive(node->replica, &packet->message);
    discard(w, slot);
}

/* A wiped node gets the messages to its old self. */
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
    w->counts.messages_delayed += late;
    return sim_between(w, 1, late ? LATE_MS >> sim_below(w, 8) : QUICK_MS);
}

static void fly(sim_world *w, sim_node *to, size_t slot, bool late)
{
    w->packets.items[slot]->addressee_life = to->life;
    sim_after(w, delay_ms(w, late), arrive, to, slot);
}

static void transmit(sim_world *w, const sim_node *from, size_t slot)
{
    const tc_replica_message *message = &w->packets.items[slot]->message;
    sim_node *to = sim_node_find(w, message->to);
    if (to == NULL || w->now_ms < from->until.cut_from[to->index]) {
        discard(w, slot);
    } else if (sim_chance(w, w->weather.lose_message)) {
        w->counts.messages_lost++;
        discard(w, slot);
    } else {
        fly(w, to, slot, sim_chance(w, w->weather.delay_message));
        if (sim_chance(w, w->weather.repeat_message)) {
            w->counts.messages_repeated++;
            fly(w, to, pack(w, message), true);
        }
    }
}

static void load(sim_world *w, sim_node *node, size_t slot)
{
    if (sim_disk_load(node, &w->packets.items[slot]->message)) {
        transmit(w, node, slot);
    } else {
        w->counts.messages_voided++;
        discard(w, slot);
    }
}

void sim_network_send(tc_replica_host *host, const tc_replica_message *message)
{
    sim_node *node = (sim_node *)host;
    sim_world *w = node->world;
    SIM_CHECK(w, TC_MAX(message->term, message->copy.term) <= node->disk.copy.term,
              "n%" PRIu64 " mentions a term that is not on its disk", node->id);
    bool needs_disk = message->kind == TC_REPLICA_MESSAGE_CHUNK;
    for (size_t i = 0; i < message->entry_count; i++) {
        if (message->entries[i].batch == NULL) {
            needs_disk = true;
        } else {
            sim_model_identify(w, &message->entries[i]);
        }
    }
    size_t slot = pack(w, message);
    if (needs_disk) {
        sim_in_process(node, delay_ms(w, sim_chance(w, w->weather.delay_load)), load, slot);
    } else {
        transmit(w, node, slot);
    }
}

void sim_network_free(sim_world *w)
{
    TC_EACH (packet, &w->packets) {
        if ((*packet)->in_use) {
            tc_replica_message_release(&(*packet)->message);
        }
        free(*packet);
    }
    TC_VEC_FREE(&w->packets);
    TC_VEC_FREE(&w->free_packets);
}
