// The short cut for nearly sorted records, which reads each twice and writes it once. tiling.cuh
// explains it.
//
// Reading a key brings its record along, so the first pass saves those that change tile. In the
// second, a block holds a tile's other records in shared memory while it sorts, and writes them
// once the tiles that are in their way have been read. As CUB does, it counts on blocks starting in
// order; they go the way in which none waits for more than a few that start after it. Where
// records move far both ways, the tiles that rise are left to a second launch, which goes down.
#include "gpu/sort/bucket.cuh"
#include "gpu/sort/tiling.cuh"

namespace tenon {
namespace {

using Key = uint32_t;
constexpr int threads = tuning::near_threads;
constexpr uint32_t tile_size = tuning::near_record_tile;
constexpr uint32_t inbox_size = tuning::near_record_inbox;
constexpr uint32_t most_staying = tile_size + inbox_size;
// A warp posts a run of so many rows of 32 records.
constexpr int rows = tuning::near_record_rows;
constexpr uint32_t run = rows * warp_size;

template <class Word> struct RecordSort : Tiling<Key> {
  const Word *from;
  Word *to;
  Word *saved;       // in place, each run's leavers, from the run's own position on; else null
  Word *sunk;        // in place, those bound for the end of the array
  uint32_t *stayers; // a bit for each record
  uint32_t words;    // in a record
  BinStarts starts;
  uint32_t ahead; // tiles
};

template <class Word>
__global__ void __launch_bounds__(threads)
    post_kernel(Gate gate, const __grid_constant__ RecordSort<Word> s) {
  await_earlier_kernels();
  __shared__ Pair<Key> queues[threads / warp_size][run];
  Pair<Key> *queue = queues[warp_id()];
  const uint32_t first = (blockIdx.x * (threads / warp_size) + warp_id()) * run;
  if (__any_sync(whole_warp, gate.closed() || s.has_failed()) || first >= s.n)
    return;
  Key keys[rows];
#pragma unroll
  for (int u = 0; u < rows; u++)
    keys[u] = s.key(min(first + u * warp_size + lane_id(), s.n - 1));
  Key before = s.key(predecessor(first));
  const Bounds<Key> bounds = s.bounds(first / tile_size);
  uint32_t leavers = 0, sinkers = 0, stayers = 0;
  bool unsorted = false;
#pragma unroll
  for (int u = 0; u < rows; u++) {
    const uint32_t position = first + u * warp_size + lane_id();
    const bool exists = position < s.n, sinks = s.sinks(keys[u]);
    s.key.check(min(position, s.n - 1), keys[u]);
    const bool leaves = exists && !sinks && !bounds.hold(keys[u]);
    const unsigned leaving = __ballot_sync(whole_warp, leaves);
    const unsigned staying = __ballot_sync(whole_warp, exists && !leaves);
    if (leaves)
      queue[leavers + lanes_below(leaving)] = {position, keys[u]};
    leavers += __popc(leaving);
    sinkers += __popc(__ballot_sync(whole_warp, exists && sinks));
    stayers = lane_id() == u ? staying : stayers;
    const Key previous = __shfl_up_sync(whole_warp, keys[u], 1);
    unsorted |= (lane_id() > 0 ? previous : before) > keys[u];
    before = from_lane(keys[u], warp_size - 1);
  }
  if (lane_id() < rows)
    s.stayers[first / warp_size + lane_id()] = stayers;
  unsorted = __any_sync(whole_warp, unsorted);
  if (lane_id() == 0)
    s.count_leavers(first / tile_size, leavers, sinkers, unsorted);
  __syncwarp();
  if (s.saved)
    move_records<true>(s.words, leavers, [&](uint32_t i) {
      return Route<Word>{s.from + size_t{queue[i].position} * s.words,
                         s.saved + size_t{first + i} * s.words};
    });
  // Where it was saved stands for a record's position, since that keeps the order.
  const uint32_t ordered = s.ordered();
  for (uint32_t done = 0; done < leavers; done += warp_size) {
    const uint32_t i = min(done + lane_id(), leavers - 1);
    s.post(bounds, ordered, {s.saved ? first + i : queue[i].position, queue[i].key},
           done + lane_id() < leavers);
  }
}

struct TileMemory {
  Pair<Key> pairs[most_staying + 2];
  Pair<Key> pivots[most_staying / tuning::bucket_pairs_per_pivot];
  Counts counts[tuning::near_record_bins / counts_per_thread];
  uint32_t sources[most_staying]; // by rank
  uint32_t stayers[tile_size / warp_size];
};

__device__ void await_readers(const Placement *placements, uint32_t start, uint32_t count) {
  const uint32_t tile = start / tile_size + threadIdx.x;
  if (count > 0 && tile <= (start + count - 1) / tile_size)
    while (!*static_cast<const volatile uint32_t *>(&placements[tile].is_read))
      __nanosleep(tuning::near_pause);
  __syncthreads();
}

// A block waits for memory only as it starts. Asking for a later tile keeps memory busy meanwhile.
template <class Word> __device__ void prefetch_tile(const RecordSort<Word> &s, uint32_t tile) {
  if (tile >= s.tiles)
    return;
  const uint32_t first = tile * tile_size;
  prefetch(s.from + size_t{first} * s.words, s.size_of(tile) * s.words * sizeof(Word), threadIdx.x,
           threads);
  // Likewise what tells where its arrivals are, a sector a lane. They fill an inbox from both ends.
  const int lane = int(threadIdx.x) - (threads - warp_size);
  const Pair<Key> *inbox = s.inboxes + size_t{tile} * inbox_size;
  if (lane >= 0)
    prefetch_record(lane == 0   ? static_cast<const void *>(s.traffic + tile)
                    : lane == 1 ? static_cast<const void *>(s.stayers + first / warp_size)
                    : lane % 2  ? inbox + inbox_size - 2 * (lane - 1)
                                : inbox + 2 * (lane - 2),
                    1);
}

template <class Word>
__device__ void sort_tile(const RecordSort<Word> &s, uint32_t tile, uint32_t all_sunk) {
  extern __shared__ __align__(16) char memory[];
  auto &shared = *reinterpret_cast<TileMemory *>(memory);
  Word *records = reinterpret_cast<Word *>(&shared + 1);
  const uint32_t first = tile * tile_size, size = s.size_of(tile);
  // Unless a record fills whole 64-byte accesses, leaving out the leavers would save none.
  const Word *from = s.from + size_t{first} * s.words;
  const uint32_t bytes = size * s.words * sizeof(Word);
  const bool takes_all = s.words * sizeof(Word) % 64 != 0 && (uintptr_t(from) | bytes) % 16 == 0;
  for (uint32_t w = threadIdx.x; takes_all && w < bytes / 16; w += threads)
    fetch(reinterpret_cast<Word16 *>(records) + w, reinterpret_cast<const Word16 *>(from) + w);
  if (threadIdx.x < divide_up(size, warp_size))
    shared.stayers[threadIdx.x] = s.stayers[first / warp_size + threadIdx.x];
  const Traffic traffic = s.traffic[tile];
  const uint32_t start = s.placements[tile].start, sunk_before = s.placements[tile].sunk_before;
  const Bounds<Key> bounds = s.bounds(tile);
  if (!takes_all)
    __syncthreads();
  // A thread keeps to one word of its records, which makes their addresses cheap.
  const uint32_t step = threads / s.words, word = threadIdx.x % s.words;
  const uint32_t own = threadIdx.x < step * s.words ? threadIdx.x / s.words : most_staying;
#pragma unroll 4
  for (uint32_t i = own, w = threadIdx.x; !takes_all && i < size; i += step, w += step * s.words)
    if (shared.stayers[i / warp_size] >> i % warp_size & 1U)
      fetch(records + w, from + w);
  const Word *arrived = s.saved ? s.saved : s.from;
  const uint32_t arrivals = traffic.all_arrivals();
  for (uint32_t i = threadIdx.x; i < arrivals; i += threads)
    prefetch_record(arrived + size_t{s.arrival(tile, traffic, i).position} * s.words,
                    s.words * sizeof(Word));
  await_fetches();
  __syncthreads();
  // No fence is needed: this only says that reads have landed, and they have.
  if (threadIdx.x == 0)
    *static_cast<volatile uint32_t *>(&s.placements[tile].is_read) = 1;

  const char *own_keys = reinterpret_cast<const char *>(records) +
                         (s.key.data - reinterpret_cast<const char *>(s.from));
  const auto source = [&s, &shared, own_keys, tile, traffic, first, size](uint32_t slot) {
    if (slot >= size)
      return s.arrival(tile, traffic, slot - size);
    const bool exists = shared.stayers[slot / warp_size] >> slot % warp_size & 1U;
    return exists ? Pair<Key>{first + slot, s.key.at(own_keys + slot * s.key.stride)}
                  : Pair<Key>{nowhere, 0};
  };
  const auto emit = [&shared](const uint32_t(&ranks)[2], auto pair_of) {
#pragma unroll
    for (int u = 0; u < 2; u++)
      if (ranks[u] != nowhere)
        shared.sources[ranks[u]] = pair_of(u).position;
  };
  const auto finish = [&s, bounds, start, tile](auto rank_of) {
    if (bounds.lowest <= bounds.highest)
      s.starts.fill(tile == 0, bounds.lowest, bounds.highest, start, rank_of);
  };
  const uint32_t count = size + arrivals - traffic.departures, staying = count - traffic.sunk;
  make_bucket<threads, most_staying / threads>(
      source, size + arrivals, count,
      BucketMemory<Key>{shared.pairs, shared.pivots, shared.counts[0].of, tuning::near_record_bins},
      emit, finish)
      .sort({0, bounds.lowest}, {nowhere, min(bounds.highest, s.key.greatest)}, {first, tile_size});

  if (s.saved)
    await_readers(s.placements, start, staying);
  const auto write = [&](const uint32_t *sources, uint32_t n, Word *to) {
    constexpr int unroll = tuning::near_record_bytes_in_flight / sizeof(Word);
    for (uint32_t i = own; i < n; i += unroll * step) {
      Word held[unroll];
#pragma unroll
      for (int u = 0; u < unroll; u++) {
        const uint32_t position = i + u * step < n ? sources[i + u * step] : first;
        held[u] = position - first < tile_size ? records[(position - first) * s.words + word]
                                               : arrived[size_t{position} * s.words + word];
      }
#pragma unroll
      for (int u = 0; u < unroll; u++)
        if (i + u * step < n)
          to[(i + u * step) * s.words + word] = held[u];
    }
  };
  write(shared.sources, staying, s.to + size_t{start} * s.words);
  write(shared.sources + staying, traffic.sunk,
        (s.saved ? s.sunk : s.to + size_t{s.n - all_sunk} * s.words) +
            size_t{sunk_before} * s.words);
}

__device__ bool moves_both_ways(const Findings &found) {
  return found.moves_far[0] && found.moves_far[1];
}

template <class Word>
__global__ void __launch_bounds__(threads, tuning::near_record_blocks)
    tile_kernel(Gate gate, const __grid_constant__ RecordSort<Word> s, bool wakes_host) {
  await_earlier_kernels();
  const Findings found = *s.findings;
  if (gate.closed())
    return;
  if (blockIdx.x == 0 && threadIdx.x == 0)
    s.announce(found.obstacle, wakes_host);
  if (found.obstacle != no_obstacle || (s.saved && !found.is_unsorted && !s.starts.starts.data))
    return;
  const bool leaves_risers = s.saved && moves_both_ways(found);
  const bool descends = found.moves_far[0] && !leaves_risers;
  const auto tile_of = [&](uint32_t turn) { return descends ? s.tiles - 1 - turn : turn; };
  if (!leaves_risers)
    prefetch_tile(s, tile_of(blockIdx.x + s.ahead));
  if (!leaves_risers || !s.placements[blockIdx.x].rises)
    sort_tile(s, tile_of(blockIdx.x), found.sunk);
}

// Few blocks take these in turns, since there is seldom anything to do.
template <class Word>
__global__ void __launch_bounds__(threads, tuning::near_record_blocks)
    risers_kernel(Gate gate, const __grid_constant__ RecordSort<Word> s) {
  await_earlier_kernels();
  __shared__ uint32_t next;
  if (gate.closed() || !s.short_cut.verdict->is_done || !moves_both_ways(*s.findings))
    return;
  for (;; __syncthreads()) {
    if (threadIdx.x == 0)
      next = s.tiles - 1 - atomicAdd(&s.findings->turns, 1);
    __syncthreads();
    const uint32_t tile = next;
    if (tile >= s.tiles)
      return;
    if (s.placements[tile].rises)
      sort_tile(s, tile, s.findings->sunk);
  }
}

template <class Word>
__global__ void __launch_bounds__(threads)
    sunk_kernel(Gate gate, const __grid_constant__ RecordSort<Word> s) {
  await_earlier_kernels();
  const uint32_t all = s.findings->sunk;
  if (gate.closed() || !s.short_cut.verdict->is_done)
    return;
  for (uint32_t first = blockIdx.x * threads; first < all; first += gridDim.x * threads)
    move_records(s.words, min(all - first, uint32_t{threads}), [&](uint32_t i) {
      return Route<Word>{s.sunk + size_t{first + i} * s.words,
                         s.to + size_t{s.n - all + first + i} * s.words};
    });
}

size_t shared_bytes(const Plane &records) { return sizeof(TileMemory) + tile_size * records.size; }

template <class Word>
tenon_method try_as(tenon_call *call, const WholeSort<Key> &sort, ShortCut short_cut) {
  TENON_SCRATCH_SCOPE(call);
  const Plane &records = sort.planes.planes[0];
  const bool in_place = records.from == records.to;
  RecordSort<Word> s{make_tiling(call, sort.key, sort.n, tile_size, inbox_size, short_cut),
                     reinterpret_cast<const Word *>(records.from),
                     reinterpret_cast<Word *>(records.to)};
  s.words = records.size / sizeof(Word);
  s.starts = sort.starts;
  s.ahead = tuning::near_bytes_ahead * call->multiprocessors / (tile_size * records.size);
  s.stayers = scratch<uint32_t>(call, divide_up(s.n, run) * rows);
  s.sink = sort.starts.kept.data ? sort.starts.count : 0;
  if (in_place) {
    s.saved = scratch<Word>(call, int64_t{s.n} * s.words);
    s.most_sunk = s.sink ? s.n / tuning::near_sunk_one_in : 0;
    s.sunk = scratch<Word>(call, int64_t{s.most_sunk} * s.words);
  }
  const int wave = tuning::near_record_blocks * call->multiprocessors;
  return run_short_cut<true, Key>(
      call, s,
      [&](Gate gate) {
        launch(call, post_kernel<Word>, {divide_up(s.n, threads * rows), threads}, gate, s);
      },
      [&](Gate gate) {
        launch(call, tile_kernel<Word>, {s.tiles, threads, shared_bytes(records)}, gate, s,
               call->waits);
        if (in_place)
          launch(call, risers_kernel<Word>, {wave, threads, shared_bytes(records)}, gate, s);
        if (in_place && s.sink)
          launch(call, sunk_kernel<Word>, {wave, threads}, gate, s);
      });
}

} // namespace

bool fits_nearly_sorted(tenon_call *call, const Plane &records) {
  return records.word >= 8 && records.size >= tuning::near_narrowest_record &&
         records.size <= tuning::near_widest_record &&
         shared_bytes(records) + static_shared_allowance <= shared_limit(call);
}

tenon_method try_nearly_sorted(tenon_call *call, const WholeSort<uint32_t> &sort,
                               ShortCut short_cut) {
  return sort.planes.planes[0].word == 16 ? try_as<Word16>(call, sort, short_cut)
                                          : try_as<uint64_t>(call, sort, short_cut);
}

} // namespace tenon
