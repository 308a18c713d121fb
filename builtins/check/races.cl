// Finds data races. Each piece of shared memory remembers two writers and two readers that nothing orders, which is
// enough for any later access to meet one that is not its own.
#include "state.h"

// A cell is an access: its time, its work-item, its site, and in a first cell whether there is a second one.
#define CELL(time, item, site) ((time) << 31 | (item) << 17 | (site) << 1)
#define TIME_OF(cell) ((cell) >> 31)
#define ITEM_OF(cell) ((cell) >> 17 & 0x3fff)
#define SITE_OF(cell) ((cell) >> 1 & 0xffff)
#define HAS_SECOND 1

HELPER ulong turn_at(global const Launch* launch, ulong time) {
  ulong low = 0, high = launch->turn_count - 1;
  while (low < high) {
    ulong middle = (low + high + 1) / 2;
    if (launch->turns[middle].start <= time) low = middle;
    else high = middle - 1;
  }
  return low;
}

HELPER global Release* release_of(global const Launch* launch, ulong turn, ulong item, int reach) {
  ulong items = launch->local_size[0] * launch->local_size[1] * launch->local_size[2] + 1;
  return launch->releases + 2 * (turn * items + item) + reach;
}

HELPER bool shares_sub_group(global const Launch* launch, ulong cell, ulong item) {
  return TIME_OF(cell) >= launch->group_start && launch->items[ITEM_OF(cell)].sub_group == launch->items[item].sub_group;
}

// Whether an access was released, by its work-item or for its group, and this work-item has acquired that.
CALLED static bool was_acquired(global const Launch* launch, ulong cell, ulong item) {
  int reach = TIME_OF(cell) < launch->group_start;
  ulong acquired = launch->items[item].acquired[reach] | launch->acquired[reach];
  if (!acquired) return false;
  ulong turn = turn_at(launch, TIME_OF(cell));
  Release own = *release_of(launch, turn, ITEM_OF(cell), reach), group = *release_of(launch, turn, 0, reach);
  return (own.time > TIME_OF(cell) && own.channels & acquired) || (group.time > TIME_OF(cell) && group.channels & acquired);
}

HELPER bool happens_before(global const Launch* launch, ulong fenced, bool is_local, ulong cell, ulong item) {
  ulong time = TIME_OF(cell);
  if (time >= launch->group_start ? time < fenced || ITEM_OF(cell) == item : is_local) return true;
  if (time < launch->items[item].sub_group_fence && shares_sub_group(launch, cell, item)) return true;
  return launch->releases && was_acquired(launch, cell, item);
}

// Two accesses that nothing orders are a race, unless both are atomic and each one's scope includes the other. It is reported.
CALLED static bool is_race(global Launch* launch, ulong cell, ulong site, ulong item, ulong object, ulong offset) {
  bool same_group = TIME_OF(cell) >= launch->group_start;
  uchar scope = __builtin_elementwise_min(launch->scopes[site], launch->scopes[SITE_OF(cell)]);
  if (scope == DEVICE || (scope == GROUP && same_group) || launch->diverged) return false;
  if (scope == SUB_GROUP && shares_sub_group(launch, cell, item)) return false;
  global Finding* finding = __glasscl_check_count(launch, RACE, site, SITE_OF(cell));
  if (!finding) return true;
  finding->item = __glasscl_check_position(launch, current_group(launch), item);
  finding->other_item = __glasscl_check_position(launch, launch->turns[turn_at(launch, TIME_OF(cell))].group, ITEM_OF(cell));
  finding->object = object;
  finding->details[0] = offset;
  finding->details[1] = same_group && TIME_OF(cell) < launch->last_barrier;
  return true;
}

