// Reading: addressing, filtering, and turning a pixel's bytes into a colour.
#include "image.h"
#pragma OPENCL FP_CONTRACT ON

/** A pixel's channels in the order of memory, as integers. A pixel outside is zeros, which make the border colour. */
LATE uint4 __glasscl_image_channels(global const void* pixels, int format, int index, bool inside) {
  int bytes = CHANNEL_BYTES_OF(format), pixelBytes = bytes * CHANNELS_OF(format);
  uint4 words = 0;
  if (inside) {
    if (pixelBytes == 1) words.x = ((global const uchar*)pixels)[index];
    else if (pixelBytes == 2) words.x = ((global const ushort*)pixels)[index];
    else if (pixelBytes == 4) words.x = ((global const uint*)pixels)[index];
    else if (pixelBytes == 8) words.xy = ((global const uint2*)pixels)[index];
    else words = ((global const uint4*)pixels)[index];
  }
  if (bytes == 4) return words;
  uint4 raised = bytes == 1 ? words.xxxx << (uint4)(24, 16, 8, 0) : words.xxyy << (uint4)(16, 0, 16, 0);
  return isSigned(format) ? as_uint4(as_int4(raised) >> (32 - 8 * bytes)) : raised >> (32 - 8 * bytes);
}

LATE float __glasscl_image_from_srgb(float byte) {
  return byte <= 10 ? byte * (1 / 12.92f) : 255 * native_powr((byte + 14.025f) / 269.025f, 2.4f);
}

/** The channels as floats. Normalised ones are not scaled yet, which a filter then does once for all its pixels. */
LATE float4 __glasscl_image_values(global const void* pixels, int format, int index, bool inside) {
  uint4 channels = __glasscl_image_channels(pixels, format, index, inside);
  if (TYPE_OF(format) == CLK_FLOAT) return as_float4(channels);
  if (TYPE_OF(format) == CLK_HALF_FLOAT) return __builtin_convertvector(as_half4(__builtin_convertvector(channels, ushort4)), float4);
  if (TYPE_OF(format) == CLK_UNSIGNED_INT32) return __builtin_convertvector(channels, float4);
  int4 whole = as_int4(channels);
  if (isSignedNormal(format)) whole = __builtin_elementwise_max(whole, (int4)(-(int)highestOf(format)));
  float4 values = __builtin_convertvector(whole, float4);
  if (ORDER_OF(format) != CLK_sRGBA) return values;
  return (float4)(
    __glasscl_image_from_srgb(values.x), __glasscl_image_from_srgb(values.y), __glasscl_image_from_srgb(values.z), values.w);
}

HELPER uint componentOf(uint4 channels, int source, uint one) {
  return source == 0 ? channels.x : source == 1 ? channels.y : source == 2 ? channels.z : source == 3 ? channels.w : source == SOURCE_ONE ? one : 0;
}

LATE uint4 __glasscl_image_colour(uint4 channels, int format, bool asFloat) {
  if (asFloat && (isUnsignedNormal(format) | isSignedNormal(format))) {
    channels = as_uint4(as_float4(channels) * (1.0f / highestOf(format)));
  }
  uint one = asFloat ? as_uint(1.0f) : 1;
  return (uint4)(
    componentOf(channels, SOURCE_OF(format, 0), one), componentOf(channels, SOURCE_OF(format, 1), one),
    componentOf(channels, SOURCE_OF(format, 2), one), componentOf(channels, SOURCE_OF(format, 3), one));
}

HELPER int addressingOf(int sampler) { return sampler & 0xe; }

HELPER int clampIndex(int i, int size) { return __builtin_elementwise_min(__builtin_elementwise_max(i, 0), size - 1); }

typedef struct {
  int index;
  bool inside;
} Place;

/** Where the specification leaves a read outside the image undefined, it gives the border colour. */
LATE Place __glasscl_image_address(int i, int size, int sampler) {
  int addressing = addressingOf(sampler);
  if (addressing == CLK_ADDRESS_CLAMP_TO_EDGE | addressing == CLK_ADDRESS_MIRRORED_REPEAT) {
    return (Place){clampIndex(i, size), true};
  }
  if (addressing == CLK_ADDRESS_REPEAT) i = i < 0 ? i + size : i >= size ? i - size : i;
  return (Place){i, isWithin(i, size)};
}

