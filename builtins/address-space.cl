// Asking where a generic pointer points, under the names that clang calls.
#include "common.h"

// CLK_LOCAL_MEM_FENCE for local memory, CLK_GLOBAL_MEM_FENCE for global memory, and 0 for private memory.
__attribute__((const)) uint __glasscl_address_space(const void* pointer);

global void* __to_global(void* pointer) {
  return __glasscl_address_space(pointer) == CLK_GLOBAL_MEM_FENCE ? (global void*)pointer : 0;
}

local void* __to_local(void* pointer) {
  return __glasscl_address_space(pointer) == CLK_LOCAL_MEM_FENCE ? (local void*)pointer : 0;
}

private void* __to_private(void* pointer) { return __glasscl_address_space(pointer) == 0 ? (private void*)pointer : 0; }

BUILTIN cl_mem_fence_flags get_fence(const void* pointer) { return __glasscl_address_space(pointer); }
BUILTIN cl_mem_fence_flags get_fence(void* pointer) { return __glasscl_address_space(pointer); }
