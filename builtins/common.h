// What every unit of the built-in library shares: the primitives that a target lowers, and lists of types.
//
// A unit need define only scalar overloads with private pointers. The linker derives the rest lane by lane, and
// computes half overloads in float. An overload that is defined here wins over a derived one.
#pragma once
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define BUILTIN __attribute__((overloadable))

__attribute__((const)) ulong __glasscl_global_id(uint dimension);
__attribute__((const)) ulong __glasscl_local_id(uint dimension);
__attribute__((const)) ulong __glasscl_group_id(uint dimension);
__attribute__((const)) ulong __glasscl_global_size(uint dimension);
__attribute__((const)) ulong __glasscl_local_size(uint dimension);
__attribute__((const)) ulong __glasscl_enqueued_local_size(uint dimension);
__attribute__((const)) ulong __glasscl_num_groups(uint dimension);
__attribute__((const)) ulong __glasscl_global_offset(uint dimension);
__attribute__((const)) uint __glasscl_work_dim(void);
__attribute__((const)) float __glasscl_rsqrt_estimate(float x);
__attribute__((const)) float __glasscl_reciprocal_estimate(float x);
void __glasscl_barrier(uint flags);

static inline uint group_size(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

// The size of sub-groups in a group with rows of this length, as sub-group.cl explains.
static inline uint sub_group_span(uint row, uint rows, uint lanes) {
  return rows > 1 ? __builtin_elementwise_min(lanes, row & -row) : lanes;
}

// Each list calls DEFINE once for each of its members, which comes first among the arguments.
#define EACH_VECTOR_WIDTH(DEFINE, ...) \
  DEFINE(2, __VA_ARGS__) DEFINE(3, __VA_ARGS__) DEFINE(4, __VA_ARGS__) DEFINE(8, __VA_ARGS__) DEFINE(16, __VA_ARGS__)
#define EACH_WIDTH(DEFINE, ...) DEFINE(, __VA_ARGS__) EACH_VECTOR_WIDTH(DEFINE, __VA_ARGS__)

// These give a type, then the signed and the unsigned integer of its size.
#define EACH_SIGNED(DEFINE) \
  DEFINE(char, char, uchar) DEFINE(short, short, ushort) DEFINE(int, int, uint) DEFINE(long, long, ulong)
#define EACH_UNSIGNED(DEFINE) \
  DEFINE(uchar, char, uchar) DEFINE(ushort, short, ushort) DEFINE(uint, int, uint) DEFINE(ulong, long, ulong)
#define EACH_INTEGER(DEFINE) EACH_SIGNED(DEFINE) EACH_UNSIGNED(DEFINE)
#define EACH_FLOAT(DEFINE) DEFINE(half, short, ushort) DEFINE(float, int, uint) DEFINE(double, long, ulong)
#define EACH_TYPE(DEFINE) EACH_INTEGER(DEFINE) EACH_FLOAT(DEFINE)

// The limits of an integer type.
#define BITS(T) (8 * sizeof(T))
#define IS_SIGNED(T) ((T)-1 < 0)
#define HIGHEST(T) ((T)(ULONG_MAX >> (64 - BITS(T) + IS_SIGNED(T))))
#define LOWEST(T) ((T)~HIGHEST(T))
