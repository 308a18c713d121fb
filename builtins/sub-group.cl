// Sub-groups. A target runs work-items in bundles of lanes along x, and gives them primitives that look across a
// bundle. A sub-group is a whole bundle, except in a group of several rows that are not whole bundles: there it is
// the largest power of two that divides a row, so that sub-groups are all of one size.
#include "common.h"

#define ACROSS_LANES __attribute__((const, convergent))
__attribute__((const)) uint __glasscl_lanes_count(void);
// The others end with that count.
#define WIDTH __glasscl_lanes_count()
void __glasscl_lanes_barrier(uint width);
// A bit for each active lane in which the predicate holds.
ACROSS_LANES ulong __glasscl_lanes_ballot(bool predicate, uint width);

BUILTIN uint get_max_sub_group_size(void) {
  uint row = get_enqueued_local_size(0), rows = get_enqueued_local_size(1) * get_enqueued_local_size(2);
  return sub_group_span(row, rows, WIDTH);
}

#define SPAN get_max_sub_group_size()
#define X ((uint)get_local_id(0))

static uint spans_in(uint items) { return (items + SPAN - 1) >> __builtin_ctz(SPAN); }

BUILTIN uint get_sub_group_local_id(void) { return X & (SPAN - 1); }
BUILTIN uint get_sub_group_size(void) { return __builtin_elementwise_min(SPAN, (uint)get_local_size(0) - (X & -SPAN)); }
BUILTIN uint get_num_sub_groups(void) { return spans_in(get_local_size(0)) * get_local_size(1) * get_local_size(2); }

BUILTIN uint get_enqueued_num_sub_groups(void) {
  return spans_in(get_enqueued_local_size(0)) * get_enqueued_local_size(1) * get_enqueued_local_size(2);
}

BUILTIN uint get_sub_group_id(void) {
  uint row = get_local_id(2) * get_local_size(1) + get_local_id(1);
  return row * spans_in(get_local_size(0)) + (X >> __builtin_ctz(SPAN));
}

// The lane of its bundle at which this sub-group starts.
static uint first_lane(void) { return X & (WIDTH - 1) & -SPAN; }

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags) {
  atomic_work_item_fence(flags, memory_order_acq_rel, memory_scope_sub_group);
  __glasscl_lanes_barrier(WIDTH);
}

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
  if (scope == memory_scope_device || scope == memory_scope_all_devices) {
    atomic_work_item_fence(flags, memory_order_acq_rel, memory_scope_all_devices);
  }
  sub_group_barrier(flags);
}

// Votes and ballots

#define OWN_BIT (1UL << get_sub_group_local_id())
static ulong lowest_bits(uint count) { return ULONG_MAX >> (64 - count); }
static ulong ballot(bool predicate) { return __glasscl_lanes_ballot(predicate, WIDTH) >> first_lane() & lowest_bits(SPAN); }
static uint4 as_ballot(ulong bits) { return (uint4)((uint)bits, (uint)(bits >> 32), 0, 0); }
static ulong bits_of(uint4 mask) { return ((ulong)mask.y << 32 | mask.x) & lowest_bits(get_sub_group_size()); }

BUILTIN int sub_group_any(int predicate) { return ballot(predicate) != 0; }
BUILTIN int sub_group_all(int predicate) { return ballot(!predicate) == 0; }
BUILTIN int sub_group_non_uniform_any(int predicate) { return sub_group_any(predicate); }
BUILTIN int sub_group_non_uniform_all(int predicate) { return sub_group_all(predicate); }
BUILTIN int sub_group_elect(void) { return __builtin_ctzl(ballot(true)) == get_sub_group_local_id(); }

BUILTIN uint4 sub_group_ballot(int predicate) { return as_ballot(ballot(predicate)); }
BUILTIN int sub_group_inverse_ballot(uint4 mask) { return (bits_of(mask) & OWN_BIT) != 0; }
BUILTIN int sub_group_ballot_bit_extract(uint4 mask, uint index) { return mask[index / 32 % 4] >> index & 1; }
BUILTIN uint sub_group_ballot_bit_count(uint4 mask) { return __builtin_popcountl(bits_of(mask)); }
BUILTIN uint sub_group_ballot_inclusive_scan(uint4 mask) { return __builtin_popcountl(bits_of(mask) & (2 * OWN_BIT - 1)); }
BUILTIN uint sub_group_ballot_exclusive_scan(uint4 mask) { return __builtin_popcountl(bits_of(mask) & (OWN_BIT - 1)); }
BUILTIN uint sub_group_ballot_find_lsb(uint4 mask) { return __builtin_ctzg(bits_of(mask), -1); }
BUILTIN uint sub_group_ballot_find_msb(uint4 mask) { return 63 - __builtin_clzg(bits_of(mask), 64); }

#define MASK(NAME, BITS) \
  BUILTIN uint4 get_sub_group_##NAME##_mask(void) { return as_ballot((BITS) & lowest_bits(get_sub_group_size())); }
