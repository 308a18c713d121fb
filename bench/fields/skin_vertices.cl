// Linear blend skinning: each vertex and its normal are moved by the weighted matrices of four bones.
__kernel void skin_vertices(__global const float* positions, __global const float* normals, __global const uchar4* joints,
                            __global const float4* weights, __global const float4* bones,
                            __global float* outPositions, __global float* outNormals, const int count) {
  const int id = get_global_id(0);
  if (id >= count) return;

  int4 j = convert_int4(joints[id]) * 3;
  float4 w = weights[id];
  w /= w.x + w.y + w.z + w.w;

  float4 m[3];
  for (int r = 0; r < 3; r++)
    m[r] = w.x * bones[j.x + r] + w.y * bones[j.y + r] + w.z * bones[j.z + r] + w.w * bones[j.w + r];

  float4 p = (float4)(vload3(id, positions), 1.0f);
  float3 n = vload3(id, normals);
  vstore3((float3)(dot(m[0], p), dot(m[1], p), dot(m[2], p)), id, outPositions);
  vstore3(normalize((float3)(dot(m[0].xyz, n), dot(m[1].xyz, n), dot(m[2].xyz, n))), id, outNormals);
}
