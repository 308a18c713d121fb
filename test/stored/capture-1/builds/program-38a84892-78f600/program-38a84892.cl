#include <scale.h>
      typedef struct { char tag; float2 at; } Point;
      typedef union { char small; int large; } Either;
      kernel void varied(global const int* in, global int* same, global Point* points, global int* none, local int* tile,
                         Point point, Either either, ulong wide, float zero, read_only image2d_t image, sampler_t sampler) {
        tile[0] = in[0] * SCALE + point.tag + either.large + (wide & 7) + signbit(zero) + (none == 0) + EXTRA;
        same[1] = tile[0] + in[1];
        points[1].at = point.at + read_imagef(image, sampler, (int2)(5, 1)).xy;
      }