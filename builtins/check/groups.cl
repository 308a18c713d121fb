// Follows each work-item from its start, through barriers and async copies, to its end.
#include "state.h"

CALLED void __glasscl_check_start(global Launch* launch, ulong group, ulong item, ulong x) {
  if (launch->turn_count == 0 || current_group(launch) != group) {
    ulong now = ++launch->now;
    launch->turns[launch->turn_count++] = (Turn){now, group};
    launch->group_start = launch->last_barrier = launch->fenced[0] = launch->fenced[1] = now;
    launch->barriers = launch->diverged = launch->arrivals[0].barriers = launch->arrivals[1].barriers = 0;
    launch->seen[0] = launch->seen[1] = launch->acquired[0] = launch->acquired[1] = 0;
    __builtin_memset(launch->local_unset, 0xff, launch->local_bytes);
  }
  launch->items[item] = (Item){.sub_group = item - (x & (launch->sub_group_size - 1))};
}

HELPER ulong this_group(void) {
  ulong row = __glasscl_group_id(2) * __glasscl_num_groups(1) + __glasscl_group_id(1);
  return row * __glasscl_num_groups(0) + __glasscl_group_id(0);
}

bool __glasscl_check_is_first_or_last(void) {
  return this_group() == 0 | this_group() == __glasscl_num_groups(0) * __glasscl_num_groups(1) * __glasscl_num_groups(2) - 1;
}

ulong __glasscl_check_enter(void) {
  __glasscl_check_start(LAUNCH, this_group(), this_item(), __glasscl_local_id(0));
  return this_item();
}

CALLED static void report(global Launch* launch, enum Kind kind, ulong site, ulong item, ulong other_site, ulong other) {
  global Finding* finding = __glasscl_check_count(launch, kind, site, other_site);
  if (!finding) return;
  finding->item = __glasscl_check_position(launch, current_group(launch), item);
  finding->other_item = __glasscl_check_position(launch, current_group(launch), other);
}

// A work-item may pass a barrier and end before the next one has passed it, so two arrivals are kept.
HELPER void arrive(global Launch* launch, ulong site, ulong item) {
  global Item* me = launch->items + item;
  global Arrival* first = launch->arrivals + (++me->barriers & 1);
  if (first->barriers < me->barriers) *first = (Arrival){me->barriers, site, item, me->copies, me->copy_site};
  else if (RARELY(first->barriers > me->barriers || first->site != site)) {
    if (!launch->diverged++) report(launch, DIVERGENCE, site, item, first->site, first->item);
  } else if (RARELY(first->copies != me->copies) && !launch->diverged++) {
    if (me->copies) report(launch, UNEQUAL_COPY, me->copy_site, item, first->copy_site, first->item);
    else report(launch, UNEQUAL_COPY, first->copy_site, first->item, 0, item);
  }
  me->copies = me->copy_site = 0;
}

// It is called after the barrier, so the first call knows that every work-item has done all that came before.
CALLED void __glasscl_check_pass(global Launch* launch, ulong site, ulong item, ulong flags) {
  arrive(launch, site, item);
  if (launch->barriers >= launch->items[item].barriers) return;
  launch->barriers++;
  launch->last_barrier = ++launch->now;
  if (flags & CLK_GLOBAL_MEM_FENCE) launch->fenced[0] = launch->now;
  if (flags & CLK_LOCAL_MEM_FENCE) launch->fenced[1] = launch->now;
  launch->acquired[0] = launch->seen[0], launch->acquired[1] = launch->seen[1];
}

void __glasscl_check_barrier(ulong site, ulong item, ulong flags) { __glasscl_check_pass(LAUNCH, site, item, flags); }

// A sub-group runs in lockstep. Its first work-item keeps the time of the last barrier that any of them passed.
CALLED void __glasscl_check_pass_sub_group(global Launch* launch, ulong item) {
  global Item *me = launch->items + item, *first = launch->items + me->sub_group;
  if (first->passed_barriers < ++me->sub_group_barriers) first->passed_barriers++, first->passed_fence = ++launch->now;
  me->sub_group_fence = first->passed_fence;
  if (me->clock < me->sub_group_fence) me->clock = me->sub_group_fence;
}

void __glasscl_check_sub_group_barrier(ulong item) { __glasscl_check_pass_sub_group(LAUNCH, item); }

CALLED void __glasscl_check_end(global Launch* launch, ulong site, ulong item) {
  arrive(launch, site, item);
  for (ulong pending = item == 1 && !launch->diverged ? launch->items[item].pending : 0; pending; pending &= pending - 1) {
    report(launch, PENDING_COPY, launch->event_sites[__builtin_ctzl(pending)], item, 0, item);
  }
}

void __glasscl_check_leave(ulong site, ulong item) { __glasscl_check_end(LAUNCH, site, item); }

CALLED ulong __glasscl_check_start_copy(global Launch* launch, ulong site, ulong item, ulong hash, ulong event) {
  global Item* me = launch->items + item;
  me->copies = ((me->copies ^ hash) * 0x9E3779B97F4A7C15UL + site) << 1 | 1;
  me->copy_site = site;
  if (!event) event = me->events++ % 64 + 1;
  me->pending |= 1UL << (event - 1);
  launch->event_sites[(event - 1) % 64] = site;
  return event;
}

// Gives the copy's event. `hash` stands for its other arguments.
ulong __glasscl_check_copy(ulong site, ulong hash, ulong event) {
  return __glasscl_check_start_copy(LAUNCH, site, this_item(), hash, event);
}

CALLED void __glasscl_check_end_copies(global Item* me, ulong count, const ulong* events) {
  for (ulong index = 0; events && index < count; index++) {
    if (events[index]) me->pending &= ~(1UL << (events[index] - 1));
  }
}

void __glasscl_check_wait(ulong item, ulong count, const ulong* events) {
  __glasscl_check_end_copies(LAUNCH->items + item, count, events);
}
