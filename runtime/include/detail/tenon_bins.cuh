// How the GPU shares out the bins of a map. Not for programs.
//
// Threads take turns from a row. The list of long bins comes first in it, so that they start first.
// The longer they are the sparser that is, and so the fewer of them share a warp. A turn for each
// of the other bins follows.
#pragma once

#include "detail/tenon_scope.cuh"

namespace tenon::formulas {

// Blocks are small, so that a cloud's long bins spread over the multiprocessors.
constexpr int bin_threads = 64;
// A warp is as slow as its longest bin, so lanes stay idle until a multiprocessor has these warps.
constexpr int bin_warps_wanted = 8;
// With more warps than this, bins of so many bytes push each other out of the cache.
constexpr int large_bin_warps = 20;
constexpr int large_bin = 512;
// Idle lanes fetch the bins ahead, if a multiprocessor's share has no more bytes than its cache.
constexpr int bins_fetched_ahead = 128 << 10;
// Starts in flight for each thread that checks them.
constexpr int starts_unroll = 10;

template <class Formula> constexpr int starts_of = Layout<Formula>::starts();

// Every block checks and lists all the bins, a row of its threads at a time. Returns whether they
// are valid.
template <int size> __device__ bool list_bins(const tenon_job &job, const tenon_view &starts) {
  const BinList list{starts.data,
                     size,
                     int32_t(starts.shape[TENON_FIRST_POSITION]),
                     job.bins.records,
                     job.bins.long_from,
                     job.bins.long_bins,
                     job.flag};
  static_assert(TENON_FEW_BINS / threads + starts_unroll < 64);
  const auto last = int(job.n);
  const auto start_before = [&](int i) { return i > 0 ? list.start(i - 1) : 0; };
  // Code that runs once is mostly waits for itself, so this only marks the long and the invalid.
  uint64_t marked = 0;
#pragma unroll 1
  for (int row = 0; row * threads < last; row += starts_unroll) {
    unsigned batch = 0;
#pragma unroll
    for (int u = 0; u < starts_unroll; u++) {
      const int i = ::min((row + u) * threads + int(threadIdx.x) + 1, last);
      const auto end = uint64_t(list.start(i));
      batch |= unsigned((end > job.bins.records) | (end - list.start(i - 1) >= job.bins.long_from))
               << u;
    }
    marked |= uint64_t{batch} << row;
  }
  bool is_valid = true;
  for (marked = marked << 1U | (threadIdx.x == 0); marked != 0; marked &= marked - 1) {
    const int row = __ffsll(int64_t(marked)) - 2;
    const int i = row < 0 ? 0 : ::min(row * threads + int(threadIdx.x) + 1, last);
    is_valid &= list.enter(i, start_before(i), list.start(i));
  }
  return __syncthreads_and(is_valid);
}

struct Bin {
  int64_t number; // -1: the turn has none
  uint32_t begin, end;
};

__device__ inline Bin bin_of_turn(const tenon_job &job, const tenon_view &starts, int64_t turn) {
  const bool is_listed = turn < job.bins.entries;
  const int64_t bin = is_listed ? job.bins.long_bins[turn] : turn - job.bins.entries;
  if (bin >= job.n)
    return {-1};
  const uint32_t begin = tenon_start_of(&starts, bin), end = tenon_start_of(&starts, bin + 1);
  const bool is_long = end - begin >= job.bins.long_from;
  // Entries that list no bin hold rubbish.
  const bool is_due =
      is_listed ? is_long && BinList::entry_of(begin, job.bins.long_from) == turn : !is_long;
  return is_due ? Bin{bin, begin, end} : Bin{-1};
}

// The lanes that share a turn bring its records into the cache. Unlike a prefetch, a copy reaches
// the multiprocessor's own.
template <class Formula, int plan>
__device__ void fetch_bin(const Parameters<Formula> &p, Bin bin) {
  constexpr int sector = 32;
  const int lanes = 1 << p.thinning;
  each_operand<Formula, plan>([&](auto operand) {
    using O = decltype(operand);
    if constexpr (O::role == TENON_BINNED && !stays<Formula, plan>) {
      __shared__ uint32_t unused[threads];
      const char *first = p.views[O::index].data + int64_t{bin.begin} * O::size;
      const auto bytes =
          int(::min(int64_t{bin.end - bin.begin} * O::size, int64_t{bins_fetched_ahead}));
      for (int at = -uintptr_t(first) % 4 + (threadIdx.x & (lanes - 1)) * sector; at + 4 <= bytes;
           at += lanes * sector)
        __pipeline_memcpy_async(unused + threadIdx.x, first + at, 4);
    }
  });
  await_moves();
  __syncwarp();
}

// Warps take a share of the turns each, and then further ones in order or as they become free.
template <class Formula, int plan>
__device__ void map_bins(const Scope<Formula, plan> &scope, int64_t thread, int64_t all) {
  const Parameters<Formula> &p = scope.parameters;
  const tenon_job &job = p.job;
  const tenon_view &starts = p.views[starts_of<Formula>];
  const bool is_valid = job.bins.is_listed                       ? !*job.flag.raised
                        : starts.shape[TENON_ELEMENT_BYTES] == 4 ? list_bins<4>(job, starts)
                                                                 : list_bins<8>(job, starts);
  const int64_t shares = (((job.bins.entries + job.n) << p.thinning) - 1) / warp + 1;
  // Large blocks take every so many, or one would get all of a cloud.
  int64_t share = job.bins.is_listed ? thread / warp : threadIdx.x / warp * gridDim.x + blockIdx.x;
  while (share < shares) {
    const int64_t turn = (share * warp + thread % warp) >> p.thinning;
    const Bin bin = is_valid ? bin_of_turn(job, starts, turn) : Bin{-1};
    if (p.fetches_bins)
      fetch_bin<Formula, plan>(p, bin);
    if (bin.number >= 0 && (thread & ((1 << p.thinning) - 1)) == 0)
      scope(bin.number);
    __syncwarp();
    // Each share draws one ticket, so the last leaves the counter at zero.
    auto ticket = unsigned(share);
    if (job.bins.tickets && thread % warp == 0)
      ticket = atomicInc(job.bins.tickets, unsigned(shares - 1));
    share = all / warp + __shfl_sync(~0U, ticket, 0);
  }
}

template <class Formula, int plan>
Shape share_out_bins(Parameters<Formula> &p, int64_t multiprocessors) {
  tenon_bins_job &job = p.job.bins;
  int64_t work = p.job.n + job.entries;
  for (; (1 << p.thinning) < warp && 2 * work <= multiprocessors * bin_warps_wanted * warp;
       work *= 2)
    p.thinning++;
  p.fetches_bins = p.thinning > 0 && job.bytes <= multiprocessors * bins_fetched_ahead;
  const int block = job.is_listed && !stays<Formula, plan> ? bin_threads : threads;
  const int64_t most = multiprocessors * large_bin_warps * warp;
  if (job.bytes >= p.job.n * large_bin && work > most)
    work = most;
  else
    job.tickets = nullptr;
  return {(work - 1) / block + 1, block};
}

} // namespace tenon::formulas
