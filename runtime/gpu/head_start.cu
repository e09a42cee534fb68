// Reading a key brings its whole record from memory. Where many records of a run are bound for
// far later places, a gather in place must save them first, so the run is copied while it is near.
#include "algorithms/keys.hpp"
#include "algorithms/primitives.hpp"
#include "gpu/strips.cuh"

namespace tenon {
namespace {

constexpr int run = tuning::head_start_run;

template <class Word> struct HeadStart {
  tenon_word word;
  tenon_alarm alarm; // unarmed if records may lie outside the bins
  tenon_indices keys;
  const Word *records;
  Word *copies;
  bool *is_copied;
  uint32_t n, words, most_runs;
};

template <class Word>
__global__ void __launch_bounds__(run)
    head_start_kernel(const __grid_constant__ HeadStart<Word> job) {
  const uint32_t first = blockIdx.x * run;
  const uint32_t i = min(first + threadIdx.x, job.n - 1);
  const bool may_copy = blockIdx.x < job.most_runs;
  // Each warp compares with a key from the last quarter. There are few, so they stay in the cache.
  constexpr uint32_t probes = 256;
  const uint32_t probe = scramble(blockIdx.x * run + warp_id()) % probes;
  const uint64_t later =
      may_copy ? key_word(job.word, job.n - 1 - job.n / 4 / probes * probe).bits : 0;
  const KeyWord key = key_word(job.word, i);
  if (key.outside && job.alarm.raised)
    raise_alarm(job.alarm, TENON_KEY_OUTSIDE_BINS, i, integer(job.word.bins.keys, i));
  if (first + threadIdx.x < job.n)
    tenon_set_position(job.keys, i, int64_t(key.bits));
  const bool copies = may_copy && __syncthreads_count(key.bits > later) > run / 5;
  if (threadIdx.x == 0)
    job.is_copied[blockIdx.x] = copies;
  const size_t start = size_t{first} * job.words + threadIdx.x;
  if (copies) {
    const Word *__restrict__ from = job.records + start;
    Word *__restrict__ to = job.copies + start;
#pragma unroll 4
    for (uint32_t w = 0; w < job.words; w++)
      to[w * run] = from[w * run];
  }
}

} // namespace
} // namespace tenon

bool tenon_gpu_extract_and_copy(tenon_call *call, const tenon_word *word, void *keys,
                                tenon_reorder_job *job, bool refuse_outsiders) {
  using namespace tenon;
  const tenon_array *a = job->to.columns;
  if (call->frugal || job->to.count != 1 || a != job->from.columns || a->planes != 1 ||
      a->size < tuning::narrow_column_below || a->size > tuning::head_start_widest_record ||
      job->n * a->size < tuning::head_start_from_bytes)
    return false;
  const int64_t runs = divide_up(job->n, run);
  // Few of the last third's records must be saved, so copying them all would not pay.
  const int64_t most_runs = runs * 2 / 3;
  auto *is_copied = scratch<bool>(call, runs);
  job->head_start = {is_copied, call->scratch_used};
  char *copies = scratch<char>(call, most_runs * run * a->size);
  const tenon_alarm alarm = refuse_outsiders ? tenon_arm(call) : tenon_alarm{};
  with_word(common_word(a->data, a->data, a->size), [&](auto tag) {
    using Word = TypeOf<decltype(tag)>;
    launch(call, head_start_kernel<Word>, {runs, run},
           HeadStart<Word>{*word,
                           alarm,
                           {keys, word->size, 0},
                           static_cast<const Word *>(a->data),
                           reinterpret_cast<Word *>(copies),
                           is_copied,
                           uint32_t(job->n),
                           uint32_t(a->size / sizeof(Word)),
                           uint32_t(most_runs)});
  });
  return true;
}
