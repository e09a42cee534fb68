// A stable LSD radix sort in one launch, which finds the range of its keys and makes only the
// passes that they need. CUB's fixes its passes on the host, which would have to wait for the range.
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "core/digits.h"
#include "gpu/launch.cuh"

namespace tenon {
namespace {

constexpr int threads = tuning::radix_threads;
constexpr int warps = threads / warp_size;
constexpr int widest = tuning::radix_widest_digit;
// Each thread looks after two digits, whose 16-bit counts share a word.
constexpr int most_digits = 2 * threads;
static_assert(most_digits >= 1 << widest);
// Blocks add their counts up in groups, so that none has to read every other's.
constexpr int group_size = 16;

struct NoValue {};
template <class Value> constexpr bool has_values = !std::is_same_v<Value, NoValue>;
template <class Key> constexpr int most_items = tuning::radix_key_bytes_per_thread / sizeof(Key);

struct Workspace {
  void *keys[2];
  void *values[2];
  tenon_key_range *ranges; // one for each block
  uint32_t *block_counts;  // [block][digit]
  uint32_t *group_counts;  // [parity of the pass][group][digit]
  uint32_t share;          // keys a block
  int items;               // keys a thread in one tile
};

template <class Key> struct SortBits {
  Ordering<Key> ordered;
  Key floor, ceiling;
  __device__ Key operator()(Key raw) const { return min(Key(ordered(raw) - floor), ceiling); }
};

// For the common keys, whose order is that of their raw bits less a constant.
template <class Key> struct PlainDigit {
  Key base;
  int shift;
  uint32_t mask;
  __device__ uint32_t operator()(Key raw) const { return uint32_t((raw - base) >> shift) & mask; }
};

template <class Key> struct GeneralDigit {
  SortBits<Key> bits;
  PlainDigit<Key> digit;
  __device__ uint32_t operator()(Key raw) const { return digit(bits(raw)); }
};

template <class Key, class Value> struct Pass {
  const Key *keys;
  const Value *values;
  Key *sorted_keys;
  Value *sorted_values;
  uint32_t origin;
  uint32_t begin, end; // this block's share
  int width;
};

struct MergeRanges {
  __device__ tenon_key_range operator()(const tenon_key_range &a, const tenon_key_range &b) const {
    return {min(a.lowest, b.lowest), max(a.highest, b.highest), a.varying | b.varying,
            a.unsorted | b.unsorted};
  }
};

using RangeReduce = cub::BlockReduce<tenon_key_range, threads>;
using CountScan = cub::BlockScan<uint32_t, threads, cub::BLOCK_SCAN_WARP_SCANS>;

struct Shared {
  union {
    RangeReduce::TempStorage reduce;
    CountScan::TempStorage scan;
  };
  tenon_digits plan;
  uint32_t by_digit[most_digits]; // first counts, then where a tile's keys go less their ranks
};

// Calls visit(i, key) on a block's share, with several loads in flight.
template <class Key, class Visit>
__device__ void visit_keys(const Key *keys, uint32_t begin, uint32_t end, Visit visit) {
  constexpr int unroll = 8;
  for (uint32_t first = begin + threadIdx.x; first < end; first += unroll * threads) {
    Key loaded[unroll];
#pragma unroll
    for (int u = 0; u < unroll; u++)
      loaded[u] = keys[min(first + u * threads, end - 1)];
#pragma unroll
    for (int u = 0; u < unroll; u++)
      if (first + u * threads < end)
        visit(first + u * threads, loaded[u]);
  }
}

template <class Key>
__device__ tenon_digits plan_passes(const tenon_radix_job &job, const Workspace &work,
                                    SortBits<Key> bits, uint32_t begin, uint32_t end,
                                    Shared &shared) {
  const auto *keys = static_cast<const Key *>(job.keys);
  const Key first = bits(keys[0]);
  Key lowest = first, highest = first, varying = 0;
  bool unsorted = false;
  visit_keys(keys, begin, end, [&](uint32_t i, Key raw) {
    const Key key = bits(raw);
    lowest = min(lowest, key);
    highest = max(highest, key);
    varying |= key ^ first;
    unsorted |= bits(keys[i > 0 ? i - 1 : 0]) > key;
  });
  const tenon_key_range own{lowest, highest, varying, unsorted};
  tenon_key_range range = RangeReduce(shared.reduce).Reduce(own, MergeRanges{});
  if (threadIdx.x == 0)
    work.ranges[blockIdx.x] = range;
  sync_blocks();
  range = own;
  for (unsigned b = threadIdx.x; b < gridDim.x; b += threads)
    range = MergeRanges{}(range, work.ranges[b]);
  range = RangeReduce(shared.reduce).Reduce(range, MergeRanges{});
  if (threadIdx.x == 0) {
    shared.plan = tenon_plan_digits(range, widest);
    if (blockIdx.x == 0 && job.was_sorted)
      *job.was_sorted = range.unsorted == 0;
  }
  __syncthreads();
  return shared.plan;
}

__device__ uint2 *digit_pair(uint32_t *table, unsigned row) {
  return reinterpret_cast<uint2 *>(table + size_t{row} * most_digits) + threadIdx.x;
}

__device__ uint2 operator+(uint2 a, uint2 b) { return {a.x + b.x, a.y + b.y}; }

__device__ unsigned group_count() { return (gridDim.x + group_size - 1) / group_size; }

__device__ void clear_group(const Workspace &work, int pass) {
  if (blockIdx.x % group_size == 0)
    *digit_pair(work.group_counts, pass % 2 * group_count() + blockIdx.x / group_size) = {0, 0};
}

// Returns where this block's first key goes, for each of the thread's two digits.
template <class Key, class Value, class Digit>
__device__ uint2 place_digits(const Pass<Key, Value> &p, Digit digit, int pass,
                              const Workspace &work, Shared &shared) {
  *digit_pair(shared.by_digit, 0) = {0, 0};
  __syncthreads();
  visit_keys(p.keys, p.begin, p.end,
             [&](uint32_t, Key key) { atomicAdd(&shared.by_digit[digit(key)], 1); });
  __syncthreads();
  const bool in_use = 2 * threadIdx.x < 1U << p.width;
  const unsigned group = blockIdx.x / group_size;
  const unsigned first_group = pass % 2 * group_count();
  if (in_use) {
    const uint2 counts = *digit_pair(shared.by_digit, 0);
    *digit_pair(work.block_counts, blockIdx.x) = counts;
    // Neither half can overflow into the other.
    atomicAdd(reinterpret_cast<unsigned long long *>(
                  digit_pair(work.group_counts, first_group + group)),
              static_cast<unsigned long long>(counts.y) << 32 | counts.x);
  }
  clear_group(work, pass + 1);
  sync_blocks();

  uint2 before{0, 0}, total{0, 0};
  if (in_use) {
#pragma unroll 8
    for (unsigned g = 0; g < group_count(); g++) {
      const uint2 counts = *digit_pair(work.group_counts, first_group + g);
      total = total + counts;
      before = g < group ? before + counts : before;
    }
#pragma unroll
    for (unsigned b = 0; b < group_size - 1; b++)
      if (b < blockIdx.x % group_size)
        before = before + *digit_pair(work.block_counts, group * group_size + b);
  }
  uint32_t start;
  CountScan(shared.scan).ExclusiveSum(total.x + total.y, start);
  return {start + before.x, start + total.x + before.y};
}

// The lanes whose digit equals this lane's. The hardware's own match slows with each distinct value.
__device__ unsigned matching_lanes(uint32_t digit, int width) {
  unsigned peers = whole_warp;
  const auto compare = [&](int bit) {
    unsigned same;
    asm volatile("{ .reg .pred p; and.b32 %0, %1, %2; setp.ne.u32 p, %0, 0;"
                 "vote.ballot.sync.b32 %0, p, 0xffffffff; @!p not.b32 %0, %0; }"
                 : "=&r"(same)
                 : "r"(digit), "r"(1U << bit));
    peers &= same;
  };
#pragma unroll
  for (int bit = 0; bit < 8; bit++)
    compare(bit);
  if (width > 8) {
#pragma unroll
    for (int bit = 8; bit < widest; bit++)
      compare(bit);
  }
  return peers;
}

// Sorts one tile by its digit in shared memory, and writes each run of it where `next` says.
// A full tile needs no bounds checks.
template <bool Full, class Key, class Value, class Digit>
__device__ void deal_tile(const Pass<Key, Value> &p, Digit digit, uint32_t tile, int tile_items,
                          uint2 &next, Shared &shared) {
  // Read afresh, or the compiler keeps every address that follows from it across tiles, and spills.
  unsigned thread;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
  extern __shared__ __align__(16) char tile_memory[];
  auto *warp_counts = reinterpret_cast<uint32_t(*)[threads]>(tile_memory);
  auto *own_counts = reinterpret_cast<uint16_t *>(warp_counts[thread / warp_size]);
  auto *tile_keys = reinterpret_cast<Key *>(tile_memory);
  auto *tile_values = reinterpret_cast<Value *>(tile_keys + tile_items * threads);
  const uint32_t count = min(p.end - tile, uint32_t(tile_items * threads));
  const int items = Full ? most_items<Key> : int(count + threads - 1) / threads;
  const unsigned lane = thread % warp_size;
  const uint32_t first = thread / warp_size * items * warp_size + lane;
  const uint32_t last_digit = (1U << p.width) - 1;
  const auto is_valid = [&](int u) { return Full || first + u * warp_size < count; };

  Key keys[most_items<Key>];
  uint32_t ranks[most_items<Key>];
#pragma unroll
  for (int u = 0; u < most_items<Key>; u++)
    if (u < items)
      keys[u] = is_valid(u) ? p.keys[size_t{tile + first} + u * warp_size] : 0;
  __syncthreads(); // the previous tile has left shared memory
  for (unsigned i = lane; 8 * i <= last_digit; i += warp_size)
    reinterpret_cast<uint4 *>(own_counts)[i] = {0, 0, 0, 0};
  __syncwarp();

  // Slots past the end take the last digit, which ranks them after every key.
#pragma unroll
  for (int u = 0; u < most_items<Key>; u++)
    if (u < items) {
      const uint32_t d = is_valid(u) ? digit(keys[u]) : last_digit;
      const unsigned peers = matching_lanes(d, p.width);
      const uint32_t rank = own_counts[d] + __popc(peers & ((1U << lane) - 1));
      __syncwarp();
      if (peers >> lane == 1)
        own_counts[d] = uint16_t(rank + 1);
      __syncwarp();
      ranks[u] = rank << 16 | d;
    }
  __syncthreads();

  const bool in_use = 2 * thread <= last_digit;
  uint32_t both = 0;
  if (in_use) {
#pragma unroll
    for (int w = 0; w < warps; w++)
      both += warp_counts[w][thread];
  }
  const uint2 counts{both & 0xffffU, both >> 16};
  uint32_t start;
  CountScan(shared.scan).ExclusiveSum(counts.x + counts.y, start);
  if (in_use) {
    *digit_pair(shared.by_digit, 0) = {next.x - start, next.y - start - counts.x};
    next = next + counts;
    both = start | (start + counts.x) << 16;
#pragma unroll
    for (int w = 0; w < warps; w++) {
      const uint32_t own = warp_counts[w][thread];
      warp_counts[w][thread] = both;
      both += own;
    }
  }
  __syncthreads();
#pragma unroll
  for (int u = 0; u < most_items<Key>; u++)
    if (u < items)
      ranks[u] = (ranks[u] >> 16) + own_counts[ranks[u] & 0xffffU];
  __syncthreads(); // the keys take the counts' place

#pragma unroll
  for (int u = 0; u < most_items<Key>; u++)
    if (u < items && is_valid(u)) {
      tile_keys[ranks[u]] = keys[u];
      if constexpr (has_values<Value>) {
        if (p.values)
          fetch(tile_values + ranks[u], p.values + size_t{tile + first} + u * warp_size);
        else
          tile_values[ranks[u]] = tile + first + u * warp_size + p.origin;
      }
    }
  await_fetches();
  __syncthreads();
#pragma unroll 8
  for (int u = 0; u < items; u++) {
    const uint32_t rank = u * threads + thread;
    if (Full || rank < count) {
      const Key key = tile_keys[rank];
      const uint32_t to = shared.by_digit[digit(key)] + rank;
      if (p.sorted_keys)
        p.sorted_keys[to] = key;
      if constexpr (has_values<Value>)
        p.sorted_values[to] = tile_values[rank];
    }
  }
}

// A pass with no digit left keeps the order, so it is a copy.
template <class Key, class Value> __device__ void copy_share(const Pass<Key, Value> &p) {
  if (p.sorted_keys && p.sorted_keys != p.keys)
    visit_keys(p.keys, p.begin, p.end, [&](uint32_t i, Key key) { p.sorted_keys[i] = key; });
  if constexpr (has_values<Value>) {
    if (p.values && p.sorted_values != p.values)
      visit_keys(p.values, p.begin, p.end, [&](uint32_t i, Value v) { p.sorted_values[i] = v; });
    for (uint32_t i = p.begin + threadIdx.x; !p.values && i < p.end; i += threads)
      p.sorted_values[i] = i + p.origin;
  }
}

template <class Key, class Value, bool Plain>
__global__ void __launch_bounds__(threads, 2)
    radix_kernel(Gate gate, const __grid_constant__ tenon_radix_job job,
                 const __grid_constant__ Workspace work) {
  __shared__ Shared shared;
  if (gate.closed())
    return;
  const auto n = uint32_t(job.n);
  const SortBits<Key> bits{Ordering<Key>(job.ordering), Key(job.floor), Key(job.ceiling)};
  Pass<Key, Value> p{static_cast<const Key *>(job.keys), static_cast<const Value *>(job.values)};
  p.origin = job.origin;
  p.begin = min(n, blockIdx.x * work.share);
  p.end = p.begin + min(work.share, n - p.begin);

  clear_group(work, 0);
  tenon_digits plan = plan_passes(job, work, bits, p.begin, p.end, shared);
  p.width = plan.width;
  const int passes = tenon_count_passes(plan, &job);
  for (int pass = 0; pass < passes; pass++) {
    const bool last = pass + 1 == passes;
    p.sorted_keys = static_cast<Key *>(last ? job.sorted_keys : work.keys[pass % 2]);
    p.sorted_values = static_cast<Value *>(last ? job.sorted_values : work.values[pass % 2]);
    if (plan.pending == 0)
      return copy_share(p);
    PlainDigit<Key> plain{Key(plan.base), tenon_next_digit(&plan.pending, plan.width),
                          (1U << plan.width) - 1};
    const auto digit = [&] {
      if constexpr (Plain) {
        plain.base += Key(job.ordering.flip); // flipping the sign bit is adding it
        return plain;
      } else {
        return GeneralDigit<Key>{bits, plain};
      }
    }();
    uint2 next = place_digits(p, digit, pass, work, shared);
    for (uint32_t tile = p.begin; tile < p.end; tile += work.items * threads) {
      if (work.items == most_items<Key> && p.end - tile >= most_items<Key> * threads)
        deal_tile<true>(p, digit, tile, most_items<Key>, next, shared);
      else
        deal_tile<false>(p, digit, tile, work.items, next, shared);
    }
    if (!last)
      sync_blocks();
    p.keys = p.sorted_keys;
    p.values = p.sorted_values;
  }
}

template <class Key, class Value> void sort_as(tenon_call *call, const tenon_radix_job &job) {
  const size_t mark = call->scratch_used;
  const int64_t wanted =
      std::min<int64_t>(divide_up(job.n, tuning::radix_least_per_block), 2 * call->multiprocessors);
  Workspace work{};
  for (int i = 0; i < 2; i++) {
    work.keys[i] = scratch<Key>(call, job.n);
    work.values[i] = tenon_scratch(call, size_t(job.n * job.value_size));
  }
  work.ranges = scratch<tenon_key_range>(call, wanted);
  work.block_counts = scratch<uint32_t>(call, wanted * most_digits);
  work.group_counts = scratch<uint32_t>(call, 2 * divide_up(wanted, group_size) * most_digits);
  call->scratch_used = mark;
  if (!call->live)
    return;

  const bool plain = job.ordering.infinity == 0 && Key(job.ordering.flip << 1) == 0 &&
                     job.ceiling == UINT64_MAX;
  const auto kernel = plain ? radix_kernel<Key, Value, true> : radix_kernel<Key, Value, false>;
  const size_t row = (sizeof(Key) + job.value_size) * threads;
  // Two blocks a multiprocessor matter more than the longest tile.
  const size_t limit = std::max(shared_limit(call) / 2, default_shared_limit) - sizeof(Shared) - 1024;
  work.items = int(std::min<int64_t>(
      {most_items<Key>, int64_t(limit / row), divide_up(job.n, wanted * threads)}));
  const size_t shared = std::max(work.items * row, sizeof(uint32_t[warps][threads]));
  if (shared + sizeof(Shared) + 1024 > default_shared_limit)
    allow_shared(call, kernel, limit);
  const int blocks = resident_blocks(call, kernel, wanted, threads, shared);
  work.share = uint32_t(divide_up(job.n, int64_t{blocks} * threads) * threads);
  launch(call, kernel, {divide_up(job.n, work.share), threads, shared, true}, gate(call), job, work);
}

template <class Key> void sort_keys(tenon_call *call, const tenon_radix_job &job) {
  if (job.value_size == 0)
    return sort_as<Key, NoValue>(call, job);
  return job.value_size == 4 ? sort_as<Key, uint32_t>(call, job) : sort_as<Key, uint64_t>(call, job);
}

} // namespace
} // namespace tenon

void tenon_gpu_radix(tenon_call *call, const tenon_radix_job *job) {
  if (job->key_size == 4)
    tenon::sort_keys<uint32_t>(call, *job);
  else
    tenon::sort_keys<uint64_t>(call, *job);
}
