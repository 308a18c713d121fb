// The image built-ins, for every type of image and kind of access. Each only puts its arguments in the common form.
#include "image.h"

#define PIXELS(image) __builtin_astype(image, global void*)
#define FIELD(image, field) __glasscl_image_field(PIXELS(image), field)
#define SAMPLER(sampler) ((int)__builtin_astype(sampler, ulong))

/** Clang calls this for a sampler that the source gives as a constant. */
constant void* __translate_sampler_initializer(int bits) { return (constant void*)(ulong)bits; }

// Each shape: the length of its coordinates, its axes, and its coordinates as x, y and slice.
#define ROW(T) , 1, (T##3)(at, 0, 0)
#define ROWS(T) 2, 1, (T##3)(at.x, 0, at.y)
#define PLANE(T) 2, 2, (T##3)(at, 0)
#define PLANES(T) 4, 2, at.xyz
#define VOLUME(T) 4, 3, at.xyz

// Each kind of colour: its functions' suffix, its type, whether it is float, and its conversions from and to bits.
#define EACH_COLOUR(DEFINE, ...) \
  DEFINE(f, float4, true, as_float4, as_uint4, __VA_ARGS__) \
  DEFINE(h, half4, true, HALVES_FROM, FROM_HALVES, __VA_ARGS__) \
  DEFINE(i, int4, false, as_int4, as_uint4, __VA_ARGS__) \
  DEFINE(ui, uint4, false, , , __VA_ARGS__)
#define ONLY_DEPTH(DEFINE, ...) DEFINE(f, float, true, DEPTH_FROM, FROM_DEPTH, __VA_ARGS__)
#define HALVES_FROM(bits) __builtin_convertvector(as_float4(bits), half4)
#define FROM_HALVES(colour) as_uint4(__builtin_convertvector(colour, float4))
#define DEPTH_FROM(bits) as_float((bits).x)
#define FROM_DEPTH(depth) (uint4)as_uint(depth)

#define READ(suffix, Colour, asFloat, fromBits, toBits, Image, N, axes, place) \
  BUILTIN Colour read_image##suffix(Image image, int##N at) { \
    return fromBits(__glasscl_image_fetch(PIXELS(image), FIELD(image, FORMAT), CLK_ADDRESS_NONE, place, axes, asFloat)); \
  }
#define SAMPLE(suffix, Colour, asFloat, fromBits, toBits, Image, T, how, N, axes, place) \
  BUILTIN Colour read_image##suffix(Image image, sampler_t sampler, T##N at) { \
    return fromBits(__glasscl_image_##how(PIXELS(image), FIELD(image, FORMAT), SAMPLER(sampler), place, axes, asFloat)); \
  }
#define WRITE(suffix, Colour, asFloat, fromBits, toBits, Image, N, axes, place) \
  BUILTIN void write_image##suffix(Image image, int##N at, Colour colour) { \
    __glasscl_image_store(PIXELS(image), FIELD(image, FORMAT), place, toBits(colour), asFloat); \
  }

#define QUERY(Image, Result, name, value) BUILTIN Result get_image_##name(Image image) { return value; }
#define ROW_QUERIES(Image) \
  QUERY(Image, int, width, FIELD(image, WIDTH)) \
  QUERY(Image, int, channel_order, ORDER_OF(FIELD(image, FORMAT))) \
  QUERY(Image, int, channel_data_type, TYPE_OF(FIELD(image, FORMAT)))
#define ROWS_QUERIES(Image) ROW_QUERIES(Image) QUERY(Image, size_t, array_size, FIELD(image, SLICES))
#define PLANE_QUERIES(Image) \
  ROW_QUERIES(Image) QUERY(Image, int, height, FIELD(image, HEIGHT)) QUERY(Image, int2, dim, sizeOf(PIXELS(image)).xy)
#define PLANES_QUERIES(Image) PLANE_QUERIES(Image) QUERY(Image, size_t, array_size, FIELD(image, SLICES))
#define VOLUME_QUERIES(Image) \
  ROW_QUERIES(Image) \
  QUERY(Image, int, height, FIELD(image, HEIGHT)) \
  QUERY(Image, int, depth, FIELD(image, SLICES)) \
  QUERY(Image, int4, dim, (int4)(sizeOf(PIXELS(image)), 0))

#define UNSAMPLED(Image, SHAPE, COLOURS) \
  COLOURS(READ, read_only Image, SHAPE(int)) \
  COLOURS(READ, read_write Image, SHAPE(int)) \
  COLOURS(WRITE, write_only Image, SHAPE(int)) \
  COLOURS(WRITE, read_write Image, SHAPE(int)) \
  SHAPE##_QUERIES(read_only Image) SHAPE##_QUERIES(write_only Image) SHAPE##_QUERIES(read_write Image)
#define SAMPLED(Image, SHAPE, COLOURS) \
  UNSAMPLED(Image, SHAPE, COLOURS) \
  COLOURS(SAMPLE, read_only Image, int, fetch, SHAPE(int)) \
  COLOURS(SAMPLE, read_only Image, float, sample, SHAPE(float))

UNSAMPLED(image1d_buffer_t, ROW, EACH_COLOUR)
SAMPLED(image1d_t, ROW, EACH_COLOUR)
SAMPLED(image1d_array_t, ROWS, EACH_COLOUR)
SAMPLED(image2d_t, PLANE, EACH_COLOUR)
SAMPLED(image2d_array_t, PLANES, EACH_COLOUR)
SAMPLED(image3d_t, VOLUME, EACH_COLOUR)
SAMPLED(image2d_depth_t, PLANE, ONLY_DEPTH)
SAMPLED(image2d_array_depth_t, PLANES, ONLY_DEPTH)
