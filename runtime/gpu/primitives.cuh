// The GPU engine's primitives; algorithms/primitives.hpp lists them.
#pragma once

#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include "gpu/folds.cuh"
#include "gpu/scan_once.cuh"
#include "gpu/tabulate.cuh"

#define TENON_KERNEL __device__

namespace tenon {
namespace {

constexpr bool has_integer_scan = true;

[[maybe_unused]] TENON_ANYWHERE inline uint32_t atomic_or([[maybe_unused]] uint32_t *word,
                                                          [[maybe_unused]] uint32_t bits) {
#ifdef __CUDA_ARCH__
  return atomicOr(word, bits);
#else
  __builtin_unreachable();
#endif
}

constexpr int each_threads = 256;
constexpr int each_unroll = 2;

// Not CUB's, which cannot be loaded ahead.
template <class F>
__global__ void __launch_bounds__(each_threads) each_kernel(Gate gate, int64_t n, F f) {
  const int64_t first = int64_t{blockIdx.x} * each_threads * each_unroll + threadIdx.x;
  if (gate.closed())
    return;
#pragma unroll
  for (int u = 0; u < each_unroll; u++)
    if (first + u * each_threads < n)
      f(first + u * each_threads);
}

template <class F> void for_each(tenon_call *call, int64_t n, F f) {
  launch(call, each_kernel<F>, {divide_up(n, each_threads * each_unroll), each_threads}, gate(call),
         n, f);
}

// Runs one of CUB's two-call algorithms on the call's scratch.
template <class Algorithm> void run_cub(tenon_call *call, Algorithm algorithm) {
  const size_t mark = call->scratch_used;
  if (!call->live) {
    size_t bytes = 0;
    tenon_cuda_ok(call, algorithm(nullptr, bytes));
    tenon_scratch(call, bytes);
    call->has_planned_kernel = true;
  } else {
    size_t bytes = call->scratch_need - mark;
    tenon_cuda_ok(call, algorithm(tenon_scratch(call, 0), bytes));
  }
  call->scratch_used = mark;
}

template <class In, class Out>
void integer_scan(tenon_call *call, const In *in, Out *out, int64_t n, Out init, bool inclusive) {
  run_cub(call, [&](void *work, size_t &bytes) {
    const cuda::std::plus<Out> add;
    return inclusive ? cub::DeviceScan::InclusiveScanInit(work, bytes, in, out, add, init,
                                                          uint32_t(n), stream_of(call))
                     : cub::DeviceScan::ExclusiveScan(work, bytes, in, out, add, init, uint32_t(n),
                                                      stream_of(call));
  });
}

// The output iterator through which CUB stores a count of either width.
struct CountOutput {
  using iterator_category = std::random_access_iterator_tag;
  using value_type = int64_t;
  using difference_type = int64_t;
  using pointer = void;
  using reference = CountOutput;
  tenon_indices count;
  TENON_ANYWHERE CountOutput operator*() const { return *this; }
  TENON_ANYWHERE void operator=(int64_t value) const { tenon_set_position(count, 0, value); }
};

template <class Word, class Keep>
void select_by_value(tenon_call *call, Word *words, int64_t n, Keep keep, tenon_indices kept) {
  run_cub(call, [&](void *work, size_t &bytes) {
    return cub::DeviceSelect::If(work, bytes, words, CountOutput{kept}, n, keep, stream_of(call));
  });
}

// `keep(i)` may read elements i - 1 and i. Element i - 1 gets another's value only from a tile at
// or after i's, which cannot know where to write until i's tile has counted its flags.
template <class Word, class Keep>
void select_by_position(tenon_call *call, Word *words, int64_t n, Keep keep, tenon_indices kept) {
  const auto flags = thrust::make_transform_iterator(thrust::counting_iterator<uint32_t>(0), keep);
  run_cub(call, [&](void *work, size_t &bytes) {
    return cub::DeviceSelect::Flagged(work, bytes, words, flags, CountOutput{kept}, n,
                                      stream_of(call));
  });
}

} // namespace
} // namespace tenon
