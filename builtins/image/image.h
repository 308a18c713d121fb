// An image is a pointer to its pixels, and a sampler is its CLK_ bits. src/opencl/image.ts is the host's side of this.
//
// The functions named __glasscl_image_* stay out of line until a kernel's formats and samplers are known. They are
// then inlined from the outside in, so the code for other formats is never copied.
#pragma once
#include "common.h"

enum Field { FORMAT, WIDTH, HEIGHT, SLICES, ROW_PITCH, SLICE_PITCH };

/** A field of the image's descriptor. Pitches count pixels. The layers of an array are its slices. */
__attribute__((const)) int __glasscl_image_field(global const void* pixels, enum Field field);

// The parts of a format. A source is the channel that gives a component of the colour, or one of these two.
enum { SOURCE_ZERO = 4, SOURCE_ONE = 5 };
#define SOURCE_OF(format, component) (((format) >> (3 * (component))) & 7)
#define CHANNELS_OF(format) (((format) >> 12) & 7)
#define CHANNEL_BYTES_OF(format) (((format) >> 15) & 7)
#define ORDER_OF(format) (CLK_R + (((format) >> 18) & 31))
#define TYPE_OF(format) (CLK_SNORM_INT8 + (((format) >> 23) & 15))

/**
 * `axes` is how many of x, y and z are filtered and addressed. With fewer than 3, z is a layer. A colour travels as
 * the bits of four floats if `asFloat`, else of four integers.
 */
uint4 __glasscl_image_fetch(global const void* pixels, int format, int sampler, int3 at, int axes, bool asFloat);
uint4 __glasscl_image_sample(global const void* pixels, int format, int sampler, float3 at, int axes, bool asFloat);
void __glasscl_image_store(global void* pixels, int format, int3 at, uint4 colour, bool asFloat);

#define LATE __attribute__((noinline))
#define HELPER static inline __attribute__((always_inline))

HELPER int3 sizeOf(global const void* pixels) {
  return (int3)(
    __glasscl_image_field(pixels, WIDTH), __glasscl_image_field(pixels, HEIGHT), __glasscl_image_field(pixels, SLICES));
}

/** The host refuses an image whose pixels an int could not count. */
HELPER int indexOf(global const void* pixels, int x, int y, int z) {
  return x + y * __glasscl_image_field(pixels, ROW_PITCH) + z * __glasscl_image_field(pixels, SLICE_PITCH);
}

HELPER bool isWithin(int coordinate, int size) { return (uint)coordinate < (uint)size; }

HELPER bool isUnsignedNormal(int format) { return TYPE_OF(format) == CLK_UNORM_INT8 | TYPE_OF(format) == CLK_UNORM_INT16; }
HELPER bool isSignedNormal(int format) { return TYPE_OF(format) <= CLK_SNORM_INT16; }
HELPER bool isSigned(int format) {
  return isSignedNormal(format) | (TYPE_OF(format) >= CLK_SIGNED_INT8 & TYPE_OF(format) <= CLK_SIGNED_INT32);
}

/** The largest value of an integer channel. */
HELPER uint highestOf(int format) { return UINT_MAX >> (32 - 8 * CHANNEL_BYTES_OF(format) + isSigned(format)); }
