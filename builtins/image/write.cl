// Writing: turning a colour into a pixel's bytes.
#include "image.h"

/** The first component of the colour that comes from this channel when the image is read. */
HELPER uint channelOf(uint4 colour, int format, int channel) {
  return SOURCE_OF(format, 0) == channel ? colour.x
       : SOURCE_OF(format, 1) == channel ? colour.y
       : SOURCE_OF(format, 2) == channel ? colour.z : colour.w;
}

LATE float __glasscl_image_to_srgb(float x) {
  return x > 0.0031308f ? 1.055f * native_powr(x, 1 / 2.4f) - 0.055f : 12.92f * x;
}

LATE uint4 __glasscl_image_encode_floats(float4 values, int format) {
  if (TYPE_OF(format) == CLK_FLOAT) return as_uint4(values);
  if (TYPE_OF(format) == CLK_HALF_FLOAT) return __builtin_convertvector(as_ushort4(__builtin_convertvector(values, half4)), uint4);
  if (ORDER_OF(format) == CLK_sRGBA) {
    values.xyz = (float3)(__glasscl_image_to_srgb(values.x), __glasscl_image_to_srgb(values.y), __glasscl_image_to_srgb(values.z));
  }
  // As convert_T_sat_rte: NaN gives 0.
  float highest = highestOf(format), lowest = isSigned(format) ? -highest - 1 : 0;
  values *= highest;
  if (isSigned(format)) values = values == values ? values : 0;
  values = values > lowest ? values : lowest;
  values = values < highest ? values : highest;
  // The sum's low bits are the nearest integer.
  return as_uint4(values + 0x1.8p23f);
}

HELPER uint4 saturate(uint4 values, int format) {
  uint highest = highestOf(format);
  if (!isSigned(format)) return __builtin_elementwise_min(values, (uint4)highest);
  return as_uint4(__builtin_elementwise_max(__builtin_elementwise_min(as_int4(values), (int4)highest), (int4)~highest));
}

/** Where the specification leaves a write outside the image undefined, it is dropped. */
LATE void __glasscl_image_store(global void* pixels, int format, int3 at, uint4 colour, bool asFloat) {
  uint4 c = (uint4)(
    channelOf(colour, format, 0), channelOf(colour, format, 1), channelOf(colour, format, 2), channelOf(colour, format, 3));
  c = asFloat ? __glasscl_image_encode_floats(as_float4(c), format) : saturate(c, format);

  int bytes = CHANNEL_BYTES_OF(format), pixelBytes = bytes * CHANNELS_OF(format);
  if (bytes == 1) c.x = (c.x & 0xff) | (c.y & 0xff) << 8 | (c.z & 0xff) << 16 | c.w << 24;
  if (bytes == 2) c.xy = (c.xz & 0xffff) | c.yw << 16;

  int3 size = sizeOf(pixels);
  if (!(isWithin(at.x, size.x) & isWithin(at.y, size.y) & isWithin(at.z, size.z))) return;
  int index = indexOf(pixels, at.x, at.y, at.z);
  if (pixelBytes == 1) ((global uchar*)pixels)[index] = c.x;
  else if (pixelBytes == 2) ((global ushort*)pixels)[index] = c.x;
  else if (pixelBytes == 4) ((global uint*)pixels)[index] = c.x;
  else if (pixelBytes == 8) ((global uint2*)pixels)[index] = c.xy;
  else ((global uint4*)pixels)[index] = c;
}
