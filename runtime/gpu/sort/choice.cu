// Every choice of how the GPU sorts. Only a short cut's own look at the keys has a further say.
#include "gpu/sort/methods.cuh"

namespace tenon {
namespace {

bool may_be_nearly_sorted(const tenon_call *call, int64_t n, int bits) {
  if (call->forced_path == TENON_PATH_NEARLY_SORTED)
    return true;
  return call->forced_path != TENON_PATH_GENERAL && call->forced_path != TENON_PATH_RESAMPLE &&
         n > tuning::nearly_sorted_from && bits > tuning::radix_bits;
}

// The most keys for which sampling may be quicker than radix passes.
int64_t most_to_sample(tenon_call *call, const tenon_pairs_job &job) {
  const int64_t carried = job.values && job.key_size == 4
                              ? tuning::sample_most_value_bytes / job.value_size
                              : INT64_MAX;
  const bool has_cheap_passes =
      job.bits <= tuning::radix_bits || job.key_size + job.value_size == 4;
  const bool takes_one_pass = job.prefers_one_pass && job.bits <= tuning::radix_bits;
  return call->low_memory || takes_one_pass
             ? 0
             : std::min({sample_limit(call, job.key_size), carried,
                         has_cheap_passes ? tuning::radix_from : INT64_MAX});
}

bool is_due(tenon_method chosen, tenon_method method) {
  return chosen == method || chosen == TENON_METHOD_IN_REPORT;
}

void sort_pairs(tenon_call *call, const tenon_pairs_job &job) {
  TENON_SCRATCH_SCOPE(call);
  const int64_t limit = most_to_sample(call, job);
  const Fallback fallback = job.n > limit                ? Fallback::radix
                            : job.n > tuning::radix_from ? Fallback::by_key_bits
                                                         : Fallback::sample;
  const bool tries = !job.is_scattered && may_be_nearly_sorted(call, job.n, job.bits) &&
                     fits_nearly_sorted(call, job);
  Verdict *verdict = scratch<Verdict>(call, 1);
  const tenon_method method = tries ? try_nearly_sorted(call, job, {fallback, verdict})
                              : fallback == Fallback::radix ? TENON_METHOD_RADIX
                                                            : TENON_METHOD_SAMPLE;
  if (fallback != Fallback::radix && is_due(method, TENON_METHOD_SAMPLE))
    sort_by_sample(call, job, tries ? &verdict->skips_sample : nullptr);
  if (fallback != Fallback::sample && is_due(method, TENON_METHOD_RADIX))
    sort_by_radix(call, job, tries ? &verdict->skips_radix : nullptr);
  if (!call->is_done)
    call->method = method;
  if (fallback == Fallback::radix && limit > 0 && tenon_is_planning(call)) {
    // A warm cache must serve fewer keys too, which take more scratch each.
    tenon_pairs_job fewer = job;
    fewer.n = limit;
    sort_by_sample(call, fewer, nullptr);
  }
}

// Extracts the word of each key, and describes that as a stored one.
tenon_word extracted(tenon_call *call, const tenon_word &word, const tenon_sort_job &job) {
  char *keys = scratch<char>(call, job.records.n * word.size);
  const tenon_extract_job extract{&word, keys, job.records.n, job.refuse_outsiders};
  tenon_gpu_extract(call, &extract);
  tenon_word stored{{}, false, 1, 8 * word.size, 8 * word.size, word.size};
  stored.fields[0] = {keys, uint32_t(word.size), uint16_t(word.size), uint16_t(stored.bits),
                      tenon_ordering_of(word.size == 4 ? TENON_U32 : TENON_U64, false)};
  return stored;
}

void sort_few(tenon_call *call, tenon_sort_job job) {
  const tenon_word first = job.words[0];
  char *sorted_keys = job.starts.data ? scratch<char>(call, job.records.n * first.size) : nullptr;
  for (int w = 0; job.is_computed && w < job.word_count; w++)
    job.words[w] = extracted(call, job.words[w], job);
  job.refuse_outsiders &= !job.is_computed;
  sort_all_pairs(call, job, sorted_keys);
  call->method = TENON_METHOD_ALL_PAIRS;
  const tenon_bins sorted{
      {sorted_keys, first.size, job.records.n, first.size == 4 ? TENON_U32 : TENON_U64},
      0,
      first.bins.count,
      first.field_bits};
  if (sorted_keys)
    tenon_gpu_offsets(call, &sorted, false, false, job.starts, job.kept);
}

template <class Key>
WholeSort<Key> whole_sort(tenon_call *call, const tenon_sort_job &job, const Planes &planes) {
  const tenon_word &word = job.words[0];
  const bool is_read_in_place = !job.is_computed && KeyReader<Key>::takes(word);
  KeyReader<Key> reader(is_read_in_place ? word : extracted(call, word, job));
  if (is_read_in_place && job.refuse_outsiders)
    reader.flag = tenon_use_error_flag(call);
  return {uint32_t(job.records.n),
          reader,
          planes,
          job.records.order,
          {job.starts, job.kept, word.bins.count, word.field_bits}};
}

template <class Key> void sample_whole(tenon_call *call, const WholeSort<Key> &sort) {
  sort_by_sample(call, sort, nullptr);
  call->method = TENON_METHOD_SAMPLE;
}

// Records that hold their own 32-bit key, and are moved by the kernels that order them.
tenon_progress sort_records(tenon_call *call, const WholeSort<uint32_t> &sort, int bits) {
  // A forced short cut fails as it would on a long array, which lets a short one test that.
  const bool samples = sort.n <= sample_limit(call, sizeof(uint32_t)) &&
                       call->forced_path != TENON_PATH_NEARLY_SORTED;
  Verdict *verdict = scratch<Verdict>(call, 1);
  const bool tries = may_be_nearly_sorted(call, sort.n, bits);
  call->method =
      tries ? try_nearly_sorted(call, sort, {samples ? Fallback::sample : Fallback::radix, verdict})
      : samples ? TENON_METHOD_SAMPLE
                : TENON_METHOD_RADIX;
  if (samples && is_due(call->method, TENON_METHOD_SAMPLE))
    sort_by_sample(call, sort, tries ? &verdict->skips_sample : nullptr);
  if (samples || !is_due(call->method, TENON_METHOD_RADIX))
    return TENON_SORTED;
  call->is_done = tries ? &verdict->is_done : nullptr;
  return TENON_FOUND_SCATTERED;
}

tenon_progress sort_whole(tenon_call *call, const tenon_sort_job &job) {
  const int64_t n = job.records.n;
  const tenon_word &word = job.words[0];
  const Planes planes = planes_of(job.records);
  int64_t width = 0;
  for (int p = 0; p < planes.count; p++)
    width += planes.planes[p].size;
  const bool may_fuse =
      (width <= tuning::fused_widest_record || n * width <= tuning::fused_most_bytes) &&
      job.word_count == 1 && planes.count >= 0 && !call->low_memory &&
      (!job.starts.data || word.bins.count <= tuning::most_bins_per_record * n);
  const bool is_forced = call->forced_path == TENON_PATH_NEARLY_SORTED;
  if (n * job.word_count <= tuning::all_pairs_most_words &&
      (n <= tuning::all_pairs_up_to || !may_fuse)) {
    sort_few(call, job);
    return TENON_SORTED;
  }
  if (may_fuse && n <= tuning::nearly_sorted_from && !is_forced) {
    word.size == 4 ? sample_whole(call, whole_sort<uint32_t>(call, job, planes))
                   : sample_whole(call, whole_sort<uint64_t>(call, job, planes));
    return TENON_SORTED;
  }
  if (may_fuse && planes.count == 1 && !job.records.order.data && !job.is_computed &&
      word.size == 4 && KeyReader<uint32_t>::takes(word) &&
      KeyReader<uint32_t>(word).lies_in(planes.planes[0]) &&
      fits_nearly_sorted(call, planes.planes[0]))
    return sort_records(call, whole_sort<uint32_t>(call, job, planes), word.bits);
  return TENON_UNTRIED;
}

} // namespace
} // namespace tenon

void tenon_gpu_sort_pairs(tenon_call *call, const tenon_pairs_job *job) {
  tenon::sort_pairs(call, *job);
}

tenon_progress tenon_gpu_sort_whole(tenon_call *call, const tenon_sort_job *job) {
  using namespace tenon;
  // A warm cache must serve fewer records too, for which other methods take more scratch each.
  for (const int64_t n : {int64_t{tuning::nearly_sorted_from}, sample_limit(call, 4)}) {
    TENON_SCRATCH_SCOPE(call);
    if (!tenon_is_planning(call) || job->records.n <= n)
      break;
    tenon_sort_job fewer = *job;
    fewer.records.n = n;
    fewer.words[0].bins.count = std::min(fewer.words[0].bins.count, uint32_t(n));
    tenon_call trial = *call;
    sort_whole(&trial, fewer);
    call->scratch.capacity = trial.scratch.capacity;
  }
  return sort_whole(call, *job);
}
