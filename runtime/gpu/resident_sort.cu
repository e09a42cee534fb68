// A stable LSD radix sort in one launch, for as many keys as all the GPU's shared memory holds:
// a tile a block. It finds their range itself and makes only the passes that they need. CUB's
// takes a launch a pass, and fixes their number on the host.
#include <cub/block/block_scan.cuh>

#include "core/digits.h"
#include "gpu/radix.cuh"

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

template <class Key> constexpr int most_items = tuning::radix_key_bytes_per_thread / sizeof(Key);

struct Workspace {
  void *keys;              // between passes
  tenon_key_range *ranges; // one for each block
  uint32_t *block_counts;  // [block][pair of digits]
  uint2 *group_counts;     // [parity of the pass][group][pair of digits]
  int items;               // keys a thread
};

using CountScan = cub::BlockScan<uint32_t, threads, cub::BLOCK_SCAN_WARP_SCANS>;

struct Shared {
  CountScan::TempStorage scan;
  tenon_key_range ranges[warps];
  tenon_digits plan;
  uint2 offsets[threads]; // by digit: where the tile's keys go, less their ranks in it
};

// A block's keys, each warp's in rows of 32.
struct Tile {
  uint32_t start, count;
  int items;
  __device__ uint32_t slot(int item) const {
    return (warp_id() * items + item) * warp_size + lane_id();
  }
};

template <class Key> struct Digit {
  Key base;
  int shift;
  uint32_t mask;
  __device__ uint32_t operator()(Key key) const { return uint32_t((key - base) >> shift) & mask; }
};

__device__ tenon_key_range merge(const tenon_key_range &a, const tenon_key_range &b) {
  return {min(a.lowest, b.lowest), max(a.highest, b.highest), a.varying | b.varying,
          a.unsorted | b.unsorted};
}

// Thread 0 gets the result. Not inlined: at this size, fetching code takes longer than running it.
__device__ __noinline__ tenon_key_range merge_block(tenon_key_range range, Shared &shared) {
#pragma unroll 1
  for (int step = 0; step < 2; step++) {
    if (step == 0 || warp_id() == 0)
      range = fold_team(range, step == 0 ? warp_size : warps, merge);
    if (step == 0 && lane_id() == 0)
      shared.ranges[warp_id()] = range;
    __syncthreads();
    range = step == 0 ? shared.ranges[lane_id() % warps] : range;
  }
  return range;
}

template <class Key>
__device__ void plan_passes(const tenon_radix_job &job, const Workspace &work, Tile tile, Key sign,
                            Shared &shared) {
  const auto *keys = static_cast<const Key *>(job.keys);
  const Key first = keys[0] ^ sign;
  Key lowest = first, highest = first, varying = 0;
  bool unsorted = false;
#pragma unroll 4
  for (int u = 0; u < tile.items; u++) {
    const uint32_t i = tile.start + min(tile.slot(u), tile.count - 1);
    const Key key = keys[i] ^ sign;
    lowest = min(lowest, key);
    highest = max(highest, key);
    varying |= key ^ first;
    unsorted |= (keys[max(i, 1U) - 1] ^ sign) > key;
  }
  tenon_key_range range = merge_block({lowest, highest, varying, unsorted}, shared);
  if (threadIdx.x == 0)
    work.ranges[blockIdx.x] = range;
  sync_blocks();
  range = merge_block(work.ranges[threadIdx.x % gridDim.x], shared);
  if (threadIdx.x == 0) {
    shared.plan = tenon_plan_digits(range, widest);
    if (blockIdx.x == 0 && job.was_sorted)
      *job.was_sorted = range.unsorted == 0;
  }
  __syncthreads();
}

__device__ unsigned group_count() { return (gridDim.x + group_size - 1) / group_size; }

__device__ uint2 &group_counts(const Workspace &work, int pass, unsigned group) {
  return work.group_counts[(pass % 2 * group_count() + group) * threads + threadIdx.x];
}

__device__ void clear_group(const Workspace &work, int pass) {
  if (blockIdx.x % group_size == 0)
    group_counts(work, pass, blockIdx.x / group_size) = {0, 0};
}

__device__ uint2 operator+(uint2 a, uint2 b) { return {a.x + b.x, a.y + b.y}; }
__device__ uint2 halves(uint32_t both) { return {both & 0xffffU, both >> 16}; }

// Tells the other blocks how many keys this one has of the thread's two digits.
__device__ void publish_counts(const Workspace &work, int pass, uint32_t both) {
  work.block_counts[blockIdx.x * threads + threadIdx.x] = both;
  atomicAdd(
      reinterpret_cast<unsigned long long *>(&group_counts(work, pass, blockIdx.x / group_size)),
      static_cast<unsigned long long>(both >> 16) << 32 | (both & 0xffffU));
}

