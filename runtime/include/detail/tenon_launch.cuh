// Lets one of the runtime's kernels be started while the kernel ahead of it ends, which hides the
// time of its launch. Not for programs.
#pragma once

namespace tenon {

// Every kernel begins with this: it waits for the one ahead, and lets the next be started.
__device__ inline void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" : : : "memory");
#endif
}

} // namespace tenon
