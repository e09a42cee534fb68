// The GPU engine's primitives; algorithms/primitives.hpp lists them.
#pragma once

#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include "gpu/folds.cuh"
#include "gpu/scan_once.cuh"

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

// Whether this block copies its part of the head. All blocks come to the same answer.
template <class F> __device__ bool copies_head(const tenon_head &head, uint32_t n, const F &f) {
  if (!head.is_copied)
    return true;
  const bool descends = threadIdx.x < scatter_probes && descends_at(threadIdx.x, n, f);
  const bool is_scattered = __syncthreads_count(descends) > scatter_descents;
  if (blockIdx.x + 1 == gridDim.x && threadIdx.x == 0)
    *head.is_copied = is_scattered;
  return is_scattered;
}

// Copies the head's part of a block's width of records.
__device__ inline void copy_head(const tenon_head &head, uint32_t first) {
  constexpr int unroll = tuning::transfer_words_per_thread;
  const int64_t begin = first * head.size;
  const auto bytes = int(max(min(head.bytes - begin, blockDim.x * head.size), int64_t{0}));
  const auto *from = reinterpret_cast<const Word16 *>(head.records + begin);
  auto *to = reinterpret_cast<Word16 *>(head.copy + begin);
  const uint32_t words = bytes / sizeof(Word16);
#pragma unroll 1
  for (uint32_t w = threadIdx.x; w < words; w += unroll * blockDim.x) {
    Word16 held[unroll];
#pragma unroll
    for (int u = 0; u < unroll; u++)
      held[u] = from[min(w + u * blockDim.x, words - 1)];
#pragma unroll
    for (int u = 0; u < unroll; u++)
      if (w + u * blockDim.x < words)
        to[w + u * blockDim.x] = held[u];
  }
  if (const uint32_t last = words * sizeof(Word16) + threadIdx.x; last < bytes)
    head.copy[begin + last] = head.records[begin + last];
}

template <class T, class F>
__global__ void tabulate_kernel(Gate gate, uint32_t n, T *out, const __grid_constant__ F f,
                                tenon_head head) {
  constexpr int unroll = tuning::transfer_words_per_thread;
  // From the end, which the kernel before left in the cache, to where the next one will start.
  const uint32_t start = (gridDim.x - 1 - blockIdx.x) * blockDim.x * unroll;
  const uint32_t first = start + threadIdx.x;
  // Before the gate, which `f` may close between one thread and the next.
  const bool copies = start * head.size < head.bytes && copies_head(head, n, f);
  if (gate.closed())
    return;
  if (copies) {
    // A row at a time, or its records would leave the cache between the two reads.
#pragma unroll 1
    for (uint32_t i = first; i < first + unroll * blockDim.x; i += blockDim.x) {
      const T value = f(min(i, n - 1));
      copy_head(head, i - threadIdx.x);
      if (i < n)
        out[i] = value;
    }
    return;
  }
  T values[unroll];
#pragma unroll
  for (int u = 0; u < unroll; u++)
    values[u] = f(min(first + u * blockDim.x, n - 1));
#pragma unroll
  for (int u = 0; u < unroll; u++)
    if (first + u * blockDim.x < n)
      out[first + u * blockDim.x] = values[u];
}

template <class T, class F>
void tabulate(tenon_call *call, int64_t n, T *out, F f, const tenon_head &head = {}) {
  const int threads = n < tuning::short_array ? 64 : 256;
  launch(call, tabulate_kernel<T, F>,
         {divide_up(n, threads * tuning::transfer_words_per_thread), threads}, gate(call),
         uint32_t(n), out, f, head);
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