// Where this block's first key goes, for each of the thread's two digits.
__device__ uint2 first_places(const Workspace &work, int pass, bool in_use, Shared &shared) {
  const unsigned group = blockIdx.x / group_size;
  uint2 before{0, 0}, total{0, 0};
  if (in_use) {
#pragma unroll
    for (unsigned b = 0; b < group_size - 1; b++)
      if (b < blockIdx.x % group_size)
        before =
            before + halves(work.block_counts[(group * group_size + b) * threads + threadIdx.x]);
#pragma unroll 8
    for (unsigned g = 0; g < group_count(); g++) {
      const uint2 counts = group_counts(work, pass, g);
      total = total + counts;
      before = g < group ? before + counts : before;
    }
  }
  uint32_t start;
  CountScan(shared.scan).ExclusiveSum(total.x + total.y, start);
  return {start + before.x, start + total.x + before.y};
}

// The lanes whose digit equals this lane's. The hardware's own match slows with each distinct
// value.
__device__ unsigned matching_lanes(uint32_t digit, uint32_t mask) {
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
  if (mask >> 8) {
#pragma unroll
    for (int bit = 8; bit < widest; bit++)
      compare(bit);
  }
  return peers;
}

template <class Key, class Value> struct Pass {
  const Key *keys;
  const Value *values;
  Key *sorted_keys;
  Value *sorted_values;
  uint32_t origin;
};

// Sorts the tile by its digit in shared memory, then writes each run of it to its place.
template <class Key, class Value>
__device__ void deal(const Pass<Key, Value> &p, int pass, Digit<Key> digit, Tile tile,
                     const Workspace &work, Shared &shared) {
  extern __shared__ __align__(16) char tile_memory[];
  auto *warp_counts = reinterpret_cast<uint32_t(*)[threads]>(tile_memory);
  auto *own_counts = reinterpret_cast<uint16_t *>(warp_counts[warp_id()]);
  auto *tile_keys = reinterpret_cast<Key *>(tile_memory);
  auto *tile_values = reinterpret_cast<Value *>(tile_keys + tile.items * threads);
  const uint32_t first = tile.slot(0);

  Key keys[most_items<Key>];
  uint32_t ranks[most_items<Key>];
#pragma unroll
  for (int u = 0; u < most_items<Key>; u++)
    if (u < tile.items && first + u * warp_size < tile.count)
      keys[u] = (p.keys + tile.start + first)[u * warp_size];
  for (unsigned i = lane_id(); 8 * i <= digit.mask; i += warp_size)
    reinterpret_cast<uint4 *>(own_counts)[i] = {0, 0, 0, 0};
  __syncwarp();
#pragma unroll
  for (int u = 0; u < most_items<Key>; u++) {
    if (u == tile.items)
      break;
    const bool valid = first + u * warp_size < tile.count;
    const uint32_t d = valid ? digit(keys[u]) : 0;
    const unsigned peers = matching_lanes(d, digit.mask) & __ballot_sync(whole_warp, valid);
    ranks[u] = own_counts[d] + __popc(peers & ((1U << lane_id()) - 1));
    __syncwarp();
    if (peers >> lane_id() == 1)
      own_counts[d] = uint16_t(ranks[u] + 1);
    __syncwarp();
  }
  __syncthreads();

  const bool in_use = 2 * threadIdx.x <= digit.mask;
  uint32_t both = 0;
  if (in_use) {
#pragma unroll
    for (int w = 0; w < warps; w++)
      both += warp_counts[w][threadIdx.x];
    publish_counts(work, pass, both);
  }
  clear_group(work, pass + 1);
  uint2 starts;
  CountScan(shared.scan).ExclusiveSum(halves(both).x + halves(both).y, starts.x);
  starts.y = starts.x + halves(both).x;
  if (in_use) {
    both = starts.x | starts.y << 16;
#pragma unroll
    for (int w = 0; w < warps; w++) {
      const uint32_t own = warp_counts[w][threadIdx.x];
      warp_counts[w][threadIdx.x] = both;
      both += own;
    }
  }
  __syncthreads();
#pragma unroll
  for (int u = 0; u < most_items<Key>; u++)
    if (u < tile.items && first + u * warp_size < tile.count)
      ranks[u] += own_counts[digit(keys[u])];
  __syncthreads(); // the keys take the counts' place

#pragma unroll
  for (int u = 0; u < most_items<Key>; u++)
    if (u < tile.items && first + u * warp_size < tile.count) {
      tile_keys[ranks[u]] = keys[u];
      if constexpr (has_values<Value>) {
        if (p.values)
          fetch(tile_values + ranks[u], p.values + tile.start + first + u * warp_size);
        else
          tile_values[ranks[u]] = tile.start + first + u * warp_size + p.origin;
      }
    }
  await_fetches();
  sync_blocks(); // every tile has been read, so the output may be the input

  const uint2 places = first_places(work, pass, in_use, shared);
  shared.offsets[threadIdx.x] = {places.x - starts.x, places.y - starts.y};
  __syncthreads();
#pragma unroll 2
  for (uint32_t rank = threadIdx.x; rank < tile.count; rank += threads) {
    const Key key = tile_keys[rank];
    const uint32_t to = reinterpret_cast<uint32_t *>(shared.offsets)[digit(key)] + rank;
    if (p.sorted_keys)
      p.sorted_keys[to] = key;
    if constexpr (has_values<Value>)
      p.sorted_values[to] = tile_values[rank];
  }
}