MASK(eq, OWN_BIT)
MASK(ge, -OWN_BIT)
MASK(gt, -2 * OWN_BIT)
MASK(le, 2 * OWN_BIT - 1)
MASK(lt, OWN_BIT - 1)

// Shuffles. Vectors are shuffled lane by lane.

#define SHUFFLES(T, S, U) \
  ACROSS_LANES T __glasscl_lanes_read_##T(T x, uint lane, uint width); \
  BUILTIN T sub_group_shuffle(T x, uint index) { \
    return __glasscl_lanes_read_##T(x, first_lane() + (index & (SPAN - 1)), WIDTH); \
  } \
  BUILTIN T sub_group_broadcast(T x, uint index) { return sub_group_shuffle(x, index); } \
  BUILTIN T sub_group_non_uniform_broadcast(T x, uint index) { return sub_group_shuffle(x, index); } \
  BUILTIN T sub_group_broadcast_first(T x) { return sub_group_shuffle(x, __builtin_ctzl(ballot(true))); } \
  BUILTIN T sub_group_shuffle_xor(T x, uint mask) { return sub_group_shuffle(x, X ^ mask); } \
  BUILTIN T sub_group_shuffle_up(T x, uint delta) { return sub_group_shuffle(x, X - delta); } \
  BUILTIN T sub_group_shuffle_down(T x, uint delta) { return sub_group_shuffle(x, X + delta); } \
  BUILTIN T sub_group_rotate(T x, int delta) { return sub_group_shuffle(x, X + delta); } \
  BUILTIN T sub_group_clustered_rotate(T x, int delta, uint cluster) { \
    return sub_group_shuffle(x, (X & -cluster) + ((X + delta) & (cluster - 1))); \
  } \
  BUILTIN int sub_group_non_uniform_all_equal(T x) { return sub_group_all(x == sub_group_broadcast_first(x)); }
EACH_TYPE(SHUFFLES)

// Reductions and scans, over aligned clusters of lanes. An inactive lane counts as the identity.

#define ARITHMETIC(KIND, OPERATION, T, IDENTITY) \
  ACROSS_LANES T __glasscl_lanes_##KIND##_##OPERATION##_##T(T x, T identity, uint cluster, uint width); \
  BUILTIN T sub_group_non_uniform_##KIND##_##OPERATION(T x) { \
    return __glasscl_lanes_##KIND##_##OPERATION##_##T(x, IDENTITY, SPAN, WIDTH); \
  }
#define EACH_KIND(DEFINE, ...) \
  DEFINE(reduce, __VA_ARGS__) DEFINE(scan_inclusive, __VA_ARGS__) DEFINE(scan_exclusive, __VA_ARGS__)
#define OPERATION(NAME, T, IDENTITY) \
  EACH_KIND(ARITHMETIC, NAME, T, IDENTITY) \
  BUILTIN T sub_group_clustered_reduce_##NAME(T x, uint cluster) { \
    return __glasscl_lanes_reduce_##NAME##_##T(x, IDENTITY, __builtin_elementwise_min(cluster, SPAN), WIDTH); \
  }
#define UNIFORM(KIND, NAME, T) \
  BUILTIN T sub_group_##KIND##_##NAME(T x) { return sub_group_non_uniform_##KIND##_##NAME(x); }

#define NUMBER_TYPE(T, LEAST, GREATEST) \
  OPERATION(add, T, 0) OPERATION(mul, T, 1) OPERATION(min, T, GREATEST) OPERATION(max, T, LEAST) \
  EACH_KIND(UNIFORM, add, T) EACH_KIND(UNIFORM, min, T) EACH_KIND(UNIFORM, max, T)
#define INTEGER_TYPE(T, S, U) \
  NUMBER_TYPE(T, LOWEST(T), HIGHEST(T)) OPERATION(and, T, (T)-1) OPERATION(or, T, 0) OPERATION(xor, T, 0)
#define FLOAT_TYPE(T, S, U) NUMBER_TYPE(T, -INFINITY, INFINITY)
EACH_INTEGER(INTEGER_TYPE)
EACH_FLOAT(FLOAT_TYPE)

#define LOGICAL_KIND(KIND, NAME, IDENTITY) \
  BUILTIN int sub_group_non_uniform_##KIND##_logical_##NAME(int predicate) { \
    return __glasscl_lanes_##KIND##_##NAME##_int(predicate != 0, IDENTITY, SPAN, WIDTH); \
  }
#define LOGICAL(NAME, IDENTITY) \
  EACH_KIND(LOGICAL_KIND, NAME, IDENTITY) \
  BUILTIN int sub_group_clustered_reduce_logical_##NAME(int predicate, uint cluster) { \
    return sub_group_clustered_reduce_##NAME((int)(predicate != 0), cluster); \
  }
LOGICAL(and, 1)
LOGICAL(or, 0)
LOGICAL(xor, 0)
