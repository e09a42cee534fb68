// Chooses how the GPU sorts keys with values.
#include "gpu/radix.cuh"

using namespace tenon;

static bool is_general(tenon_path path) {
  return path == TENON_PATH_GENERAL || path == TENON_PATH_RESAMPLE;
}

void tenon_gpu_radix(tenon_call *call, const tenon_radix_job *job) {
  const size_t mark = call->scratch_used;
  const int64_t limit = call->frugal ? 0 : sampling_limit(call, *job);
  const bool samples = job->n <= limit;
  auto *done = scratch<uint32_t>(call, 1);
  // Only the host can call CUB off, so before it the short cut needs a call that may wait.
  const bool tries =
      (samples || call->waits) && !is_general(call->forced_path) &&
      (job->n >= tuning::nearly_sorted_from || call->forced_path == TENON_PATH_NEARLY_SORTED) &&
      sort_if_nearly_sorted(call, *job, done, !samples);
  if (samples) {
    sort_by_sampling(call, *job, tries ? done : nullptr);
  } else if (!tries || !call->live || tenon_await_report(call)->unsorted) {
    sort_by_digits(call, *job);
  }
  if (!samples && limit > 0 && !call->live) {
    // A warm cache must serve fewer keys too, which take more scratch each.
    tenon_radix_job fewer = *job;
    fewer.n = limit;
    sort_by_sampling(call, fewer, nullptr);
  }
  call->scratch_used = mark;
}