template <class Key, class Value>
__global__ void __launch_bounds__(threads, tuning::radix_blocks)
    radix_kernel(Gate gate, const __grid_constant__ tenon_radix_job job,
                 const __grid_constant__ Workspace work) {
  __shared__ Shared shared;
  if (gate.closed())
    return;
  const uint32_t start = blockIdx.x * work.items * threads;
  const Tile tile{start, min(uint32_t(job.n) - start, uint32_t(work.items * threads)), work.items};
  const Key sign = Key(job.is_signed) << (8 * sizeof(Key) - 1);
  clear_group(work, 0);
  plan_passes(job, work, tile, sign, shared);

  // Sorted keys take one pass with no digit, which copies them.
  const int passes = max(shared.plan.passes, int(tenon_has_other_outputs(&job)));
  uint64_t pending = shared.plan.pending;
  for (int pass = 0; pass < passes; pass++) {
    const bool last = pass + 1 == passes;
    const Pass<Key, Value> p{static_cast<const Key *>(pass == 0 ? job.keys : work.keys),
                             static_cast<const Value *>(pass == 0 ? job.values : job.sorted_values),
                             static_cast<Key *>(last ? job.sorted_keys : work.keys),
                             static_cast<Value *>(job.sorted_values), job.origin};
    // Flipping the sign bit is the same as adding it.
    const Digit<Key> digit{Key(shared.plan.base + sign),
                           tenon_next_digit(&pending, shared.plan.width),
                           (1U << shared.plan.width) - 1};
    deal(p, pass, digit, tile, work, shared);
    if (!last)
      sync_blocks();
  }
}

template <class Key, class Value> bool sort_as(tenon_call *call, const tenon_radix_job &job) {
  const auto kernel = radix_kernel<Key, Value>;
  const size_t row = (sizeof(Key) + job.value_size) * threads;
  const size_t reserved = sizeof(Shared) + 1024; // the system keeps 1 KiB a block
  const size_t limit =
      std::max(shared_limit(call) / tuning::radix_blocks, default_shared_limit) - reserved;
  // A second block on a multiprocessor slows every wait, so only a full first one gets one.
  const int64_t least = divide_up(job.n, int64_t{call->multiprocessors} * threads);
  const int64_t each =
      least <= std::min<int64_t>(most_items<Key>, int64_t(limit / row)) ? 1 : tuning::radix_blocks;
  Workspace work{};
  work.items = int(std::max<int64_t>(divide_up(least, each), tuning::radix_least_items));
  const size_t shared = std::max(work.items * row, sizeof(uint32_t[warps][threads]));
  const int64_t blocks = divide_up(job.n, work.items * threads);
  if (work.items > most_items<Key> || shared > limit || blocks > threads)
    return false;
  if (shared + reserved > default_shared_limit)
    allow_shared(call, kernel, limit);
  if (resident_blocks(call, kernel, blocks, threads, shared) < blocks)
    return false;

  const size_t mark = call->scratch_used;
  work.keys = job.sorted_keys ? job.sorted_keys : scratch<Key>(call, job.n);
  // A bound that, unlike `blocks`, never falls as n grows: a warm cache must serve any smaller
  // call.
  const int64_t most =
      std::min(divide_up(job.n, tuning::radix_least_items * threads), each * call->multiprocessors);
  work.ranges = scratch<tenon_key_range>(call, most);
  work.block_counts = scratch<uint32_t>(call, most * threads);
  work.group_counts = scratch<uint2>(call, 2 * divide_up(most, group_size) * threads);
  call->scratch_used = mark;
  launch(call, kernel, {blocks, threads, shared, true}, gate(call), job, work);
  return true;
}

} // namespace

bool sort_resident(tenon_call *call, const tenon_radix_job &job) {
  bool fits = false;
  with_pair(job, [&](auto key, auto value) {
    fits = sort_as<TypeOf<decltype(key)>, TypeOf<decltype(value)>>(call, job);
  });
  return fits;
}

} // namespace tenon
