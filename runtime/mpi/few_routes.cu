// Routing among few ranks: a stable counting sort in two launches, where the general way takes
// seven. Each warp has a stretch of the lists, and a counter for each route.
#include "mpi/steps.h"
#include "primitives/gpu/launch.cuh"

namespace tenon {
namespace {

constexpr int threads = tuning::routes_threads;
constexpr int warps = threads / warp_size;
constexpr int rows = tuning::stream_unroll;

struct Routing {
  tenon_routes routes;
  uint32_t kinds;     // of route; a place past the lists has this one
  uint32_t stretch;   // entries
  uint32_t *of_block; // the entries with each route, by block
  uint32_t *in_block; // for each warp, those of the block's earlier warps

  __device__ uint32_t &before_warp(int warp, uint32_t route) const {
    return in_block[(blockIdx.x * warps + warp) * kinds + route];
  }

  // The whole warp calls visit(position, entry, route) on each row of its stretch, in order. With
  // the index's size known, no branch comes between the loads.
  template <int index_size, class Visit> __device__ void walk(Visit visit) const {
    tenon_lists lists = routes.lists;
    lists.index.size = index_size;
    if constexpr (index_size == 0)
      lists.index.data = nullptr;
    else
      __builtin_assume(lists.index.data != nullptr);
    const int64_t begin = (int64_t{blockIdx.x} * warps + warp_id()) * stretch;
    for (int64_t first = begin; first < min(begin + stretch, lists.count);
         first += rows * warp_size) {
      const auto at = [&](int u) { return first + u * warp_size + lane_id(); };
      tenon_entry held[rows];
#pragma unroll
      for (int u = 0; u < rows; u++)
        held[u] = tenon_entry_at(&lists, uint32_t(min(at(u), lists.count - 1)));
#pragma unroll
      for (int u = 0; u < rows; u++)
        visit(uint32_t(at(u)), held[u],
              at(u) < lists.count ? tenon_route_of(&lists, held[u]) : kinds);
    }
  }
};

template <int index_size>
__global__ void __launch_bounds__(threads) count_kernel(const __grid_constant__ Routing r) {
  await_earlier_kernels();
  __shared__ uint32_t counts[warps][threads];
  for (auto &of_warp : counts)
    of_warp[threadIdx.x] = 0;
  __syncthreads();
  r.walk<index_size>(
      [&](uint32_t, tenon_entry, uint32_t route) { atomicAdd(&counts[warp_id()][route], 1); });
  __syncthreads();
  if (const uint32_t route = threadIdx.x; route < r.kinds) {
    uint32_t sum = 0;
    for (int warp = 0; warp < warps; sum += counts[warp++][route])
      r.before_warp(warp, route) = sum;
    r.of_block[route * gridDim.x + blockIdx.x] = sum;
  }
}

// Where this block's entries with the thread's route begin. The first block also lists the runs.
__device__ uint32_t place_block(const Routing &r) {
  __shared__ uint32_t totals[threads], earlier[threads];
  for (uint32_t route = warp_id(); route < r.kinds; route += warps) {
    uint32_t total = 0, before = 0;
#pragma unroll 4
    for (uint32_t block = lane_id(); block < gridDim.x; block += warp_size) {
      const uint32_t count = r.of_block[route * gridDim.x + block];
      total += count;
      before += block < blockIdx.x ? count : 0;
    }
    total = sum_lanes(total);
    before = sum_lanes(before);
    if (lane_id() == 0) {
      totals[route] = total;
      earlier[route] = before;
    }
  }
  __syncthreads();
  const uint32_t route = threadIdx.x, total = route < r.kinds ? totals[route] : 0;
  uint32_t all = 0;
  const uint32_t first = sum_threads_below(total, all);
  __syncthreads();
  if (blockIdx.x == 0) {
    const uint32_t run = sum_threads_below(total > 0, all);
    if (total > 0 || route == r.kinds)
      r.routes.runs[run] = {route, first};
  }
  return route < r.kinds ? first + earlier[route] : 0;
}

template <int index_size>
__global__ void __launch_bounds__(threads) deal_kernel(const __grid_constant__ Routing r) {
  await_earlier_kernels();
  __shared__ uint32_t places[warps][threads];
  const uint32_t first = place_block(r);
  for (int warp = 0; warp < warps; warp++)
    places[warp][threadIdx.x] =
        threadIdx.x < r.kinds ? first + r.before_warp(warp, threadIdx.x) : 0;
  __syncthreads();
  uint32_t *next = places[warp_id()];
  r.walk<index_size>([&](uint32_t position, tenon_entry entry, uint32_t route) {
    const unsigned peers = __match_any_sync(whole_warp, route);
    const uint32_t place = next[route] + lanes_below(peers);
    __syncwarp();
    if (peers >> lane_id() == 1)
      next[route] = place + 1;
    __syncwarp();
    if (route == r.kinds)
      return;
    r.routes.entries[place] = position;
    if (index_size > 0)
      r.routes.records[place] = tenon_record_of(&r.routes.lists, entry);
  });
}

template <int index_size> void route_with(tenon_call *call, const Routing &r, int64_t blocks) {
  launch(call, count_kernel<index_size>, {blocks, threads}, r);
  launch(call, deal_kernel<index_size>, {blocks, threads}, r);
}

} // namespace
} // namespace tenon

bool tenon_gpu_route_few(tenon_call *call, const tenon_routes *routes) {
  using namespace tenon;
  const int64_t kinds = int64_t{routes->lists.ranks} + TENON_ODD_ROUTES;
  if (kinds >= threads || call->forced_path == TENON_PATH_GENERAL)
    return false;
  TENON_SCRATCH_SCOPE(call);
  const int64_t steps = divide_up(routes->lists.count, threads * rows);
  const int64_t blocks = std::min({steps, tuning::routes_most_counts / kinds,
                                   int64_t{tuning::routes_blocks} * call->multiprocessors});
  const Routing r{*routes, uint32_t(kinds), uint32_t(divide_up(steps, blocks) * rows * warp_size),
                  scratch<uint32_t>(call, blocks * kinds),
                  scratch<uint32_t>(call, blocks * warps * kinds)};
  const tenon_indices index = routes->lists.index;
  (!index.data ? route_with<0> : index.size == 4 ? route_with<4> : route_with<8>)(call, r, blocks);
  return true;
}