HELPER void touch(global Launch* launch, ulong site, ulong item, ulong id, ulong offset, ulong bytes, bool writes,
                  bool meets_writers) {
  global Object* object = OBJECT(launch, id);
  bool is_local = object->is_local;
  ulong fenced = launch->fenced[is_local], plane = object->plane, grain = object->grain;
  ulong mine = CELL(__builtin_elementwise_max(launch->items[item].clock, launch->last_barrier), item, site);
  object->low = __builtin_elementwise_min(object->low, offset);
  object->high = __builtin_elementwise_max(object->high, offset + bytes);
#define IS_ORDERED(cell) happens_before(launch, fenced, is_local, cell, item)
#define RACES(cell) (!IS_ORDERED(cell) && is_race(launch, cell, site, item, id, at))
#define MEET(first) (void)(*(first) && !RACES(*(first)) && *(first) & HAS_SECOND && RACES((first)[2 * plane]))

  for (ulong at = offset; at < offset + bytes; at += 1UL << grain) {
    global ulong *writer = object->cells + (at >> grain), *reader = writer + plane, *own = writes ? writer : reader;
    if (meets_writers) MEET(writer);
    if (writes) MEET(reader);
    // An access stands for an earlier one only if all that races with that one would race with it too.
    ulong first = *own;
    bool replaces = !first || (is_local && TIME_OF(first) < fenced) ||
                    (IS_ORDERED(first) && launch->scopes[site] <= launch->scopes[SITE_OF(first)]);
    if (replaces) *own = mine | (first & HAS_SECOND);
    else *own = first | HAS_SECOND, own[2 * plane] = mine;
  }
}

CALLED void __glasscl_check_touch_to_read(global Launch* launch, ulong site, ulong item, ulong id, ulong offset, ulong bytes) {
  touch(launch, site, item, id, offset, bytes, false, true);
}

CALLED void __glasscl_check_touch_to_write(global Launch* launch, ulong site, ulong item, ulong id, ulong offset,
                                           ulong bytes, bool is_same) {
  touch(launch, site, item, id, offset, bytes, true, !is_same || launch->reports_same_values);
}

void __glasscl_check_read(ulong site, ulong item, ulong id, ulong offset, ulong bytes) {
  if (OBJECT(LAUNCH, id)->cells) __glasscl_check_touch_to_read(LAUNCH, site, item, id, offset, bytes);
}

void __glasscl_check_write(ulong site, ulong item, ulong id, ulong offset, ulong bytes, bool is_same) {
  if (OBJECT(LAUNCH, id)->cells) __glasscl_check_touch_to_write(LAUNCH, site, item, id, offset, bytes, is_same);
}

// Each of these says whether a write changes nothing. It also does the write, for the next lane of a vector to see.
#define STORE(T, BYTES) \
  CALLED bool __glasscl_check_store##BYTES(void* to, T value) { \
    T old; \
    __builtin_memcpy(&old, to, BYTES); \
    __builtin_memcpy(to, &value, BYTES); \
    return old == value; \
  }
STORE(uchar, 1) STORE(ushort, 2) STORE(uint, 4) STORE(ulong, 8)

// A step of 0 fills.
CALLED bool __glasscl_check_store_bytes(uchar* to, const uchar* from, ulong step, ulong bytes) {
  bool same = true;
  for (ulong index = 0; index < bytes; index++) same &= to[index] == from[index * step], to[index] = from[index * step];
  return same;
}

enum { READS = 1, WRITES = 2, ACQUIRES = 4, RELEASES = 8, REACHES_DEVICE = 16 };

// An atomic access or a fence. What a fence releases, a later atomic write publishes; what an atomic read saw, a later
// fence or barrier acquires.
CALLED void __glasscl_check_exchange(global Launch* launch, ulong item, ulong address, ulong how) {
  global Item* me = launch->items + item;
  ulong channel = address / 4 % 64;
  if (how & RELEASES) me->clock = ++launch->now;
  _Pragma("nounroll") for (int reach = 0; reach <= !!(how & REACHES_DEVICE); reach++) {
    if (how & READS) launch->seen[reach] |= me->seen[reach] |= launch->carried[channel][reach];
    if (how & ACQUIRES) me->acquired[reach] |= me->seen[reach];
    if (how & RELEASES) {
      me->released[reach] = launch->now;
      // What it acquired within its group it passes on, and which accesses those were is not kept.
      me->released_for_group[reach] = reach && me->acquired[0] & ~me->acquired[1] ? launch->now : launch->fenced[0];
    }
    if (!(how & WRITES) || !me->released[reach]) continue;
    launch->carried[channel][reach] |= 1UL << channel | me->acquired[reach] | launch->acquired[reach];
    global Release *own = release_of(launch, launch->turn_count - 1, item, reach), *group = own - 2 * item;
    *own = (Release){me->released[reach], own->channels | 1UL << channel};
    *group = (Release){__builtin_elementwise_max(group->time, me->released_for_group[reach]), group->channels | 1UL << channel};
  }
}

void __glasscl_check_synchronise(ulong item, ulong address, ulong how) { __glasscl_check_exchange(LAUNCH, item, address, how); }
