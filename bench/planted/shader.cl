// A small ray tracer in floats: spheres over a chequered floor, with shadows, one reflection, fog and a tone curve.
#define SPHERES 4
#define LIGHTS 2
#define FAR 1000.0f
#define NEAR 0.001f
#define SQUARE(x) ((x) * (x))

typedef struct {
  float3 origin;
  float3 direction;
} Ray;

typedef struct {
  float distance;
  float3 normal;
  float3 colour;
  float shine;
} Hit;

constant float4 LIGHT_PLACES[LIGHTS] = {(float4)(4.0f, 6.0f, -3.0f, 0.8f), (float4)(-5.0f, 4.0f, -1.0f, 0.4f)};

float3 along(Ray ray, float distance) {
  return ray.origin + distance * ray.direction;
}

float3 unit(float3 vector) {
  float size = sqrt(dot(vector, vector));
  return size > NEAR ? vector / size : (float3)(0.0f, 1.0f, 0.0f);
}

float3 mirror(float3 direction, float3 normal) {
  return direction - 2.0f * dot(direction, normal) * normal;
}

float meet_sphere(Ray ray, float4 sphere) {
  float3 offset = ray.origin - sphere.xyz;
  float half_slope = dot(offset, ray.direction);
  float excess = dot(offset, offset) - SQUARE(sphere.w);
  float gap = SQUARE(half_slope) - excess;
  if (gap < 0.0f) {
    return FAR;
  }
  float distance = -half_slope - sqrt(gap);
  return distance > NEAR ? distance : FAR;
}

float meet_floor(Ray ray) {
  if (ray.direction.y > -NEAR) {
    return FAR;
  }
  return (-1.0f - ray.origin.y) / ray.direction.y;
}

float3 floor_colour(float3 place) {
  int column = (int)floor(place.x);
  int row = (int)floor(place.z);
  if ((column + row) & 1) {
    return (float3)(0.9f, 0.9f, 0.8f);
  }
  return (float3)(0.2f, 0.25f, 0.3f);
}

float3 sphere_colour(int index) {
  switch (index) {
    case 0:
      return (float3)(0.9f, 0.2f, 0.2f);
    case 1:
      return (float3)(0.2f, 0.8f, 0.3f);
    case 2:
      return (float3)(0.2f, 0.3f, 0.9f);
    default:
      return (float3)(0.8f, 0.8f, 0.2f);
  }
}

Hit nearest(Ray ray, global const float4* spheres) {
  Hit hit;
  hit.distance = meet_floor(ray);
  hit.normal = (float3)(0.0f, 1.0f, 0.0f);
  hit.colour = floor_colour(along(ray, fmin(hit.distance, FAR)));
  hit.shine = 0.1f;
  for (int index = 0; index < SPHERES; index++) {
    float4 sphere = spheres[index];
    float distance = meet_sphere(ray, sphere);
    if (distance < hit.distance) {
      hit.distance = distance;
      hit.normal = unit(along(ray, distance) - sphere.xyz);
      hit.colour = sphere_colour(index);
      hit.shine = 0.5f;
    }
  }
  return hit;
}

bool is_shaded(Ray ray, global const float4* spheres) {
  for (int index = 0; index < SPHERES; index++) {
    if (meet_sphere(ray, spheres[index]) < FAR) {
      return true;
    }
  }
  return false;
}

float highlight(float3 view, float3 light, float3 normal) {
  float strength = fmax(dot(mirror(view, normal), light), 0.0f);
  for (int doubling = 0; doubling < 4; doubling++) {
    strength *= strength;
  }
  return strength;
}

float3 sky(float3 direction) {
  float height = 0.5f * direction.y + 0.5f;
  return mix((float3)(1.0f, 0.9f, 0.8f), (float3)(0.4f, 0.6f, 1.0f), height);
}

float3 shade(Ray ray, Hit hit, global const float4* spheres) {
  float3 place = along(ray, hit.distance);
  float3 total = 0.1f * hit.colour;
  for (int index = 0; index < LIGHTS; index++) {
    float4 light = LIGHT_PLACES[index];
    Ray towards;
    towards.origin = place + 0.01f * hit.normal;
    towards.direction = unit(light.xyz - place);
    if (is_shaded(towards, spheres)) {
      continue;
    }
    float facing = fmax(dot(hit.normal, towards.direction), 0.0f);
    total += light.w * facing * hit.colour;
    total += light.w * hit.shine * highlight(ray.direction, towards.direction, hit.normal);
  }
  return total;
}

float fog_share(float distance, float density) {
  float depth = distance * density;
  return depth / (1.0f + depth);
}

float tone(float value, float exposure) {
  value *= exposure;
  float upper = value * (2.51f * value + 0.03f);
  float lower = value * (2.43f * value + 0.59f) + 0.14f;
  return clamp(upper / lower, 0.0f, 1.0f);
}

float vignette(float u, float v) {
  float radius = SQUARE(u) + SQUARE(v);
  if (radius > 1.2f) {
    return 0.7f;
  }
  return 1.0f - 0.25f * radius;
}

float dither(int x, int y) {
  int pattern = ((x & 1) << 1) | ((x ^ y) & 1);
  return (pattern - 1.5f) / 1024.0f;
}

Ray camera(float u, float v, float zoom) {
  Ray ray;
  ray.origin = (float3)(0.0f, 0.5f, -5.0f);
  ray.direction = unit((float3)(u, -v, zoom));
  return ray;
}

float brightness(float3 colour) {
  return 0.2126f * colour.x + 0.7152f * colour.y + 0.0722f * colour.z;
}

float3 saturate(float3 colour, float amount) {
  float grey = brightness(colour);
  return grey + amount * (colour - grey);
}

kernel void render(global const float4* spheres, global float4* picture, global float* depths, int width, int height,
                   float zoom, float density, float exposure) {
  int x = get_global_id(0);
  int y = get_global_id(1);
  if (x >= width || y >= height) {
    return;
  }
  float u = (2.0f * x - width) / height;
  float v = (2.0f * y - height) / height;
  Ray ray = camera(u, v, zoom);

  float3 colour = 0.0f;
  float carried = 1.0f;
  float depth = FAR;
  for (int bounce = 0; bounce < 2; bounce++) {
    Hit hit = nearest(ray, spheres);
    if (hit.distance >= FAR) {
      colour += carried * sky(ray.direction);
      break;
    }
    if (bounce == 0) {
      depth = hit.distance;
    }
    float3 lit = shade(ray, hit, spheres);
    float fog = fog_share(hit.distance, density);
    lit = mix(lit, sky(ray.direction), fog);
    colour += carried * (1.0f - hit.shine) * lit;
    carried *= hit.shine;
    ray.origin = along(ray, hit.distance) + 0.01f * hit.normal;
    ray.direction = mirror(ray.direction, hit.normal);
  }

  colour *= vignette(u, v);
  colour = saturate(colour, 1.1f);
  float noise = dither(x, y);
  float4 pixel;
  pixel.x = tone(colour.x, exposure) + noise;
  pixel.y = tone(colour.y, exposure) + noise;
  pixel.z = tone(colour.z, exposure) + noise;
  pixel.w = brightness(colour);
  int at = y * width + x;
  picture[at] = pixel;
  depths[at] = depth;
}
