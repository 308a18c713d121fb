/** The OpenCL C that glasscl advertises. Clang declares a built-in only if its extension or feature is listed here. */

export const LANGUAGE_VERSIONS = ["CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0"] as const;

export const EXTENSIONS = [
  "cl_khr_3d_image_writes",
  "cl_khr_byte_addressable_store",
  "cl_khr_depth_images",
  "cl_khr_fp16",
  "cl_khr_fp64",
  "cl_khr_global_int32_base_atomics",
  "cl_khr_global_int32_extended_atomics",
  "cl_khr_local_int32_base_atomics",
  "cl_khr_local_int32_extended_atomics",
  "cl_khr_int64_base_atomics",
  "cl_khr_int64_extended_atomics",
  "cl_khr_subgroups",
  "cl_khr_subgroup_ballot",
  "cl_khr_subgroup_clustered_reduce",
  "cl_khr_subgroup_extended_types",
  "cl_khr_subgroup_non_uniform_arithmetic",
  "cl_khr_subgroup_non_uniform_vote",
  "cl_khr_subgroup_rotate",
  "cl_khr_subgroup_shuffle",
  "cl_khr_subgroup_shuffle_relative",
  "cl_intel_required_subgroup_size",
];

/** The optional features of OpenCL C 3.0. */
export const FEATURES = [
  "__opencl_c_3d_image_writes",
  "__opencl_c_atomic_order_acq_rel",
  "__opencl_c_atomic_order_seq_cst",
  "__opencl_c_atomic_scope_all_devices",
  "__opencl_c_atomic_scope_device",
  "__opencl_c_device_enqueue",
  "__opencl_c_fp64",
  "__opencl_c_generic_address_space",
  "__opencl_c_images",
  "__opencl_c_int64",
  "__opencl_c_read_write_images",
  "__opencl_c_pipes",
  "__opencl_c_program_scope_global_variables",
  "__opencl_c_subgroups",
  "__opencl_c_work_group_collective_functions",
];

/** The size does not follow the CPU's vectors, so results do not either. `intel_reqd_sub_group_size` picks another. */
export const DEFAULT_SUB_GROUP_SIZE = 16;
export const SUB_GROUP_SIZES = [4, 8, 16, 32, 64];

/** Address spaces in the IR. Generic pointers share the private one. */
export const ADDRESS_SPACES = { private: 0, global: 1, local: 3, constant: 4 } as const;