/** The pixel's index is meaningless unless it is inside. */
LATE Place __glasscl_image_place(global const void* pixels, int sampler, int3 at, int axes) {
  int3 size = sizeOf(pixels);
  Place x = __glasscl_image_address(at.x, size.x, sampler), y = {0, true}, z = {clampIndex(at.z, size.z), true};
  if (axes >= 2) y = __glasscl_image_address(at.y, size.y, sampler);
  if (axes == 3) z = __glasscl_image_address(at.z, size.z, sampler);
  return (Place){indexOf(pixels, x.index, y.index, z.index), x.inside & y.inside & z.inside};
}

LATE uint4 __glasscl_image_fetch(global const void* pixels, int format, int sampler, int3 at, int axes, bool asFloat) {
  Place place = __glasscl_image_place(pixels, sampler, at, axes);
  uint4 channels = asFloat ? as_uint4(__glasscl_image_values(pixels, format, place.index, place.inside))
                           : __glasscl_image_channels(pixels, format, place.index, place.inside);
  return __glasscl_image_colour(channels, format, asFloat);
}

/** A coordinate in pixels. Far outside the image, or NaN, it is brought to just outside, where an int can hold it. */
LATE float __glasscl_image_scale(float s, int size, int sampler) {
  if (sampler & CLK_NORMALIZED_COORDS_TRUE) {
    if (addressingOf(sampler) == CLK_ADDRESS_REPEAT) s -= __builtin_elementwise_floor(s);
    if (addressingOf(sampler) == CLK_ADDRESS_MIRRORED_REPEAT) {
      s = __builtin_elementwise_abs(s - 2 * __builtin_elementwise_roundeven(s / 2));
    }
    s *= size;
  }
  s = s > -1.5f ? s : -1.5f;
  return s < size + 0.5f ? s : size + 0.5f;
}

HELPER float4 blend(float4 low, float4 high, float weight) { return (1 - weight) * low + weight * high; }

HELPER float4 valuesAt(global const void* pixels, int format, int sampler, int3 at, int axes) {
  Place place = __glasscl_image_place(pixels, sampler, at, axes);
  return __glasscl_image_values(pixels, format, place.index, place.inside);
}

HELPER float4 alongRow(global const void* pixels, int format, int sampler, int3 at, int axes, float3 weight) {
  return blend(
    valuesAt(pixels, format, sampler, at, axes), valuesAt(pixels, format, sampler, at + (int3)(1, 0, 0), axes), weight.x);
}

LATE float4 __glasscl_image_filter_slice(global const void* pixels, int format, int sampler, int3 at, int axes, float3 weight) {
  float4 row = alongRow(pixels, format, sampler, at, axes, weight);
  if (axes == 1) return row;
  return blend(row, alongRow(pixels, format, sampler, at + (int3)(0, 1, 0), axes, weight), weight.y);
}

LATE uint4 __glasscl_image_sample(global const void* pixels, int format, int sampler, float3 at, int axes, bool asFloat) {
  int3 size = sizeOf(pixels);
  bool linear = asFloat && (sampler & CLK_FILTER_LINEAR);
  float3 u = (float3)(
    __glasscl_image_scale(at.x, size.x, sampler), __glasscl_image_scale(at.y, size.y, sampler),
    __glasscl_image_scale(at.z, size.z, axes == 3 ? sampler : 0));
  float3 shifted = linear ? u - 0.5f : u, whole = __builtin_elementwise_floor(shifted), weight = shifted - whole;
  if (axes < 3) whole.z = __builtin_elementwise_roundeven(u.z);
  int3 corner = __builtin_convertvector(whole, int3);
  if (!linear) return __glasscl_image_fetch(pixels, format, sampler, corner, axes, asFloat);

  float4 values = __glasscl_image_filter_slice(pixels, format, sampler, corner, axes, weight);
  if (axes == 3) {
    float4 behind = __glasscl_image_filter_slice(pixels, format, sampler, corner + (int3)(0, 0, 1), axes, weight);
    values = blend(values, behind, weight.z);
  }
  return __glasscl_image_colour(as_uint4(values), format, true);
}
