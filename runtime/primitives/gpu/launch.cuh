// Launching kernels on a call's stream. None needs all its blocks on the GPU at once, so a call
// makes its way beside the program's own kernels.
#pragma once

#include "detail/tenon_cudart.h"

#include <algorithm>
#include <cub/warp/warp_scan.cuh>
#include <cuda/std/functional>
#include <cuda_pipeline.h>

#include "detail/tenon_launch.cuh"
#include "device/device.h"
#include "device/kernels.h"
#include "primitives/gpu/tuning.cuh"
#include "primitives/scalars.hpp"

namespace tenon {

constexpr int warp_size = 32;
constexpr unsigned whole_warp = 0xffffffffU;
constexpr int most_resident_threads = 2048; // on a multiprocessor
// More than this needs an opt-in, which costs a driver call.
constexpr size_t default_shared_limit = 48 << 10;
// Room for a kernel's small shared variables, beside what it asks for at its launch.
constexpr size_t static_shared_allowance = 2 << 10;

// For launch bounds, which may not ask for more threads than a multiprocessor has.
constexpr int blocks_that_fit(int threads, int wanted) {
#if __CUDA_ARCH__ == 750
  return std::min(wanted, 1024 / threads);
#else
  return std::min(wanted, 1536 / threads);
#endif
}

// Kernels return at once if a check failed, or if one of two words says that their work is done.
struct Gate {
  const uint32_t *raised, *done[2];
  __device__ bool closed() const {
    return ((raised ? *raised : 0) | (done[0] ? *done[0] : 0) | (done[1] ? *done[1] : 0)) != 0;
  }
  // For a kernel that may close it itself, between one thread and the next.
  __device__ bool closed_for_block() const {
    return raised ? __syncthreads_or(closed()) : closed();
  }
};

inline Gate gate(const tenon_call *call, const uint32_t *is_done = nullptr) {
  return {call->raised, {call->is_done, is_done}};
}

inline cudaStream_t stream_of(const tenon_call *call) {
  return static_cast<cudaStream_t>(call->stream);
}

struct Shape {
  int64_t blocks;
  int threads;
  size_t shared = 0;
};

inline size_t shared_limit(tenon_call *call) {
  int bytes = 0;
  tenon_cuda_ok(
      call, cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, call->device));
  return size_t(bytes);
}

// The same for every launch of a kernel, so that threads cannot lower each other's.
template <class Kernel> void allow_most_shared(tenon_call *call, Kernel kernel) {
  const auto most = int(shared_limit(call) - static_shared_allowance);
  tenon_cuda_ok(call,
                cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most));
}

// How many blocks to launch that each fill a multiprocessor. If the program's own kernels held even
// one of those, a block for each would take twice as long.
inline int one_wave(const tenon_call *call) {
  return call->multiprocessors - call->multiprocessors / tuning::spare_one_in;
}

// As many of the `wanted` blocks as the GPU holds at once.
template <class Kernel>
int resident_blocks(tenon_call *call, Kernel kernel, int64_t wanted, int threads,
                    size_t shared = 0) {
  int each = 1;
  if (wanted > call->multiprocessors)
    tenon_cuda_ok(call,
                  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, threads, shared));
  return int(std::clamp<int64_t>(wanted, 1, std::max(each, 1) * call->multiprocessors));
}

// An upper bound on resident_blocks, for sizing scratch.
inline int64_t most_resident_blocks(const tenon_call *call, int64_t wanted, int threads) {
  return std::clamp<int64_t>(wanted, 1, most_resident_threads / threads * call->multiprocessors);
}

template <class Kernel> void load(tenon_call *call, Kernel kernel) {
  const auto *address = reinterpret_cast<const void *>(kernel);
  tenon_kernel_note *note = tenon_note_for(call, address);
  cudaFuncAttributes found{};
  if (tenon_plan_kernel(call, address) &&
      tenon_cuda_ok(call, cudaFuncGetAttributes(&found, kernel)))
    *note = {address, found.ptxVersion >= 90 && CUDART_VERSION >= 12030}; // graphs need 12.3
  // The runtime's kernels are compiled alike, so any speaks for all.
  if (call->planned_kernels > 1 && note->kernel == address)
    call->launches_early = note->may_start_early;
}

template <class... Parameters, class... Arguments>
void launch(tenon_call *call, void (*kernel)(Parameters...), Shape shape,
            const Arguments &...arguments) {
  if (shape.blocks == 0)
    return;
  if (!tenon_may_work(call))
    return load(call, kernel);
  if (shape.shared + static_shared_allowance > default_shared_limit)
    allow_most_shared(call, kernel);
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{dim3(unsigned(shape.blocks)),
                                  dim3(unsigned(shape.threads)),
                                  shape.shared,
                                  stream_of(call),
                                  &early,
                                  call->launches_early};
  tenon_cuda_ok(call, cudaLaunchKernelEx(&config, kernel, arguments...));
}

