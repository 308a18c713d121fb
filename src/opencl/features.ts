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
];

/** The optional features of OpenCL C 3.0. */
export const FEATURES = [
  "__opencl_c_3d_image_writes",
  "__opencl_c_atomic_order_acq_rel",
  "__opencl_c_atomic_order_seq_cst",
  "__opencl_c_atomic_scope_all_devices",
  "__opencl_c_atomic_scope_device",
  "__opencl_c_fp64",
  "__opencl_c_generic_address_space",
  "__opencl_c_images",
  "__opencl_c_int64",
  "__opencl_c_read_write_images",
];

/** Address spaces in the IR. Generic pointers share the private one. */
export const ADDRESS_SPACES = { private: 0, global: 1, local: 3, constant: 4 } as const;
