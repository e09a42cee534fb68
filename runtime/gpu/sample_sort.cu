// A sample sort in one launch, whose time depends neither on the keys' width nor on their range.
//
// A sorted sample of the pairs gives splitters. One pass deals the pairs into the buckets between
// those, and a block then sorts each bucket. A large sample is itself sorted in this way. If a
// bucket overflows, which is rare whatever the keys, it starts again with another sample.
#include "gpu/bucket.cuh"

namespace tenon {
namespace {

constexpr int threads = bucket_threads;
template <class Key> constexpr int most_items = tuning::sample_bytes_per_thread / sizeof(Pair<Key>);

// One sort of `n` keys: the job's, or those of a sample of them.
template <class Key> struct Level {
  uint32_t n, buckets, capacity, tile, samples_per_bucket;
  const Key *keys;
  Key sign;
  Pair<Key> *splitters; // the least of each bucket's samples, and then the greatest of all
  uint32_t *sizes;

  __host__ __device__ uint32_t samples() const { return buckets * samples_per_bucket; }

  // One from each of equal stretches. With no seed they are all at the start, a test's worst case.
  __device__ uint32_t sample_position(uint32_t i, uint32_t seed) const {
    const uint32_t stride = n / samples();
    const uint32_t longer = n - stride * samples();
    const uint32_t chance = scramble(i + seed * 0x9e3779b9U);
    return min(seed ? i * stride + min(i, longer) + __umulhi(chance, stride + (i < longer)) : i,
               n - 1);
  }

  __device__ void take_sample(uint32_t rank, Pair<Key> sample) const {
    if (rank % samples_per_bucket == 0 || rank + 1 == samples())
      splitters[(rank + 1) / samples_per_bucket] = sample;
  }
};

template <class Key> struct SampleSort {
  PairJob<Key> job;
  Level<Key> levels[2]; // the job's keys, then their sample
  int top;              // the level whose own sample is small
  uint32_t most_pairs, most_buckets, first_seed;
  Key *sampled_keys;
  Pair<Key> *slots;
};

// Every block reads the top level's whole sample, and each warp ranks some of it by counting.
template <class Key>
__device__ void choose_splitters(const SampleSort<Key> &s, uint32_t seed, Key *sample) {
  const Level<Key> &top = s.levels[s.top];
  const auto sampled_key = [&](uint32_t i) {
    return s.job.key(s.levels[0].sample_position(i, seed));
  };
#pragma unroll 4
  for (uint32_t i = threadIdx.x; i < top.samples(); i += threads)
    sample[i] = sampled_key(s.top ? top.sample_position(i, seed) : i);
  for (uint32_t i = blockIdx.x * threads + threadIdx.x; s.top && i < top.n;
       i += gridDim.x * threads)
    s.sampled_keys[i] = sampled_key(i);
  for (int level = 0; level <= s.top && blockIdx.x == 0; level++)
    for (uint32_t b = threadIdx.x; b < s.levels[level].buckets; b += threads)
      s.levels[level].sizes[b] = 0;
  __syncthreads();
  for (uint32_t own = warp_id() * gridDim.x + blockIdx.x; own < top.samples();
       own += threads / warp_size * gridDim.x) {
    const Key key = sample[own];
    uint32_t rank = 0, i = lane_id();
#pragma unroll 4
    for (; i < own; i += warp_size)
      rank += sample[i] <= key;
#pragma unroll 4
    for (; i < top.samples(); i += warp_size)
      rank += sample[i] < key;
    rank = sum_team(rank);
    if (lane_id() == 0)
      top.take_sample(rank, {top.sample_position(own, seed), key});
  }
}

// The splitters' keys as a binary tree in breadth-first order, which spreads a search over banks.
template <class Key> class SplitterTree {
public:
  __device__ SplitterTree(const Level<Key> &of, Key *memory) : level(of), nodes(memory) {
    depth = 32 - __clz(int(level.buckets - 1));
    for (uint32_t b = threadIdx.x + 1; b < 1U << depth; b += threads)
      nodes[node_of(b)] = b < level.buckets ? level.splitters[b].key : ~Key{};
  }

  // The buckets of several keys, which stood a block's width apart.
  template <int count>
  __device__ void find(const Key *keys, uint32_t position, uint32_t *buckets) const {
#pragma unroll
    for (int u = 0; u < count; u++)
      buckets[u] = 1;
#pragma unroll 1
    for (int d = 0; d < depth; d++) {
#pragma unroll
      for (int u = 0; u < count; u++)
        buckets[u] = 2 * buckets[u] + (nodes[buckets[u]] < keys[u]);
    }
#pragma unroll
    for (int u = 0; u < count; u++) {
      const uint32_t next = (buckets[u] -= 1U << depth) + 1;
      if (next < level.buckets && nodes[node_of(next)] == keys[u])
        buckets[u] += settle_tie(level.splitters + next, level.buckets - next,
                                 {position + u * threads, keys[u]});
    }
  }

private:
  __device__ uint32_t node_of(uint32_t splitter) const {
    return (splitter | 1U << depth) >> __ffs(int(splitter));
  }

  // Most keys that equal a splitter's equal only that one.
  __device__ __noinline__ static uint32_t settle_tie(const Pair<Key> *splitters, uint32_t n,
                                                     Pair<Key> pair) {
    return partition_point(n > 1 && splitters[1].key == pair.key ? n : 1,
                           [&](uint32_t i) { return !(pair < splitters[i]); });
  }

  const Level<Key> &level;
  Key *nodes;
  int depth;
};

// A number for this lane among all that count at `counts[which]`. The warp's first lane counts for
// those like it, or keys that are in order would make the warp take turns.
__device__ uint32_t take_turn(uint32_t *counts, uint32_t which, bool valid) {
  const bool follows = which == from_lane(which, 0) && valid;
  const unsigned followers = __ballot_sync(whole_warp, follows);
  uint32_t turn = 0;
  if (valid && (!follows || lane_id() == 0))
    turn = atomicAdd(&counts[which], follows ? __popc(followers) : 1);
  const uint32_t leaders = from_lane(turn, 0);
  return follows ? leaders + lanes_below(followers) : turn;
}

// Groups a tile's pairs by bucket in shared memory, and appends each group to its bucket.
template <class Key>
__device__ void deal_tile(const Level<Key> &level, const SplitterTree<Key> &tree, uint32_t first,
                          Pair<Key> *slots, BucketMemory<Key> memory) {
  constexpr int group = 4;
  const uint32_t count = min(level.n - first, level.tile);
  uint32_t *starts = memory.counts;
  uint32_t *shifts = memory.counts + memory.most_buckets; // from a place in the tile to a slot
  Key keys[most_items<Key>];
  uint32_t places[most_items<Key>]; // a bucket in the high half, and a number in it in the low
#pragma unroll
  for (int u = 0; u < most_items<Key>; u++)
    keys[u] = u * threads + threadIdx.x < count ? level.keys[first + u * threads + threadIdx.x] : 0;
  clear_counts(starts, level.buckets);
  __syncthreads();
#pragma unroll
  for (int g = 0; g < most_items<Key>; g += group) {
    if (g * threads + threadIdx.x - lane_id() >= count)
      break;
#pragma unroll
    for (int u = g; u < g + group; u++)
      keys[u] ^= level.sign;
    tree.template find<group>(keys + g, first + g * threads + threadIdx.x, places + g);
#pragma unroll
    for (int u = g; u < g + group; u++)
      places[u] =
          places[u] << 16U | take_turn(starts, places[u], u * threads + threadIdx.x < count);
  }
  place_counts(starts, level.buckets);
  for (uint32_t b = threadIdx.x; b < level.buckets; b += threads) {
    const uint32_t size = (b + 1 < level.buckets ? starts[b + 1] : count) - starts[b];
    shifts[b] = size ? atomicAdd(&level.sizes[b], size) - starts[b] : 0;
  }
#pragma unroll
  for (int u = 0; u < most_items<Key>; u++)
    if (u * threads + threadIdx.x < count)
      memory.pairs[starts[places[u] >> 16U] + (places[u] & 0xffffU)] = {
          (places[u] & 0xffff0000U) | (u * threads + threadIdx.x), keys[u]};
  __syncthreads();
#pragma unroll 4
  for (uint32_t i = threadIdx.x; i < count; i += threads) {
    const Pair<Key> pair = memory.pairs[i];
    const uint32_t bucket = pair.position >> 16U;
    const uint32_t slot = shifts[bucket] + i;
    if (slot < level.capacity)
      slots[bucket * level.capacity + slot] = {first + (pair.position & 0xffffU), pair.key};
  }
}

// Returns false if a bucket overflowed.
template <class Key>
__device__ bool sort_level(const SampleSort<Key> &s, int index, uint32_t seed,
                           BucketMemory<Key> memory) {
  const Level<Key> &level = s.levels[index];
  const SplitterTree<Key> tree(level, memory.keys);
  for (uint32_t first = blockIdx.x * level.tile; first < level.n; first += gridDim.x * level.tile)
    deal_tile(level, tree, first, s.slots, memory);
  sync_blocks();

  const uint32_t begin = level.buckets * blockIdx.x / gridDim.x;
  const uint32_t end = level.buckets * (blockIdx.x + 1) / gridDim.x;
  uint2 found{0, 0}; // the pairs before this block's buckets, and the most in any
  for (uint32_t b = threadIdx.x; b < level.buckets; b += threads)
    found = {found.x + (b < begin ? level.sizes[b] : 0), max(found.y, level.sizes[b])};
  found = fold_block(found, [](uint2 a, uint2 b) { return uint2{a.x + b.x, max(a.y, b.y)}; });
  if (found.y > level.capacity)
    return false;
  for (uint32_t b = begin, start = found.x; b < end; start += level.sizes[b++])
    sort_bucket(s.slots + b * level.capacity, level.sizes[b], level.splitters[b],
                level.splitters[b + 1], level.n, memory, [&](uint32_t rank, Pair<Key> pair) {
                  if (index == 0)
                    s.job.emit(start + rank, pair);
                  else
                    s.levels[0].take_sample(
                        start + rank, {s.levels[0].sample_position(pair.position, seed), pair.key});
                });
  return true;
}

template <class Key>
__global__ void __launch_bounds__(threads)
    sample_sort_kernel(Gate gate, const __grid_constant__ SampleSort<Key> s) {
  extern __shared__ __align__(16) char shared[];
  auto *pairs = reinterpret_cast<Pair<Key> *>(shared);
  auto *counts = reinterpret_cast<uint32_t *>(pairs + s.most_pairs);
  const BucketMemory<Key> memory{
      pairs, counts, reinterpret_cast<Key *>(counts + 2 * s.most_buckets), s.most_buckets};
  if (gate.closed())
    return;
  if (blockIdx.x == 0 && threadIdx.x == 0 && s.job.was_sorted)
    *s.job.was_sorted = 0;
  s.job.save_values();
#pragma unroll 1
  for (uint32_t seed = s.first_seed;; seed++) {
    choose_splitters(s, seed, reinterpret_cast<Key *>(pairs));
#pragma unroll 1
    for (int level = s.top;; level--) {
      sync_blocks();
      if (!sort_level(s, level, seed, memory))
        break;
      if (level == 0)
        return;
    }
    sync_blocks();
  }
}

// What fits a block's shared memory on this GPU.
template <class Key> struct Room {
  int64_t pairs = int64_t{most_items<Key>} * threads;
  int64_t buckets = threads * counts_per_thread / 2;

  explicit Room(tenon_call *call) {
    for (const size_t limit = shared_limit(call);
         call->status == TENON_OK && bytes() + static_shared_allowance > limit;) {
      pairs /= 2;
      buckets /= 2;
    }
  }
  [[nodiscard]] size_t bytes() const {
    return size_t(pairs * sizeof(Pair<Key>) + buckets * (2 * sizeof(uint32_t) + sizeof(Key)));
  }
  // Buckets are half full on average, so that few samples make an overflow unlikely.
  [[nodiscard]] int64_t usual_pairs() const { return pairs / 2; }
};

// Slots for the buckets of so many keys. Like all scratch, it never falls as n grows.
template <class Key> int64_t slots_for(int64_t n, Room<Key> room, int64_t blocks) {
  return std::min(4 * n, 2 * n + blocks * room.pairs);
}

template <class Key>
Level<Key> plan_level(tenon_call *call, int64_t n, Room<Key> room, int64_t blocks) {
  const int64_t spread = std::clamp<int64_t>(n / tuning::sample_least_bucket, 1, blocks);
  const int64_t buckets =
      std::min(spread * divide_up(n, spread * room.usual_pairs()), room.buckets);
  const int64_t capacity = std::min(room.pairs, slots_for(n, room, blocks) / buckets);
  Level<Key> level{uint32_t(n), uint32_t(buckets), uint32_t(capacity)};
  level.tile = uint32_t(divide_up(n, spread * divide_up(n, spread * room.pairs)));
  level.samples_per_bucket = uint32_t(
      std::clamp<int64_t>(n / buckets * 2 * tuning::samples_per_bucket / room.usual_pairs(),
                          tuning::least_samples_per_bucket, tuning::samples_per_bucket));
  const int64_t most_buckets = std::min(n / tuning::sample_least_bucket + 1, room.buckets);
  level.splitters = scratch<Pair<Key>>(call, most_buckets + 1);
  level.sizes = scratch<uint32_t>(call, most_buckets);
  return level;
}

template <class Key>
void sort_as(tenon_call *call, const tenon_radix_job &job, const uint32_t *done) {
  const size_t mark = call->scratch_used;
  const Room<Key> room(call);
  const int64_t blocks =
      std::min<int64_t>({job.n / tuning::sample_least_bucket + 1, call->multiprocessors,
                         room.pairs / tuning::samples_per_bucket});
  SampleSort<Key> s{PairJob<Key>(call, job)};
  s.most_pairs = uint32_t(room.pairs);
  s.most_buckets = uint32_t(room.buckets);
  s.first_seed = call->forced_path == TENON_PATH_RESAMPLE ? 0 : 1;
  s.slots = scratch<Pair<Key>>(call, slots_for(job.n, room, blocks));
  Level<Key> &keys = s.levels[0] = plan_level(call, job.n, room, blocks);
  keys.keys = static_cast<const Key *>(job.keys);
  keys.sign = s.job.sign;
  s.top = keys.buckets > blocks;
  if (s.top) {
    s.levels[1] = plan_level(call, keys.samples(), room, blocks);
    s.levels[1].keys = s.sampled_keys = scratch<Key>(call, keys.samples());
  }
  call->scratch_used = mark;
  if (call->live)
    allow_shared(call, sample_sort_kernel<Key>, room.bytes());
  launch(call, sample_sort_kernel<Key>, {blocks, threads, room.bytes(), true}, gate(call, done), s);
}

template <class Key> int64_t limit_as(tenon_call *call) {
  const Room<Key> room(call);
  return room.buckets * room.usual_pairs();
}

} // namespace

int64_t sampling_limit(tenon_call *call, const tenon_radix_job &job) {
  return job.key_size == 4 ? limit_as<uint32_t>(call) : limit_as<uint64_t>(call);
}

void sort_by_sampling(tenon_call *call, const tenon_radix_job &job, const uint32_t *done) {
  return job.key_size == 4 ? sort_as<uint32_t>(call, job, done)
                           : sort_as<uint64_t>(call, job, done);
}

} // namespace tenon
