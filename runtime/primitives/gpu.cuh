// The GPU engine's primitives; primitives.hpp lists them.
#pragma once

#include "primitives/gpu/phases.cuh"
#include "primitives/gpu/scan.cuh"
#include "primitives/gpu/scan_once.cuh"
#include "primitives/gpu/tabulate.cuh"

#define TENON_KERNEL __device__

namespace tenon {
namespace {

// The tiles of a scan_once read all that they need before any later one writes.
template <class Scanner> void select_in_place(tenon_call *call, int64_t n, Scanner scanner) {
  scan_once(call, n, scanner);
}

[[maybe_unused]] TENON_ANYWHERE inline uint32_t atomic_or([[maybe_unused]] uint32_t *word,
                                                          [[maybe_unused]] uint32_t bits) {
#ifdef __CUDA_ARCH__
  return atomicOr(word, bits);
#else
  __builtin_unreachable();
#endif
}

constexpr int each_threads = tuning::each_threads;
constexpr int each_unroll = tuning::each_unroll;

// Not CUB's, which cannot be loaded ahead.
template <class F>
__global__ void __launch_bounds__(each_threads) each_kernel(Gate gate, int64_t n, int rows, F f) {
  await_earlier_kernels();
  const int64_t first = int64_t{blockIdx.x} * each_threads * rows + threadIdx.x;
  if (gate.closed())
    return;
#pragma unroll
  for (int u = 0; u < each_unroll; u++)
    if (u < rows && first + u * each_threads < n)
      f(first + u * each_threads);
}

template <class F> void for_each(tenon_call *call, int64_t n, F f) {
  const int rows = n < tuning::short_array ? 1 : each_unroll;
  launch(call, each_kernel<F>, {divide_up(n, each_threads * rows), each_threads}, gate(call), n,
         rows, f);
}

} // namespace
} // namespace tenon
