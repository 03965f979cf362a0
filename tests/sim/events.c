/* events: simulated time and chance. */
#include "tests/sim/world.h"

enum {
    LOOK_MS = 50
};

size_t sim_below(sim_world *w, size_t end)
{
    return (size_t)(((tc_splitmix(&w->random) >> 32) * end) >> 32);
}

int64_t sim_between(sim_world *w, int64_t min, int64_t max)
{
    return min + (int64_t)sim_below(w, (size_t)(max - min + 1));
}

bool sim_chance(sim_world *w, unsigned percent)
{
    return percent > 0 && sim_below(w, 100) < percent;
}

static bool precedes(const sim_event *a, const sim_event *b)
{
    return a->at_ms != b->at_ms ? a->at_ms < b->at_ms : a->order < b->order;
}

static void push(sim_world *w, sim_event event)
{
    event.order = ++w->order;
    SIM_MUST(TC_RESERVE(&w->events, 1));
    sim_event *heap = w->events.items;
    size_t at = w->events.count++;
    for (; at > 0 && precedes(&event, &heap[(at - 1) / 2]); at = (at - 1) / 2) {
        heap[at] = heap[(at - 1) / 2];
    }
    heap[at] = event;
}

static sim_event pop(sim_world *w)
{
    sim_event *heap = w->events.items;
    size_t count = --w->events.count, at = 0;
    sim_event first = heap[0], last = heap[count];
    for (size_t child = 1; child < count; child = 2 * at + 1) {
        child += child + 1 < count && precedes(&heap[child + 1], &heap[child]);
        if (!precedes(&heap[child], &last)) {
            break;
        }
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = last;
    return first;
}

void sim_after(sim_world *w, int64_t delay_ms, sim_action *action, sim_node *node, size_t arg)
{
    push(w, (sim_event){w->now_ms + delay_ms, 0, action, node, arg, 0});
}

void sim_in_process(sim_node *node, int64_t delay_ms, sim_action *action, size_t arg)
{
    push(node->world,
         (sim_event){node->world->now_ms + delay_ms, 0, action, node, arg, node->life});
}

static void dispatch(sim_world *w, sim_event event)
{
    sim_node *node = event.node;
    if (event.life != 0 && event.life != node->life) {
        return;
    }
    if (event.life != 0 && w->now_ms < node->until.paused) {
        event.at_ms = node->until.paused + sim_between(w, 0, 3);
        push(w, event);
        return;
    }
    w->counts.events++;
    event.action(w, node, event.arg);
    if (node != NULL && node->read_count > 0 && w->now_ms >= node->until.paused) {
        sim_clients_finish_reads(node);
    }
}

void sim_run(sim_world *w, int64_t duration_ms)
{
    int64_t end_ms = w->now_ms + duration_ms;
    while (w->verdict == SIM_PASSED && w->events.count > 0 && w->events.items[0].at_ms <= end_ms) {
        sim_event event = pop(w);
        w->now_ms = event.at_ms;
        dispatch(w, event);
    }
    w->now_ms = end_ms;
}

bool sim_run_until(sim_world *w, bool (*condition)(sim_world *), int64_t limit_ms)
{
    for (int64_t end_ms = w->now_ms + limit_ms; w->verdict == SIM_PASSED; sim_run(w, LOOK_MS)) {
        if (condition(w)) {
            return true;
        }
        if (w->now_ms >= end_ms) {
            break;
        }
    }
    return false;
}