// Whether this block is the last to get here. It then sees what the others have written. The
// counter is left at zero.
__device__ inline bool is_last_block(uint32_t *finished) {
  __syncthreads();
  bool is_last = false;
  if (threadIdx.x == 0) {
    __threadfence();
    is_last = atomicInc(finished, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  return __syncthreads_or(is_last);
}

// Starts a copy from global to shared memory; await_fetches() completes it.
template <class Word> __device__ void fetch(Word *shared, const Word *global) {
  if constexpr (sizeof(Word) >= 4)
    __pipeline_memcpy_async(shared, global, sizeof(Word));
  else
    *shared = *global;
}

__device__ inline void await_fetches() {
  __pipeline_commit();
  __pipeline_wait_prior(0);
}

__device__ inline int lane_id() { return int(threadIdx.x % warp_size); }
__device__ inline int warp_id() { return int(threadIdx.x / warp_size); }

template <class T> __device__ T from_lane(T value, int lane) {
  uint32_t words[sizeof(T) / 4];
  memcpy(words, &value, sizeof value);
#pragma unroll
  for (uint32_t &word : words)
    word = __shfl_sync(whole_warp, word, lane);
  memcpy(&value, words, sizeof value);
  return value;
}

// Each aligned group of `lanes` lanes combines its values, and all its lanes get the result.
template <class T, class Combine> __device__ T reduce_lanes(T value, int lanes, Combine combine) {
  for (int distance = lanes / 2; distance > 0; distance /= 2)
    value = combine(value, from_lane(value, lane_id() ^ distance));
  return value;
}

template <class T> __device__ T sum_lanes(T value, int lanes = warp_size) {
  return reduce_lanes(value, lanes, [](T a, T b) { return a + b; });
}

// Every thread of the block gets the result. The warps must number a power of two.
template <class T, class Combine> __device__ T reduce_block(T value, Combine combine) {
  __shared__ T by_warp[warp_size];
  const auto warps = int(blockDim.x / warp_size);
  value = reduce_lanes(value, warp_size, combine);
  __syncthreads(); // an earlier reduction may still be reading
  if (lane_id() == 0)
    by_warp[warp_id()] = value;
  __syncthreads();
  return reduce_lanes(by_warp[lane_id() & (warps - 1)], warps, combine);
}

__device__ inline uint32_t lanes_below(unsigned lanes) {
  return __popc(lanes & ((1U << lane_id()) - 1));
}

// The sum of the lanes before this one, and of the whole warp.
template <class Total> __device__ Total sum_lanes_below(bool weight, Total &total) {
  const unsigned votes = __ballot_sync(whole_warp, weight);
  total = __popc(votes);
  return lanes_below(votes);
}

template <class Total> __device__ Total sum_lanes_below(Total weight, Total &total) {
  typename cub::WarpScan<Total>::TempStorage unused;
  if constexpr (std::is_integral_v<Total>)
    cub::WarpScan<Total>(unused).ExclusiveSum(weight, weight, total);
  else
    cub::WarpScan<Total>(unused).ExclusiveScan(weight, weight, Total{}, cuda::std::plus<>{}, total);
  return weight;
}

// A barrier must come between two of these. CUB's block scan costs each thread a step a warp.
__device__ inline uint32_t sum_threads_below(uint32_t value, uint32_t &total) {
  __shared__ uint32_t by_warp[warp_size];
  const uint32_t in_warp = sum_lanes_below(value, total);
  if (lane_id() == 0)
    by_warp[warp_id()] = total;
  __syncthreads();
  const uint32_t of_warp = lane_id() < blockDim.x / warp_size ? by_warp[lane_id()] : 0;
  return in_warp + from_lane(sum_lanes_below(of_warp, total), warp_id());
}

// Asks for memory that the block will soon read. So many `threads` call it, numbered by `thread`.
__device__ inline void prefetch(const void *data, uint32_t bytes, uint32_t thread,
                                uint32_t threads) {
  constexpr uint32_t line = 128;
#pragma unroll 1
  for (uint32_t at = thread * line; at < bytes; at += threads * line)
    asm volatile("prefetch.global.L2 [%0];" : : "l"(static_cast<const char *>(data) + at));
}

// The same for one thread and one record, whose every sector it wants.
__device__ inline void prefetch_record(const void *record, uint32_t bytes) {
  constexpr uint32_t sector = 32;
#pragma unroll 1
  for (uint32_t at = 0; at < bytes; at += sector)
    asm volatile("prefetch.global.L2 [%0];" : : "l"(static_cast<const char *>(record) + at));
}

// Bits that look random.
__device__ inline uint32_t scramble(uint32_t x) {
  x = (x ^ x >> 16U) * 0x7feb352dU;
  x = (x ^ x >> 15U) * 0x846ca68bU;
  return x ^ x >> 16U;
}

// Steps through the words of consecutive records, a block's width at a time, with no division.
struct WordCursor {
  uint32_t record, word, record_step, word_step, words;
  __device__ WordCursor(uint32_t words_per_record, uint32_t threads, uint32_t thread = threadIdx.x)
      : record(thread / words_per_record), word(thread % words_per_record),
        record_step(threads / words_per_record), word_step(threads % words_per_record),
        words(words_per_record) {}
  __device__ void advance() {
    record += record_step;
    word += word_step;
    if (word >= words) {
      word -= words;
      record++;
    }
  }
};

} // namespace tenon
