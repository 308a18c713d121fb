// Pipes, under the names that clang calls. A pipe is a ring of packets, with counts of how many were ever read and
// written. A launch only reads a pipe or only writes it, so the other count stands still, and there is nothing to
// commit before the launch ends.
#include "common.h"

typedef global void* Pipe;
// The slot of the first packet in the low half, and the number of packets in the high half.
typedef ulong Reservation;
#define NO_RESERVATION ULONG_MAX
#define AS_ID(reservation) __builtin_astype(reservation, reserve_id_t)
#define AS_RESERVATION(id) __builtin_astype(id, Reservation)

// The target's pipe layout gives these.
__attribute__((const)) global ulong* __glasscl_pipe_capacity(Pipe ring);
__attribute__((const)) global ulong* __glasscl_pipe_read(Pipe ring);
__attribute__((const)) global ulong* __glasscl_pipe_written(Pipe ring);
__attribute__((const)) global char* __glasscl_pipe_packets(Pipe ring);

#define CAPACITY (*__glasscl_pipe_capacity(ring))
#define COUNTER(WRITES) ((global atomic_ulong*)(WRITES ? __glasscl_pipe_written(ring) : __glasscl_pipe_read(ring)))
#define RELAXED memory_order_relaxed

// How far a launch may take its counter.
static ulong limit_of(Pipe ring, bool writes) {
  return writes ? *__glasscl_pipe_read(ring) + CAPACITY : *__glasscl_pipe_written(ring);
}

static uint wrap(Pipe ring, ulong slot) { return slot >= CAPACITY ? slot - CAPACITY : slot; }

// Gives where the packets start, or the limit if they do not fit. It stays a call, since a kernel with a loop on an
// atomic is not vectorised.
static __attribute__((noinline)) ulong take_several(global atomic_ulong* counter, uint count, ulong limit) {
  ulong start = atomic_load_explicit(counter, RELAXED);
  do {
    if (start + count > limit) return limit;
  } while (!atomic_compare_exchange_weak_explicit(counter, &start, start + count, RELAXED, RELAXED));
  return start;
}

static Reservation reserve(Pipe ring, uint count, bool writes) {
  ulong limit = limit_of(ring, writes), start;
  if (count == 1) {
    // Only a counter that is at its limit overshoots, so no other reservation fails because of it.
    start = atomic_fetch_add_explicit(COUNTER(writes), 1UL, RELAXED);
    if (start >= limit) atomic_fetch_sub_explicit(COUNTER(writes), 1UL, RELAXED);
  } else {
    start = take_several(COUNTER(writes), count, limit);
  }
  if (start >= limit) return NO_RESERVATION;
  // start % CAPACITY, with a division that is the same for every work-item.
  return (ulong)count << 32 | wrap(ring, limit % CAPACITY + CAPACITY - (limit - start));
}

static int transfer(Pipe ring, Reservation reservation, uint index, void* packet, uint size, bool writes) {
  if (reservation == NO_RESERVATION || index >= reservation >> 32) return -1;
  global char* slot = __glasscl_pipe_packets(ring) + (ulong)wrap(ring, (uint)reservation + (ulong)index) * size;
  if (writes) __builtin_memcpy(slot, packet, size);
  else __builtin_memcpy(packet, slot, size);
  return 0;
}

static uint packet_count(Pipe ring, bool writes) {
  ulong limit = limit_of(ring, writes);
  ulong left = __builtin_elementwise_sub_sat(limit, atomic_load_explicit(COUNTER(writes), RELAXED));
  return writes ? CAPACITY - left : left;
}

#define PACKET uint size, uint alignment
#define END(VERB, ACCESS, WRITES) \
  int __##VERB##_pipe_2(Pipe ring, void* packet, PACKET) { \
    return transfer(ring, reserve(ring, 1, WRITES), 0, packet, size, WRITES); \
  } \
  int __##VERB##_pipe_4(Pipe ring, reserve_id_t id, uint index, void* packet, PACKET) { \
    return transfer(ring, AS_RESERVATION(id), index, packet, size, WRITES); \
  } \
  reserve_id_t __reserve_##VERB##_pipe(Pipe ring, uint count, PACKET) { return AS_ID(reserve(ring, count, WRITES)); } \
  reserve_id_t __work_group_reserve_##VERB##_pipe(Pipe ring, uint count, PACKET) { \
    return AS_ID(work_group_broadcast(get_local_linear_id() == 0 ? reserve(ring, count, WRITES) : 0, 0, 0, 0)); \
  } \
  reserve_id_t __sub_group_reserve_##VERB##_pipe(Pipe ring, uint count, PACKET) { \
    return AS_ID(sub_group_broadcast(get_sub_group_local_id() == 0 ? reserve(ring, count, WRITES) : 0, 0)); \
  } \
  void __commit_##VERB##_pipe(Pipe ring, reserve_id_t id, PACKET) {} \
  void __work_group_commit_##VERB##_pipe(Pipe ring, reserve_id_t id, PACKET) {} \
  void __sub_group_commit_##VERB##_pipe(Pipe ring, reserve_id_t id, PACKET) {} \
  uint __get_pipe_num_packets_##ACCESS(Pipe ring, PACKET) { return packet_count(ring, WRITES); } \
  uint __get_pipe_max_packets_##ACCESS(Pipe ring, PACKET) { return CAPACITY; }
END(read, ro, false)
END(write, wo, true)

BUILTIN bool is_valid_reserve_id(reserve_id_t id) { return AS_RESERVATION(id) != NO_RESERVATION; }
