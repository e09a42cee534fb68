// One block sorts a bucket of pairs that lie between two known ones. It deals them into about as
// many bins as there are pairs, and each pair then counts those before it in its own bin.
#pragma once

#include <cub/block/block_scan.cuh>

#include "gpu/radix.cuh"

namespace tenon {
namespace {

constexpr int bucket_threads = tuning::sample_threads;
constexpr uint32_t counts_per_thread = 8;

// A block's shared memory. `capacity` pairs, twice as many counts as `most_buckets`, and keys.
template <class Key> struct BucketMemory {
  Pair<Key> *pairs;
  uint32_t *counts;
  Key *keys;
  uint32_t most_buckets;
};

__device__ void clear_counts(uint32_t *counts, uint32_t n) {
  for (uint32_t i = threadIdx.x; i < n + counts_per_thread - 1 - (n - 1) % counts_per_thread;
       i += bucket_threads)
    counts[i] = 0;
}

// Turns counts into starts, between two barriers of its own. Returns the sum of their squares.
__device__ __noinline__ uint32_t place_counts(uint32_t *counts, uint32_t n) {
  using Scan = cub::BlockScan<uint64_t, bucket_threads, cub::BLOCK_SCAN_WARP_SCANS>;
  struct alignas(16) Counts {
    uint32_t of[counts_per_thread];
  };
  __shared__ Scan::TempStorage scan;
  __syncthreads();
  const bool in_use = threadIdx.x * counts_per_thread < n;
  Counts own = in_use ? reinterpret_cast<Counts *>(counts)[threadIdx.x] : Counts{};
  uint32_t sum = 0, squares = 0;
#pragma unroll
  for (uint32_t &count : own.of) {
    const uint32_t before = sum;
    sum += count;
    squares += count * count;
    count = before;
  }
  uint64_t before, total;
  Scan(scan).ExclusiveSum(uint64_t{squares} << 32U | sum, before, total);
#pragma unroll
  for (uint32_t &start : own.of)
    start += uint32_t(before);
  if (in_use)
    reinterpret_cast<Counts *>(counts)[threadIdx.x] = own;
  __syncthreads();
  return uint32_t(total >> 32U);
}

// Bins that never descend as pairs ascend: evenly spaced at first, or else between pivots.
template <class Key> class Bins {
public:
  // A pair's position is a fraction below 1 on top of its key, so equal keys spread out too.
  __device__ Bins(Pair<Key> low, Pair<Key> high, uint32_t positions, uint32_t bins)
      : count(bins), lowest(low.key), unit(0.99F / float(positions)), origin(place(low)),
        scale(float(bins) / fmaxf(place(high) - origin, 1e-30F)) {}

  __device__ void use_pivots(const Pair<Key> *sorted, uint32_t n) {
    pivots = sorted;
    count = n + 1;
  }

  __device__ uint32_t operator()(Pair<Key> pair) const {
    if (pivots)
      return partition_point(count - 1, [&](uint32_t i) { return pivots[i] < pair; });
    const uint32_t bin = __float2uint_rz(__fmul_rn(__fsub_rn(place(pair), origin), scale));
    return pair.key < lowest ? 0 : min(bin, count - 1);
  }

  uint32_t count;

private:
  __device__ float place(Pair<Key> pair) const {
    return __fmaf_rn(float(pair.position), unit, float(pair.key - lowest));
  }

  Key lowest;
  float unit, origin, scale;
  const Pair<Key> *pivots = nullptr;
};

template <class Key>
__device__ uint32_t count_below(const Pair<Key> *pairs, uint32_t begin, uint32_t end,
                                Pair<Key> own) {
  uint32_t below = 0;
#pragma unroll 2
  for (uint32_t i = begin; i < end; i++)
    below += pairs[i] < own;
  return below;
}

// Calls visit(pair) on each of a bucket's pairs, with several loads in flight.
template <class Key, class Visit>
__device__ void visit_pairs(const Pair<Key> *pairs, uint32_t n, Visit visit) {
  constexpr int unroll = 4;
  for (uint32_t i = threadIdx.x; i < n; i += unroll * bucket_threads) {
    Pair<Key> held[unroll];
#pragma unroll
    for (int u = 0; u < unroll; u++)
      held[u] = pairs[min(i + u * bucket_threads, n - 1)];
#pragma unroll
    for (int u = 0; u < unroll; u++)
      if (i + u * bucket_threads < n)
        visit(held[u]);
  }
}

// Sorts one pair in every few into `memory.keys`. Returns how many.
template <class Key>
__device__ uint32_t choose_pivots(const Pair<Key> *pairs, uint32_t n, BucketMemory<Key> memory) {
  constexpr uint32_t every = tuning::sample_pairs_per_pivot;
  const uint32_t count = n / every;
  if (threadIdx.x < count)
    memory.pairs[threadIdx.x] = pairs[threadIdx.x * every + scramble(threadIdx.x) % every];
  __syncthreads();
  if (threadIdx.x < count) {
    const Pair<Key> own = memory.pairs[threadIdx.x];
    reinterpret_cast<Pair<Key> *>(memory.keys)[count_below(memory.pairs, 0, count, own)] = own;
  }
  return count;
}

// Calls emit(rank, pair) on each. Only a few may lie outside [low, high]. It ends with a barrier.
template <class Key, class Emit>
__device__ void sort_bucket(const Pair<Key> *pairs, uint32_t n, Pair<Key> low, Pair<Key> high,
                            uint32_t positions, BucketMemory<Key> memory, Emit emit) {
  Bins<Key> bins(low, high, positions, min(n, 2 * memory.most_buckets));
#pragma unroll 1
  for (bool even = true;; even = false) {
    clear_counts(memory.counts, bins.count);
    __syncthreads();
    visit_pairs(pairs, n, [&](Pair<Key> pair) { atomicAdd(&memory.counts[bins(pair)], 1); });
    const uint32_t comparisons = place_counts(memory.counts, bins.count);
    if (!even || comparisons <= tuning::sample_most_comparisons * max(n, bucket_threads))
      break;
    bins.use_pivots(reinterpret_cast<Pair<Key> *>(memory.keys), choose_pivots(pairs, n, memory));
  }
  visit_pairs(pairs, n, [&](Pair<Key> pair) {
    memory.pairs[atomicAdd(&memory.counts[bins(pair)], 1)] = pair;
  });
  __syncthreads();
#pragma unroll 1
  for (uint32_t i = threadIdx.x; i < n; i += bucket_threads) {
    const Pair<Key> pair = memory.pairs[i];
    const uint32_t bin = bins(pair);
    const uint32_t begin = bin > 0 ? memory.counts[bin - 1] : 0;
    emit(begin + count_below(memory.pairs, begin, memory.counts[bin], pair), pair);
  }
  __syncthreads();
}

} // namespace
} // namespace tenon
