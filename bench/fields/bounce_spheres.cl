// Traces diffuse and mirror paths through a list of spheres under a sky.
typedef struct Ray { float3 origin; float3 dir; } Ray;
typedef struct Sphere { float3 pos; float3 colour; float radius; int mirror; } Sphere;

static float next_random(uint* seed) {
	*seed = *seed * 747796405u + 2891336453u;
	uint word = ((*seed >> ((*seed >> 28) + 4)) ^ *seed) * 277803737u;
	return as_float(0x3f800000u | (word >> 9)) - 1.0f;
}

bool nearest_hit(__constant Sphere* spheres, const int count, const Ray* ray, float* t, int* id) {
	*t = MAXFLOAT;
	for (int i = 0; i < count; i++) {
		Sphere s = spheres[i];
		float3 to_centre = s.pos - ray->origin;
		float b = dot(to_centre, ray->dir);
		float disc = b * b - dot(to_centre, to_centre) + s.radius * s.radius;
		if (disc < 0.0f) continue;
		float d = b - sqrt(disc);
		if (d > 1e-3f && d < *t) { *t = d; *id = i; }
	}
	return *t < MAXFLOAT;
}

__kernel void bounce_spheres(__constant Sphere* spheres, const int sphere_count, const int width, const int height, const uint frame,
                             __global float3* output) {
	unsigned int pixel = get_global_id(0);
	uint seed = pixel * 9781u + frame * 6271u;
	float3 total = (float3)(0.0f, 0.0f, 0.0f);
	for (int sample = 0; sample < 2; sample++) {
		float fx = pixel % width + next_random(&seed), fy = pixel / width + next_random(&seed);
		Ray ray = { (float3)(0.0f), normalize((float3)(fx - 0.5f * width, 0.5f * height - fy, height)) };
		float3 mask = (float3)(1.0f);
		for (int bounce = 0; bounce < 5; bounce++) {
			float t;
			int id;
			if (!nearest_hit(spheres, sphere_count, &ray, &t, &id)) {
				total += mask * mix((float3)(1.0f), (float3)(0.4f, 0.6f, 1.0f), 0.5f * ray.dir.y + 0.5f);
				break;
			}
			ray.origin += ray.dir * t;
			float3 n = normalize(ray.origin - spheres[id].pos);
			mask *= spheres[id].colour;
			if (spheres[id].mirror) {
				ray.dir -= 2.0f * dot(ray.dir, n) * n;
			} else {
				float turn = 2.0f * M_PI_F * next_random(&seed), r2 = next_random(&seed);
				float3 u = normalize(cross(fabs(n.x) > 0.1f ? (float3)(0, 1, 0) : (float3)(1, 0, 0), n));
				ray.dir = normalize((u * cos(turn) + cross(n, u) * sin(turn)) * sqrt(r2) + n * sqrt(1.0f - r2));
			}
		}
	}
	output[pixel] = total * 0.5f;
}
