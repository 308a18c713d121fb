// Geometric functions. Only a vector whose squared length overflows or loses bits takes the path that rescales it.
#include "common.h"
#pragma OPENCL FP_CONTRACT ON

#define PRODUCTS(T) \
  BUILTIN T dot(T p, T q) { return p * q; } \
  BUILTIN T dot(T##2 p, T##2 q) { return p.y * q.y + dot(p.x, q.x); } \
  BUILTIN T dot(T##3 p, T##3 q) { return p.z * q.z + dot(p.xy, q.xy); } \
  BUILTIN T dot(T##4 p, T##4 q) { return p.w * q.w + dot(p.xyz, q.xyz); } \
  BUILTIN T##3 cross(T##3 p, T##3 q) { return p.yzx * q.zxy - p.zxy * q.yzx; } \
  BUILTIN T##4 cross(T##4 p, T##4 q) { return (T##4)(cross(p.xyz, q.xyz), 0); }
PRODUCTS(float)
PRODUCTS(double)

// Below TINY a square has lost bits. Multiplying by UP or DOWN brings any finite vector into range.
#define LENGTHS(N, T, TINY, UP, DOWN) \
  BUILTIN T length(T##N p) { \
    T square = dot(p, p); \
    if (__builtin_expect(square < TINY || square == INFINITY, 0)) { \
      T scale = square < TINY ? UP : DOWN; \
      return __builtin_elementwise_sqrt(dot(p * scale, p * scale)) / scale; \
    } \
    return __builtin_elementwise_sqrt(square); \
  } \
  BUILTIN T distance(T##N p, T##N q) { return length(p - q); } \
  BUILTIN T##N normalize(T##N p) { \
    T square = dot(p, p); \
    if (__builtin_expect(square < TINY || square == INFINITY, 0)) { \
      p *= square < TINY ? UP : DOWN; \
      square = dot(p, p); \
      if (square == 0) return p; \
      if (square == INFINITY) { \
        p = __builtin_elementwise_copysign(__builtin_elementwise_abs(p) == (T)INFINITY ? (T##N)1 : (T##N)0, p); \
        square = dot(p, p); \
      } \
    } \
    return p * rsqrt(square); \
  }

#define DEFINE(N) \
  LENGTHS(N, float, 0x1p-100f, 0x1p100f, 0x1p-66f) \
  LENGTHS(N, double, 0x1p-960, 0x1p700, 0x1p-514) \
  BUILTIN float fast_length(float##N p) { return __builtin_elementwise_sqrt(dot(p, p)); } \
  BUILTIN float fast_distance(float##N p, float##N q) { return fast_length(p - q); } \
  BUILTIN float##N fast_normalize(float##N p) { \
    float square = dot(p, p); \
    return square < FLT_MIN ? p : p * half_rsqrt(square); \
  } \
  BUILTIN half dot(half##N p, half##N q) { return dot(convert_float##N(p), convert_float##N(q)); } \
  BUILTIN half length(half##N p) { return fast_length(convert_float##N(p)); } \
  BUILTIN half distance(half##N p, half##N q) { return fast_distance(convert_float##N(p), convert_float##N(q)); } \
  BUILTIN half##N normalize(half##N p) { return convert_half##N(normalize(convert_float##N(p))); }
DEFINE()
DEFINE(2)
DEFINE(3)
DEFINE(4)

BUILTIN half3 cross(half3 p, half3 q) { return convert_half3(cross(convert_float3(p), convert_float3(q))); }
BUILTIN half4 cross(half4 p, half4 q) { return convert_half4(cross(convert_float4(p), convert_float4(q))); }
