// The kernels of a spec's formulas: one a formula for each way to place its tables. Not for
// programs.
#pragma once

#include "detail/tenon_bins.cuh"
#include "detail/tenon_launch.cuh"

namespace tenon::formulas {

// Loads in flight for each thread of a reduction.
constexpr int reduce_unroll = 4;

// `movers` threads move `bytes` of elements between an array and shared memory, where they are
// `stride` apart. Moves inward are complete after await_moves().
template <bool inward, int word, int movers>
__device__ __forceinline__ void move_words(char *near, char *far, int bytes, int size, int stride) {
  // Each step of a warp then keeps to whole lines, which halves the requests that cross the bus.
  const unsigned skew = uintptr_t(far) % (word < 4 ? warp * word : line);
#pragma unroll 1
  for (unsigned at = threadIdx.x % movers * word - skew; int(at) < bytes; at += movers * word) {
    if (int(at) < 0)
      continue;
    auto *in_shared = reinterpret_cast<Word<word> *>(near + at + at / size * (stride - size));
    auto *in_array = reinterpret_cast<Word<word> *>(far + at);
    if constexpr (!inward)
      *in_array = *in_shared;
    else if constexpr (word >= 4)
      __pipeline_memcpy_async(in_shared, in_array, word);
    else
      *in_shared = *in_array;
  }
}

template <bool inward, int alignment, int movers>
__device__ __forceinline__ void move(char *near, char *far, int bytes, int size, int stride) {
  if ((uintptr_t(far) | unsigned(bytes)) % 16 == 0)
    move_words<inward, 16, movers>(near, far, bytes, size, stride);
  else
    move_words<inward, alignment, movers>(near, far, bytes, size, stride);
}

template <class Formula, int plan> __device__ void load_tables(const Parameters<Formula> &p) {
  each_operand<Formula, plan>([&](auto operand) {
    using O = decltype(operand);
    const tenon_view &view = p.views[O::index];
    if constexpr (O::home == TENON_SHARED)
      move<true, O::alignment, threads>(shared + view.offset, view.data, int(view.length) * O::size,
                                        O::size, O::size);
  });
  await_moves();
  __syncthreads();
}

template <class Formula, int plan>
__device__ void map_tile(Scope<Formula, plan> scope, int64_t first, int count) {
  const auto move_tile = [&](auto inward) {
    each_operand<Formula, plan>([&](auto operand) {
      using O = decltype(operand);
      constexpr bool is_inward = decltype(inward)::value;
      const tenon_view &view = scope.parameters.views[O::index];
      if constexpr (O::stride > 0 && O::role != (is_inward ? TENON_OUTPUT : TENON_INPUT)) {
        move<is_inward, O::alignment, warp>(scope.column(O::before), view.data + first * O::size,
                                            count * O::size, O::size, O::stride);
      } else if constexpr (O::has_layout && (is_inward || O::role != TENON_INPUT)) {
        const int size = scope.template layout<O::index>()[TENON_LAYOUT_STRIDE];
        if (view.offset != not_staged)
          move<is_inward, 4, warp>(scope.column(int(view.offset)), view.data + first * size,
                                   count * size, size, padded(size));
      }
    });
  };
  move_tile(std::true_type{});
  await_moves();
  __syncwarp();
#pragma unroll 1
  for (scope.slot = int(threadIdx.x % warp); scope.slot < count; scope.slot += warp)
    scope(first + scope.slot);
  __syncwarp();
  move_tile(std::false_type{});
  __syncwarp();
}

template <class Formula, int plan>
__device__ void reduce_pieces(const Scope<Formula, plan> &scope, int64_t thread, int64_t all) {
  const tenon_piece_job &job = scope.parameters.job.reduction;
  // Another warp may raise the flag meanwhile, and this one's lanes must stay together.
  if (job.raised && __any_sync(~0U, *job.raised))
    return;
  const int shift = __ffs(job.lanes) - 1;
  const unsigned lane = threadIdx.x & (job.lanes - 1);
  // Whole warps stay in the loop together, since they shuffle.
  for (int64_t t = thread; (t - threadIdx.x % warp) >> shift < job.pieces; t += all) {
    const int64_t piece = t >> shift;
    Partial partial{};
    if (piece < job.pieces)
      partial = reduce_share<reduce_unroll>(scope.parameters.job, scope, piece, lane, job.lanes);
    for (int distance = job.lanes / 2; distance > 0; distance /= 2)
      partial = combine(job, partial,
                        {__shfl_xor_sync(~0U, partial.bits, distance),
                         __shfl_xor_sync(~0U, partial.after, distance)});
    if (piece < job.pieces && lane == 0)
      store_piece(job, piece, partial);
  }
}

// CUDA 12 compiles for an older GPU than has this, unless told which.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#define TENON_GRID_CONSTANT
#else
#define TENON_GRID_CONSTANT __grid_constant__
#endif

// The divisions of a key are slower in a loop, or squeezed into 32 registers.
template <class Formula, int plan>
__global__ void __launch_bounds__(threads, Formula::kind == key ? 1 : 0)
    kernel(const TENON_GRID_CONSTANT Parameters<Formula> p, int table_bytes) {
  await_earlier_kernels();
  if constexpr (stays<Formula, plan>)
    load_tables<Formula, plan>(p);
  const Scope<Formula, plan> scope{p, table_bytes + int(threadIdx.x / warp) * p.tile_bytes};
  const int block = Formula::kind == bins ? int(blockDim.x) : threads;
  const int64_t thread = int64_t{blockIdx.x} * block + threadIdx.x;
  const int64_t all = int64_t{gridDim.x} * block;
  if constexpr (Formula::kind == map) {
    const int64_t tile = warp * p.rows;
    for (int64_t first = thread / warp * tile; first < p.job.n; first += all * p.rows)
      map_tile(scope, first, int(::min(tile, p.job.n - first)));
  } else if constexpr (Formula::kind == bins) {
    map_bins(scope, thread, all);
  } else if constexpr (Formula::kind == key) {
    for (int64_t i = thread; i < p.job.n; i += all) {
      put_field(p.job.key, scope, i);
      if constexpr (!stays<Formula, plan>)
        break;
    }
  } else {
    reduce_pieces(scope, thread, all);
  }
}

template <class Formula> Parameters<Formula> parameters_of(const tenon_frame &frame) {
  Parameters<Formula> p{frame.job};
  memcpy(p.views, frame.views, sizeof p.views);
  memcpy(p.constants, frame.constants, sizeof p.constants);
  return p;
}

// The runtime may be the program's, which must not find the error.
inline int cleared(cudaError_t error) {
  if (error != cudaSuccess)
    (void)cudaGetLastError();
  return error;
}

// Puts the arrays of partial types after the others in a tile. Returns its bytes a thread.
template <class Formula> int stage_partials(Parameters<Formula> &p) {
  int bytes = Layout<Formula>::staged_before(Layout<Formula>::count);
  for (int k = 0; k < Layout<Formula>::count; k++) {
    const tenon_operand &operand = Formula::operands[k];
    if (!is_partial(operand.role, operand.room))
      continue;
    const int size = p.views[k].layout[TENON_LAYOUT_STRIDE];
    const bool is_staged = (uintptr_t(p.views[k].data) | unsigned(size)) % 4 == 0 &&
                           Layout<Formula>::stages(bytes, size);
    p.views[k].offset = is_staged ? uint32_t(bytes) : not_staged;
    bytes += is_staged ? padded(size) : 0;
  }
  return bytes;
}

template <class Formula, int plan> cudaError_t launch_with(const tenon_frame &frame) {
  constexpr int resident_threads = 2048;
  const auto entry = kernel<Formula, plan>;
  if (cudaFuncAttributes unused; frame.job.n == 0) // only to load it
    return cudaFuncGetAttributes(&unused, entry);
  Parameters<Formula> p = parameters_of<Formula>(frame);
  const int staged = stage_partials(p);
  const int most_rows = staged > 0 && staged < staged_wanted ? staged_wanted / staged : 1;
  // Tiles grow only once every multiprocessor is full, or at once where the bus sets the pace.
  const int64_t rows = p.job.n / (int64_t{frame.multiprocessors} * resident_threads);
  p.rows = frame.crosses_bus || rows > most_rows ? most_rows : rows < 1 ? 1 : int(rows);
  p.tile_bytes = staged * warp * p.rows;

  const int shared_bytes = frame.shared_bytes + p.tile_bytes * (threads / warp);
  const int64_t work =
      Formula::kind == quantity ? p.job.reduction.pieces * p.job.reduction.lanes : p.job.n;
  Shape shape{(work - 1) / (threads * p.rows) + 1, threads};
  if constexpr (Formula::kind == bins)
    shape = share_out_bins<Formula, plan>(p, frame.multiprocessors);
  cudaError_t error = cudaSuccess;
  if (shared_bytes > shared_unasked)
    error =
        cudaFuncSetAttribute(entry, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_anywhere);
  if (error == cudaSuccess && stays<Formula, plan> && shape.blocks > frame.multiprocessors) {
    int each = 0;
    error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, entry, threads, shared_bytes);
    shape.blocks = ::min(shape.blocks, int64_t{each} * frame.multiprocessors);
  }
  const cudaLaunchConfig_t config{unsigned(shape.blocks), unsigned(shape.threads),
                                  size_t(shared_bytes), static_cast<cudaStream_t>(frame.stream)};
  return error != cudaSuccess ? error : cudaLaunchKernelEx(&config, entry, p, frame.shared_bytes);
}

template <class Formula> int launch(const tenon_frame *frame) {
  using L = Layout<Formula>;
  constexpr decltype(&launch_with<Formula, 0>) by_plan[TENON_TABLE_PLANS] = {
      launch_with<Formula, 0>, launch_with<Formula, L::first_like(1)>,
      launch_with<Formula, L::first_like(2)>};
  return cleared(by_plan[frame->table_plan](*frame));
}

} // namespace tenon::formulas
