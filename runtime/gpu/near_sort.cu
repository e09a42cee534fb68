// Sorting keys that were in order a moment ago, as a simulation's are, in one launch.
//
// The array is cut into tiles. The median of the keys around each cut bounds the keys that belong
// on either side. The few keys that are in the wrong tile are posted to the right one's inbox, and
// then each tile is sorted by itself, on the few bits in which its keys differ.
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_scan.cuh>

#include "core/digits.h"
#include "gpu/radix.cuh"

namespace tenon {
namespace {

constexpr int threads = tuning::near_threads;
constexpr int warps = threads / warp_size;
constexpr uint32_t tile_size = tuning::near_tile;
constexpr uint32_t inbox_size = tuning::near_inbox;
constexpr int most_items = (tile_size + inbox_size) / threads;
// A thread looks after one digit.
constexpr int digit_bits = 9;
static_assert(threads == 1 << digit_bits);

// What a tile gains and loses. Arrivals from before it fill its inbox from the front, and the rest
// from the back. Keys that equal the job's sink go to the end of the array, past every inbox.
struct alignas(16) Traffic {
  uint32_t arrivals[2], departures, sunk;
};

template <class Key> struct NearSort {
  PairJob<Key> job;
  uint32_t tiles;
  uint32_t least_ordered; // tiles, below which the short cut is given up
  uint32_t most_departures;
  Key *medians; // at the start of each tile
  Traffic *traffic;
  Pair<Key> *inboxes;
  Key *saved_keys; // null unless the output overwrites them
  uint32_t *unsorted, *done;
  tenon_report *report; // may be null

  __device__ uint32_t size() const { return uint32_t(job.n); }
  __device__ uint32_t size_of(uint32_t tile) const {
    return min(size() - tile * tile_size, tile_size);
  }
  __device__ bool sinks(Key key) const { return job.sink != 0 && key == Key(job.sink); }
};

// The keys that stay in a tile. Tiles past the ordered ones, such as new particles, keep none.
template <class Key> struct Bounds {
  Key lowest, highest;
  Bounds() = default;
  __device__ Bounds(const NearSort<Key> &s, uint32_t tile, uint32_t ordered)
      : lowest(tile >= ordered ? ~Key{}
               : tile > 0      ? s.medians[tile]
                               : 0),
        highest(tile >= ordered      ? 0
                : tile + 1 < ordered ? s.medians[tile + 1]
                                     : ~Key{}) {}
  __device__ bool hold(Key key) const { return lowest <= key && key <= highest; }
};

template <class Key> struct Shared {
  union {
    uint16_t counts[warps][threads];
    struct {
      Key keys[most_items * threads];
      uint32_t positions[most_items * threads];
    };
  };
  uint16_t arrival_ranks[inbox_size];
  uint32_t arrival_count;
  typename cub::BlockScan<uint32_t, threads, cub::BLOCK_SCAN_WARP_SCANS>::TempStorage scan;
};

__device__ uint32_t grid_warp() { return blockIdx.x * warps + warp_id(); }

template <class Key> __device__ void find_medians(const NearSort<Key> &s) {
  for (uint32_t tile = grid_warp(); tile < s.tiles; tile += gridDim.x * warps) {
    const uint32_t first = max(tile * tile_size, 48U) - 48 + lane_id();
    const Key a = s.job.key(min(first, s.size() - 1));
    const Key b = s.job.key(min(first + warp_size, s.size() - 1));
    const Key c = s.job.key(min(first + 2 * warp_size, s.size() - 1));
    const Pair<Key> own{uint32_t(lane_id()), max(min(a, b), min(max(a, b), c))};
    int rank = 0;
#pragma unroll 8
    for (int lane = 0; lane < warp_size; lane++)
      rank += Pair<Key>{uint32_t(lane), from_lane(own.key, lane)} < own;
    if (rank == warp_size / 2) {
      s.medians[tile] = own.key;
      s.traffic[tile] = {};
    }
  }
}

// How many tiles there are before the medians first descend.
template <class Key> __device__ uint32_t count_ordered(const NearSort<Key> &s) {
  uint32_t ordered = s.tiles;
#pragma unroll 4
  for (uint32_t tile = threadIdx.x + 2; tile < s.tiles; tile += threads)
    ordered = s.medians[tile] < s.medians[tile - 1] ? min(ordered, tile) : ordered;
  return fold_block(ordered, [](uint32_t a, uint32_t b) { return min(a, b); });
}

// The whole warp calls this. Lanes that have no pair to post pass `posts` false.
template <class Key>
__device__ void post(const NearSort<Key> &s, uint32_t ordered, Pair<Key> pair, bool posts) {
  const uint32_t tile = partition_point(posts ? ordered - 1 : 0, [&](uint32_t t) {
    return !(pair < Pair<Key>{(t + 1) * tile_size, s.medians[t + 1]});
  });
  const bool from_behind = pair.position >= tile * tile_size;
  const unsigned peers = __match_any_sync(whole_warp, posts ? 2 * tile + from_behind : ~0U);
  uint32_t slot = 0;
  if (posts && lanes_below(peers) == 0)
    slot = atomicAdd(&s.traffic[tile].arrivals[from_behind], __popc(peers));
  slot = from_lane(slot, __ffs(int(peers)) - 1) + lanes_below(peers);
  if (posts && slot < inbox_size)
    s.inboxes[size_t{tile} * inbox_size + (from_behind ? inbox_size - 1 - slot : slot)] = pair;
}

// Each warp takes runs of keys by itself. It queues their leavers, so that all its lanes post.
template <class Key>
__device__ void post_leavers(const NearSort<Key> &s, uint32_t ordered, uint16_t *queue) {
  constexpr int rows = threads / warp_size;
  constexpr uint32_t run = rows * warp_size;
  static_assert(tile_size % run == 0);
  __shared__ typename cub::WarpScan<uint32_t>::TempStorage scans[warps];
  bool unsorted = false;
  for (uint32_t first = grid_warp() * run; first < s.size(); first += gridDim.x * warps * run) {
    const uint32_t tile = first / tile_size;
    const uint32_t own = first + lane_id();
    Key keys[rows];
#pragma unroll
    for (int u = 0; u < rows; u++)
      keys[u] = s.job.key(min(own + u * warp_size, s.size() - 1));
    const Bounds<Key> bounds(s, tile, ordered);
    uint32_t leaving = 0, sinking = 0;
#pragma unroll
    for (int u = 0; u < rows; u++)
      leaving |= uint32_t{!bounds.hold(keys[u])} << u;
    if (s.job.sink != 0) {
#pragma unroll
      for (int u = 0; u < rows; u++)
        sinking |= uint32_t{s.sinks(keys[u])} << u;
    }
    const uint32_t present =
        (1U << min(uint32_t{rows}, (s.size() - min(own, s.size()) + warp_size - 1) / warp_size)) -
        1;
    sinking &= present;
    leaving &= present & ~sinking;
    uint32_t at, both;
    cub::WarpScan<uint32_t>(scans[warp_id()])
        .ExclusiveSum(__popc(leaving) | __popc(sinking) << 16U, at, both);
    const uint32_t leavers = both & 0xffffU;
    if (lane_id() == 0 && both != 0)
      atomicAdd(reinterpret_cast<unsigned long long *>(&s.traffic[tile].departures),
                static_cast<unsigned long long>(both >> 16U) << 32U | leavers);
    for (at &= 0xffffU; leaving != 0; leaving &= leaving - 1)
      queue[at++] = uint16_t((__ffs(int(leaving)) - 1) * warp_size + lane_id());
    __syncwarp();
    for (uint32_t done = 0; done < leavers; done += warp_size) {
      const uint32_t position = first + queue[min(done + lane_id(), leavers - 1)];
      post(s, ordered, {position, s.job.key(position)}, done + lane_id() < leavers);
    }
    __syncwarp();
    if (!unsorted) {
#pragma unroll
      for (int u = 0; u < rows; u++)
        unsorted |= s.job.key(predecessor(min(own + u * warp_size, s.size() - 1))) > keys[u];
      unsorted = __any_sync(whole_warp, unsorted);
    }
  }
  if (__syncthreads_or(unsorted) && threadIdx.x == 0)
    *s.unsorted = 1;
}

// What a block must know of all the traffic before it sorts the tiles from `first_tile` on.
struct Totals {
  uint32_t staying_before, sunk_before, sunk, departures, overflows;
};

template <class Key> __device__ Totals add_up(const NearSort<Key> &s, uint32_t first_tile) {
  const auto add = [](const Totals &a, const Totals &b) {
    return Totals{a.staying_before + b.staying_before, a.sunk_before + b.sunk_before,
                  a.sunk + b.sunk, a.departures + b.departures, a.overflows + b.overflows};
  };
  Totals totals{};
#pragma unroll 4
  for (uint32_t tile = threadIdx.x; tile < s.tiles; tile += threads) {
    const Traffic t = s.traffic[tile];
    const uint32_t arrivals = t.arrivals[0] + t.arrivals[1];
    const bool before = tile < first_tile;
    totals = add(totals, {before ? tile_size + arrivals - t.departures - t.sunk : 0,
                          before ? t.sunk : 0, t.sunk, t.departures, arrivals > inbox_size});
  }
  return fold_block(totals, add);
}

// One tile's pairs while a block sorts them. Each warp holds consecutive rows of 32.
template <class Key> class TileSort {
public:
  __device__ TileSort(const NearSort<Key> &sort, Shared<Key> &memory, uint32_t tile)
      : s(sort), shared(memory), first(tile * tile_size), own(sort.size_of(tile)),
        traffic(sort.traffic[tile]) {}

  __device__ uint32_t count() const {
    return own + traffic.arrivals[0] + traffic.arrivals[1] - traffic.departures;
  }
  __device__ uint32_t sunk() const { return traffic.sunk; }

  __device__ void run(Bounds<Key> bounds, uint32_t start, uint32_t sink_start) {
    load(bounds);
    const Key span = narrow(bounds);
    // Arrivals with equal keys may be out of order. Where too many are, sort by position first.
#pragma unroll 1
    for (int round = 0; round < 3; round++) {
      const bool by_position = round == 1;
      const int bits = 64 - __clzll((by_position ? s.size() : span) | 1U);
      const int passes = (bits + digit_bits - 1) / digit_bits;
      const int width = (bits + passes - 1) / passes;
#pragma unroll 1
      for (int shift = 0; shift < bits; shift += width) {
        if (round > 0 || shift > 0)
          reload();
        sort_by_digit(by_position, shift, (1U << width) - 1);
      }
      if (!by_position && emit(start, sink_start, round == 0))
        break;
    }
  }

private:
  __device__ uint32_t slot(int item) const {
    return (warp_id() * items + item) * warp_size + lane_id();
  }

  // In the order of their positions, but for the arrivals on each side among themselves.
  __device__ void load(Bounds<Key> bounds) {
    const uint32_t slots = count() + traffic.departures;
    const Pair<Key> *inbox = s.inboxes + size_t{first / tile_size} * inbox_size;
    const Key *from = s.saved_keys ? s.saved_keys : static_cast<const Key *>(s.job.keys);
    items = int((slots + threads - 1) / threads);
#pragma unroll
    for (int u = 0; u < most_items; u++) {
      const uint32_t i = slot(u) - traffic.arrivals[0];
      if (u == items)
        break;
      if (i < own)
        pairs[u] = {first + i, from[first + i]};
      else if (slot(u) < slots)
        pairs[u] = inbox[slot(u) < traffic.arrivals[0] ? slot(u) : inbox_size - (slots - slot(u))];
    }
    valid = 0;
#pragma unroll
    for (int u = 0; u < most_items; u++) {
      if (u == items)
        break;
      const bool is_own = slot(u) - traffic.arrivals[0] < own;
      pairs[u].key ^= is_own ? s.job.sign : 0;
      valid |=
          uint32_t{is_own ? bounds.hold(pairs[u].key) || s.sinks(pairs[u].key) : slot(u) < slots}
          << u;
    }
  }

  // Makes the keys count from the tile's lowest, with the sink just past the rest. Returns the
  // highest.
  __device__ Key narrow(Bounds<Key> bounds) {
    if (bounds.highest - bounds.lowest >= threads || bounds.highest < bounds.lowest) {
      bounds.lowest = ~Key{};
      bounds.highest = 0;
#pragma unroll
      for (int u = 0; u < most_items; u++)
        if (valid >> u & 1U && !s.sinks(pairs[u].key)) {
          bounds.lowest = min(bounds.lowest, pairs[u].key);
          bounds.highest = max(bounds.highest, pairs[u].key);
        }
      bounds = fold_block(bounds, [](Bounds<Key> a, Bounds<Key> b) {
        a.lowest = min(a.lowest, b.lowest);
        a.highest = max(a.highest, b.highest);
        return a;
      });
    }
    const Key top = traffic.sunk ? min(bounds.highest, Key(s.job.sink - 1)) + 1 : bounds.highest;
    base = min(bounds.lowest, top);
#pragma unroll
    for (int u = 0; u < most_items; u++)
      pairs[u].key = min(pairs[u].key, top) - base;
    return top - base;
  }

  __device__ void reload() {
    items = int((count() + threads - 1) / threads);
    valid = 0;
#pragma unroll
    for (int u = 0; u < most_items; u++)
      if (u < items && slot(u) < count()) {
        pairs[u] = {shared.positions[slot(u)], shared.keys[slot(u)]};
        valid |= 1U << u;
      }
  }

  // A stable counting sort, from the registers into shared memory.
  __device__ void sort_by_digit(bool by_position, int shift, uint32_t mask) {
    uint16_t *own_counts = shared.counts[warp_id()];
    uint32_t places[most_items]; // a digit in the high half, and a rank in the low
    __syncthreads();             // the counts take the pairs' place
    for (unsigned i = lane_id(); 8 * i <= mask; i += warp_size)
      reinterpret_cast<uint4 *>(own_counts)[i] = {0, 0, 0, 0};
    __syncwarp();
#pragma unroll
    for (int u = 0; u < most_items; u++) {
      if (u == items)
        break;
      const bool counts = valid >> u & 1U;
      const uint32_t digit =
          uint32_t((by_position ? pairs[u].position : pairs[u].key) >> shift) & mask;
      const unsigned peers = __match_any_sync(whole_warp, counts ? digit : ~0U);
      const uint32_t rank = own_counts[digit] + lanes_below(peers);
      __syncwarp();
      if (counts && peers >> lane_id() == 1)
        own_counts[digit] = uint16_t(rank + 1);
      __syncwarp();
      places[u] = digit << 16U | rank;
    }
    __syncthreads();
    uint32_t total = 0, start;
    if (threadIdx.x <= mask) {
#pragma unroll
      for (int w = 0; w < warps; w++)
        total += shared.counts[w][threadIdx.x];
    }
    cub::BlockScan<uint32_t, threads, cub::BLOCK_SCAN_WARP_SCANS>(shared.scan)
        .ExclusiveSum(total, start);
    if (threadIdx.x <= mask) {
#pragma unroll
      for (int w = 0; w < warps; w++) {
        const uint32_t of_warp = shared.counts[w][threadIdx.x];
        shared.counts[w][threadIdx.x] = uint16_t(start);
        start += of_warp;
      }
    }
    __syncthreads();
#pragma unroll
    for (int u = 0; u < most_items; u++)
      if (valid >> u & 1U)
        places[u] = (places[u] & 0xffffU) + own_counts[places[u] >> 16U];
    __syncthreads();
#pragma unroll
    for (int u = 0; u < most_items; u++)
      if (valid >> u & 1U) {
        shared.keys[places[u]] = pairs[u].key;
        shared.positions[places[u]] = pairs[u].position;
      }
    if (threadIdx.x == 0)
      shared.arrival_count = 0;
    __syncthreads();
  }

  __device__ bool arrived(uint32_t position) const { return position - first >= own; }

  // Writes the sorted pairs out. Returns false if it `mends_ties` and met too long a run of them.
  __device__ bool emit(uint32_t start, uint32_t sink_start, bool mends_ties) const {
    const uint32_t staying = count() - traffic.sunk;
#pragma unroll 3
    for (uint32_t rank = threadIdx.x; rank < count(); rank += threads) {
      const uint32_t position = shared.positions[rank];
      if (mends_ties && arrived(position))
        shared.arrival_ranks[atomicAdd(&shared.arrival_count, 1)] = uint16_t(rank);
      else if (rank < staying)
        s.job.emit(start + rank, {position, shared.keys[rank] + base});
      else
        s.job.emit(sink_start + rank - staying, {position, Key(s.job.sink)});
    }
    __syncthreads();
    bool too_long = false;
    for (uint32_t a = threadIdx.x; a < shared.arrival_count; a += threads) {
      const uint32_t rank = shared.arrival_ranks[a];
      const Pair<Key> pair{shared.positions[rank], shared.keys[rank]};
      const auto ties = [&](uint32_t other) {
        return other < count() && shared.keys[other] == pair.key &&
               arrived(shared.positions[other]);
      };
      uint32_t low = rank, high = rank, earlier = 0;
      while (high - low < tuning::near_longest_tie && ties(low - 1))
        earlier += shared.positions[--low] < pair.position;
      while (high - low < tuning::near_longest_tie && ties(high + 1))
        earlier += shared.positions[++high] < pair.position;
      too_long |= high - low == tuning::near_longest_tie;
      s.job.emit(start + low + earlier, {pair.position, pair.key + base});
    }
    return !__syncthreads_or(too_long);
  }

  const NearSort<Key> &s;
  Shared<Key> &shared;
  uint32_t first, own;
  Traffic traffic;
  Key base = 0;
  int items = 0;
  uint32_t valid = 0; // a bit for each item
  Pair<Key> pairs[most_items];
};

template <class Key> __device__ void announce(const NearSort<Key> &s, bool done) {
  if (blockIdx.x > 0 || threadIdx.x > 0)
    return;
  *s.done = done;
  if (done && s.job.was_sorted)
    *s.job.was_sorted = *s.unsorted == 0;
  if (s.report) {
    s.report->unsorted = !done;
    __threadfence_system();
    s.report->is_ready = 1;
  }
}

template <class Key>
__global__ void __launch_bounds__(threads, sizeof(Key) == 4 ? 2 : 1)
    near_sort_kernel(Gate gate, const __grid_constant__ NearSort<Key> s) {
  extern __shared__ __align__(16) char memory[];
  auto &shared = *reinterpret_cast<Shared<Key> *>(memory);
  if (gate.closed())
    return;
  if (blockIdx.x == 0 && threadIdx.x == 0)
    *s.unsorted = 0;
  find_medians(s);
  sync_blocks();
  const uint32_t ordered = count_ordered(s);
  if (ordered < s.least_ordered)
    return announce(s, false);
  post_leavers(s, ordered, shared.counts[warp_id()]);
  sync_blocks();

  const auto first_tile = uint32_t(uint64_t{s.tiles} * blockIdx.x / gridDim.x);
  const auto end_tile = uint32_t(uint64_t{s.tiles} * (blockIdx.x + 1) / gridDim.x);
  const Totals totals = add_up(s, first_tile);
  const bool works = totals.overflows == 0 && totals.departures <= s.most_departures;
  announce(s, works);
  if (!works || (*s.unsorted == 0 && !tenon_has_other_outputs(&s.job)))
    return;
  if (s.saved_keys || s.job.saved_values) {
    if (s.saved_keys)
      copy_with_grid<Key>(s.job.keys, s.saved_keys, s.size());
    s.job.save_values();
    sync_blocks();
  }
  uint32_t start = totals.staying_before;
  uint32_t sink_start = s.size() - totals.sunk + totals.sunk_before;
  for (uint32_t tile = first_tile; tile < end_tile; tile++) {
    TileSort<Key> sort(s, shared, tile);
    sort.run(Bounds<Key>(s, tile, ordered), start, sink_start);
    start += sort.count() - sort.sunk();
    sink_start += sort.sunk();
  }
}

template <class Key>
bool sort_as(tenon_call *call, const tenon_radix_job &job, uint32_t *done, bool reports) {
  const auto kernel = near_sort_kernel<Key>;
  constexpr size_t shared = sizeof(Shared<Key>);
  if (shared + static_shared_allowance > shared_limit(call))
    return false;
  const size_t mark = call->scratch_used;
  const int64_t tiles = divide_up(job.n, tile_size);
  const bool forced = call->forced_path == TENON_PATH_NEARLY_SORTED;
  call->needs_control |= reports;
  const NearSort<Key> sort{PairJob<Key>(call, job),
                           uint32_t(tiles),
                           uint32_t(forced ? 0 : tiles - tiles / tuning::near_leavers_one_in),
                           uint32_t(forced ? job.n : job.n / tuning::near_leavers_one_in),
                           scratch<Key>(call, tiles),
                           scratch<Traffic>(call, tiles),
                           scratch<Pair<Key>>(call, tiles * inbox_size),
                           job.sorted_keys == job.keys ? scratch<Key>(call, job.n) : nullptr,
                           scratch<uint32_t>(call, 1),
                           done,
                           reports ? call->report : nullptr};
  call->scratch_used = mark;
  if (call->live) {
    allow_shared(call, kernel, shared);
    launch(call, kernel,
           {resident_blocks(call, kernel, tiles, threads, shared), threads, shared, true},
           gate(call), sort);
  }
  return true;
}

} // namespace

bool sort_if_nearly_sorted(tenon_call *call, const tenon_radix_job &job, uint32_t *done,
                           bool reports) {
  return job.key_size == 4 ? sort_as<uint32_t>(call, job, done, reports)
                           : sort_as<uint64_t>(call, job, done, reports);
}

} // namespace tenon
