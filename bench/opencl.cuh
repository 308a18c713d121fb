// Enough of OpenCL C for nvcc to build the benchmark's workloads, with src/bench/nvcc.ts. It is no general port.
#include <cfloat>
#include <cmath>

typedef unsigned char uchar;
#define EACH for (int i = 0; i < N; i++)
#define INLINE __device__ __forceinline__

template <class T, int N> struct alignas(sizeof(T) * (N == 3 ? 4 : N)) Vector {
  union {
    T lanes[N];
    struct { T x, y, z, w; };
  };
  Vector() = default;
  INLINE Vector(T all) { EACH lanes[i] = all; }
  INLINE Vector(T x, T y, T z) : lanes{x, y, z} {}
  INLINE Vector(Vector<T, 3> first, T w) : lanes{first.x, first.y, first.z, w} {}
  INLINE Vector<T, 3> xyz() const { return {x, y, z}; }

#define OPERATOR(sign) \
  friend INLINE Vector& operator sign##=(Vector& a, Vector b) { EACH a.lanes[i] sign##= b.lanes[i]; return a; } \
  friend INLINE Vector operator sign(Vector a, Vector b) { return a sign##= b; }
  OPERATOR(+) OPERATOR(-) OPERATOR(*) OPERATOR(^)
  friend INLINE Vector operator~(Vector a) { return a ^ ~T(0); }
};

#define float3 Float3
#define float4 Float4
#define uchar4 Uchar4
typedef Vector<float, 3> float3;
typedef Vector<float, 4> float4;
typedef Vector<uchar, 4> uchar4;
typedef Vector<uint, 16> uint16;

INLINE int clamp(int x, int low, int high) { return min(max(x, low), high); }
INLINE uint bitselect(uint a, uint b, uint c) { return (a & ~c) | (b & c); }
INLINE uint rotate(uint x, uint count) { return __funnelshift_l(x, x, count); }
INLINE float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
INLINE float3 normalize(float3 a) { return a * rsqrtf(dot(a, a)); }

#define BY_LANE(Result, signature, N, value) \
  INLINE Result signature { Result result; for (int i = 0; i < N; i++) result.lanes[i] = value; return result; }
BY_LANE(uint16, rotate(uint16 a, uint16 b), 16, rotate(a.lanes[i], b.lanes[i]))
BY_LANE(float4, fabs(float4 a), 4, fabsf(a.lanes[i]))
BY_LANE(float4, convert_float4(uchar4 a), 4, a.lanes[i])
BY_LANE(uchar4, convert_uchar4_sat(float4 a), 4, min(__float2uint_rz(a.lanes[i]), 255u))

#define QUERY(name, special) \
  INLINE size_t get_##name(int axis) { return axis == 0 ? special.x : axis == 1 ? special.y : special.z; }
QUERY(local_id, threadIdx) QUERY(group_id, blockIdx) QUERY(local_size, blockDim) QUERY(num_groups, gridDim)
INLINE size_t get_global_id(int axis) { return get_group_id(axis) * get_local_size(axis) + get_local_id(axis); }
INLINE size_t get_global_size(int axis) { return get_num_groups(axis) * get_local_size(axis); }

extern __shared__ __align__(128) char local_arguments[];

#define barrier(flags) __syncthreads()
#define atomic_add atomicAdd
#define atomic_inc(pointer) atomicAdd(pointer, 1)
