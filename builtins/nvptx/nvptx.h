// What the units for NVIDIA GPUs share. NVPTX(name) stands in for the primitive `__glasscl_name`, and NVPTX(name_int) for
// the built-in `name(int)`: src/passes/nvptx/link-primitives.ts puts them in their places.
#pragma once
#include "../common.h"

#define NVPTX(name) __glasscl_nvptx_##name
#define REGISTER(name) ((uint)__nvvm_read_ptx_sreg_##name())

// The fields of src/opencl/ptx.ts. Each becomes a constant or a parameter of the kernel.
#define FIELD(T, name) __attribute__((const)) T __glasscl_launch_##name(void);
FIELD(ulong3, global) FIELD(ulong3, local) FIELD(ulong3, offset) FIELD(ulong3, groups) FIELD(ulong3, firstGroup)
FIELD(ulong, dimensions) FIELD(ulong, evenGroups) FIELD(ulong, recorder)
#define LAUNCH(name) __glasscl_launch_##name()

// A bit for each lane of the warp that is running this very instruction.
static inline uint active_lanes(void) {
  uint mask;
  __asm__ volatile("activemask.b32 %0;" : "=r"(mask));
  return mask;
}

// Threads that have diverged need not meet again unless they are told to.
static inline void meet(uint lanes) { __asm__ volatile("bar.warp.sync %0;" : : "r"(lanes) : "memory"); }
