// A whole sort in one block, where a launch costs more than the work.
#include <cub/block/block_merge_sort.cuh>

#include "algorithms/keys.hpp"
#include "algorithms/primitives.hpp"
#include "gpu/strips.cuh"

namespace tenon {
namespace {

struct SmallSort {
  uint32_t n;
  int word_count;
  tenon_indices order;
  void *sorted_keys;
  tenon_alarm alarm; // unarmed if records may lie outside the bins
  tenon_word words[TENON_SMALL_WORDS];
  Strips strips;
};

struct Less {
  __device__ bool operator()(uint64_t a, uint64_t b) const { return a < b; }
};

template <int Threads, int Items> struct SmallShared {
  using Sort = cub::BlockMergeSort<uint64_t, Threads, Items, uint16_t>;
  typename Sort::TempStorage sort;
  uint16_t sources[Threads * Items];
};

template <int Threads, int Items>
__global__ void __launch_bounds__(Threads) small_sort_kernel(const __grid_constant__ SmallSort job) {
  extern __shared__ __align__(16) char records[];
  __shared__ SmallShared<Threads, Items> shared;
  // The records arrive while the keys are sorted.
  for (int s = 0; s < job.strips.count; s++) {
    const Strip &strip = job.strips.strips[s];
    visit_words(strip, job.n, [&](auto word, uint32_t r, uint32_t byte) {
      const uint32_t at = r * strip.size + byte;
      fetch_word(word, records + strip.offset + at, strip.from + at);
    });
  }

  uint64_t keys[Items];
  uint16_t sources[Items];
  for (int u = 0; u < Items; u++)
    sources[u] = uint16_t(threadIdx.x * Items + u);
  for (int w = job.word_count - 1; w >= 0; w--) {
    int outsider = -1;
#pragma unroll
    for (int u = 0; u < Items; u++) {
      // Slots past the end start last and have the greatest key, so they stay last.
      const KeyWord key =
          sources[u] < job.n ? key_word(job.words[w], sources[u]) : KeyWord{UINT64_MAX, false};
      keys[u] = key.bits;
      outsider = key.outside && job.alarm.raised ? sources[u] : outsider;
    }
    if (outsider >= 0)
      raise_alarm(job.alarm, TENON_KEY_OUTSIDE_BINS, outsider, integer(job.words[w].bins.keys, outsider));
    if (__syncthreads_or(outsider >= 0))
      return await_fetches();
    typename SmallShared<Threads, Items>::Sort(shared.sort).StableSort(keys, sources, Less{});
  }

#pragma unroll
  for (int u = 0; u < Items; u++) {
    const uint32_t i = threadIdx.x * Items + u;
    shared.sources[i] = sources[u];
    if (i < job.n && job.order.data)
      tenon_set_position(job.order, i, sources[u]);
    if (i < job.n && job.sorted_keys)
      tenon_set_position({job.sorted_keys, job.words[0].size, 0}, i, int64_t(keys[u]));
  }
  await_fetches();
  __syncthreads();
  for (int s = 0; s < job.strips.count; s++) {
    const Strip &strip = job.strips.strips[s];
    visit_words(strip, job.n, [&](auto word, uint32_t r, uint32_t byte) {
      copy_word(word, strip.to + r * strip.size + byte,
                records + strip.offset + shared.sources[r] * strip.size + byte);
    });
  }
}

template <int Threads, int Items> void sort_in_block(tenon_call *call, const tenon_small_job &job) {
  constexpr size_t fixed = sizeof(SmallShared<Threads, Items>) + 16;
  const auto kernel = small_sort_kernel<Threads, Items>;
  tenon_reorder_job records = job.records;
  SmallSort sort{uint32_t(records.n), job.word_count, records.order, job.sorted_keys};
  if (job.refuse_outsiders)
    sort.alarm = tenon_arm(call);
  std::copy_n(job.words, job.word_count, sort.words);

  size_t bytes = 0;
  int64_t strips = 0;
  for_each_plane(records, [&](const char *from, char *to, int64_t size) {
    if (strips < Strips::capacity)
      sort.strips.strips[strips] = {from, to, uint32_t(size), uint32_t(common_word(from, to, size)),
                                    uint32_t(bytes)};
    strips++;
    bytes += size_t(divide_up(records.n * size, 16) * 16);
  });
  const bool opts_in = bytes + fixed > default_shared_limit;
  const bool fits = strips <= Strips::capacity && (!opts_in || bytes + fixed <= shared_limit(call));
  if (fits && opts_in)
    allow_shared(call, kernel, shared_limit(call) - fixed);
  if (!fits && !records.order.data)
    sort.order = records.order = {scratch<uint32_t>(call, records.n), 4, 0};
  sort.strips.count = fits ? int(strips) : 0;
  launch(call, kernel, {1, Threads, fits ? bytes : 0}, sort);
  if (!fits)
    tenon_gpu_reorder(call, &records);
}

} // namespace
} // namespace tenon

void tenon_gpu_sort_small(tenon_call *call, const tenon_small_job *job) {
  static_assert(TENON_GPU_SMALL_SORT == 512 * 4);
  if (job->records.n <= 128 * 2)
    tenon::sort_in_block<128, 2>(call, *job);
  else if (job->records.n <= 256 * 4)
    tenon::sort_in_block<256, 4>(call, *job);
  else
    tenon::sort_in_block<512, 4>(call, *job);
}
