// The primitives of sub-group.cl on warps. Threads fill a warp row by row, so a sub-group is always an aligned run of
// its lanes, though not always at the place that it has in its bundle.
#include "nvptx.h"

#define LANE REGISTER(laneid)

// How far a thread's lane in the warp is past its lane in the bundle.
static uint displacement(uint width) { return LANE - (REGISTER(tid_x) & (width - 1)); }

// The aligned run of lanes that this thread is in.
static uint run_of(uint length) { return UINT_MAX >> (32 - length) << (LANE & -length); }

static uint shuffle_word(uint members, uint word, uint lane) {
  __asm__ volatile("shfl.sync.idx.b32 %0, %1, %2, 31, %3;" : "=r"(word) : "r"(word), "r"(lane), "r"(members));
  return word;
}

static ulong shuffle_bits(uint members, ulong bits, uint lane, uint bytes) {
  ulong low = shuffle_word(members, bits, lane);
  return bytes == 8 ? low | (ulong)shuffle_word(members, bits >> 32, lane) << 32 : low;
}

void NVPTX(converge)(void) { meet(run_of(get_max_sub_group_size())); }
void NVPTX(lanes_barrier)(uint width) { NVPTX(converge)(); }

ulong NVPTX(lanes_ballot)(bool predicate, uint width) {
  uint votes;
  __asm__ volatile("{ .reg .pred p; setp.ne.b32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }"
                   : "=r"(votes)
                   : "r"((uint)predicate), "r"(active_lanes()));
  return __builtin_rotateright32(votes, displacement(width));
}

enum { REDUCE, SCAN_INCLUSIVE, SCAN_EXCLUSIVE };
enum { ADD, MUL, MIN, MAX, AND, OR, XOR };

// A whole cluster combines its values in the order that a CPU does. One with inactive lanes goes lane by lane, since
// those cannot pass values on. `fold` is inlined once its kind and its operation are known.
#define FOLD(T, U, ARITHMETIC, LEAST, GREATEST) \
  static BUILTIN T from_lane(uint members, T x, uint lane) { \
    return as_##T((U)shuffle_bits(members, as_##U(x), lane, sizeof(T))); \
  } \
  static BUILTIN T combine(int operation, T x, T y) { \
    switch (operation) { \
      case ADD: return (ARITHMETIC)x + (ARITHMETIC)y; \
      case MUL: return (ARITHMETIC)x * (ARITHMETIC)y; \
      case MIN: return __builtin_elementwise_##LEAST(x, y); \
      case MAX: return __builtin_elementwise_##GREATEST(x, y); \
      case AND: return as_##T((U)(as_##U(x) & as_##U(y))); \
      case OR: return as_##T((U)(as_##U(x) | as_##U(y))); \
      default: return as_##T((U)(as_##U(x) ^ as_##U(y))); \
    } \
  } \
  static BUILTIN T fold_active(int kind, int operation, T x, T result, uint members) { \
    for (uint rest = members; rest; rest &= rest - 1) { \
      uint lane = __builtin_ctz(rest); \
      T other = from_lane(members, x, lane); \
      if (kind == REDUCE || lane < LANE + (kind == SCAN_INCLUSIVE)) result = combine(operation, result, other); \
    } \
    return result; \
  } \
  static BUILTIN T fold_whole(int kind, int operation, T x, T identity, uint cluster) { \
    uint members = run_of(cluster), place = LANE & (cluster - 1); \
    if (kind == SCAN_EXCLUSIVE) { \
      T below = from_lane(members, x, LANE - (place > 0)); \
      x = place > 0 ? below : identity; \
    } \
    for (uint step = 1; step < cluster; step *= 2) { \
      bool applies = kind == REDUCE || place >= step; \
      T other = from_lane(members, x, kind == REDUCE ? LANE ^ step : applies ? LANE - step : LANE); \
      if (applies) x = combine(operation, other, x); \
    } \
    return x; \
  } \
  static BUILTIN __attribute__((noinline)) T fold(int kind, int operation, T x, T identity, uint cluster) { \
    uint active = active_lanes(), members = active & run_of(cluster); \
    if (members == run_of(cluster)) x = fold_whole(kind, operation, x, identity, cluster); \
    else x = fold_active(kind, operation, x, identity, members); \
    meet(active); \
    return x; \
  } \
  T NVPTX(lanes_read_##T)(T x, uint lane, uint width) { return from_lane(active_lanes(), x, lane + displacement(width)); }

#define PRIMITIVE(name, KIND, OPERATION, T) \
  T NVPTX(lanes_##name##_##T)(T x, T identity, uint cluster, uint width) { return fold(KIND, OPERATION, x, identity, cluster); }
#define KINDS(name, ...) \
  PRIMITIVE(reduce_##name, REDUCE, __VA_ARGS__) \
  PRIMITIVE(scan_inclusive_##name, SCAN_INCLUSIVE, __VA_ARGS__) \
  PRIMITIVE(scan_exclusive_##name, SCAN_EXCLUSIVE, __VA_ARGS__)
#define NUMBER_TYPE(T) KINDS(add, ADD, T) KINDS(mul, MUL, T) KINDS(min, MIN, T) KINDS(max, MAX, T)
#define INTEGER_TYPE(T, S, U) FOLD(T, U, ulong, min, max) NUMBER_TYPE(T) KINDS(and, AND, T) KINDS(or, OR, T) KINDS(xor, XOR, T)
#define FLOAT_TYPE(T, S, U) FOLD(T, U, T, minimumnum, maximumnum) NUMBER_TYPE(T)
EACH_INTEGER(INTEGER_TYPE)
EACH_FLOAT(FLOAT_TYPE)
