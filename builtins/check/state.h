// What the checker knows during one launch. src/tools/check/layout.ts has the same structs, all of 64-bit words.
//
// Unless only bounds are checked, a launch runs on one thread, a work-group at a time, so none of this needs a lock.
// Time is a counter that ticks when a group starts, passes a barrier or releases. Work-items are numbered from 1 within
// their group, and 0 is the agent that carries out its async copies.
#pragma once
#include "common.h"

enum Kind { ACCESS, COORDINATE, UNSET, RACE, DIVERGENCE, UNEQUAL_COPY, PENDING_COPY };

// How far an atomic access or a fence reaches. An access that is not atomic is PLAIN.
enum Scope { PLAIN, ITEM, SUB_GROUP, GROUP, DEVICE };

// A buffer or a variable.
typedef struct {
  ulong start, bytes;
  // `bytes`, or 0 if the kernel may not read it, or may not write it.
  ulong readable, writable;
  // How far into it the kernel's pointer points.
  ulong lead;
  // The bits that hold no value, at `offset & unset_mask`. The mask is 0 for an object that is all set.
  global uchar* unset;
  ulong unset_mask;
  // For each byte of an element, whether an output must have a value there. It has `element` bytes.
  global const uchar* required;
  ulong element;
  // Who has touched each 2^grain bytes: `plane` cells each of writers, readers, second writers and second readers.
  global ulong* cells;
  ulong plane, grain, is_local;
  // The range of bytes that has been touched.
  ulong low, high;
  ulong image_size[3];
} Object;

// The first occurrence of a fault at a site, and how often it came. Items are given by their linear global ids.
typedef struct {
  ulong key, count;
  ulong item, other_item, object, details[2];
} Finding;

// Where synchronisation through atomics is recorded, index 0 is for the group, and 1 for the device. An atomic's
// address is folded to one of 64 channels, so a set of them is a word.
typedef struct {
  ulong clock, barriers;
  ulong sub_group, sub_group_barriers, sub_group_fence, passed_barriers, passed_fence;
  // When it last released, and how much of what the rest of its group did that covers.
  ulong released[2], released_for_group[2];
  ulong seen[2], acquired[2];
  // A hash of its async copies, the site of the last one, and a bit for each event that it has not waited for.
  ulong copies, copy_site, events, pending;
} Item;

// All that a work-item did before this time happens before whatever acquires one of the channels.
typedef struct {
  ulong time, channels;
} Release;

typedef struct {
  ulong start, group;
} Turn;

// The first work-item to come to its group's nth barrier, or to the end.
typedef struct {
  ulong barriers, site, item, copies, copy_site;
} Arrival;

typedef struct {
  ulong global_size[3], local_size[3], groups[3], sub_group_size, reports_same_values;
  global Finding* findings;
  ulong finding_room;
  ulong found;
  // The scope of each site.
  global const uchar* scopes;
  global Item* items;
  // The groups that have run, in order.
  global Turn* turns;
  // Two for each work-item of each turn.
  global Release* releases;
  // The `unset` bits of all local memory.
  global uchar* local_unset;
  ulong local_bytes, object_count;

  ulong now, turn_count, group_start, barriers, last_barrier, diverged;
  // When the group last passed a barrier for global memory, and for local memory.
  ulong fenced[2];
  ulong seen[2], acquired[2];
  Arrival arrivals[2];
  // The channels that acquiring a channel brings.
  ulong carried[64][2];
  // The site of the last async copy with each event.
  ulong event_sites[64];
} Launch;

typedef struct {
  Launch launch;
  ulong padding[512 - sizeof(Launch) / 8];
  Object objects[];
} State;

extern global State __glasscl_service_tool;
#define LAUNCH (&__glasscl_service_tool.launch)
#define OBJECT(launch, id) (((global State*)(launch))->objects + (id))

// What is inlined into the kernel stays small, and hands the state on: a function that stays a call cannot name it.
#define CALLED __attribute__((noinline))
#define HELPER static inline __attribute__((always_inline))
#define RARELY(condition) __builtin_expect(condition, 0)

// Counts a fault, and gives the finding to fill in if it is the first of its kind between these two sites.
global Finding* __glasscl_check_count(global Launch* launch, enum Kind kind, ulong site, ulong other_site);

// The linear global id of a work-item of a group.
ulong __glasscl_check_position(global const Launch* launch, ulong group, ulong item);

HELPER ulong current_group(global const Launch* launch) { return launch->turns[launch->turn_count - 1].group; }

HELPER ulong this_item(void) {
  ulong row = __glasscl_local_id(2) * __glasscl_enqueued_local_size(1) + __glasscl_local_id(1);
  return 1 + row * __glasscl_enqueued_local_size(0) + __glasscl_local_id(0);
}
