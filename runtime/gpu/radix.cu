// Radix sorts too large for shared memory go to CUB, over the bits in use.
#include <cub/device/device_radix_sort.cuh>

#include "algorithms/neighbours.hpp"
#include "gpu/primitives.cuh"
#include "gpu/radix.cuh"

namespace tenon {
namespace {

template <class Bits> struct ReportedSurvey : Survey<IntegerOrdering<Bits>> {
  tenon_report *report;
  uint32_t *was_sorted;

  __device__ void store(int64_t, typename Survey<IntegerOrdering<Bits>>::Value found) const {
    report->varying_bits = found.varying;
    report->unsorted = found.unsorted;
    if (was_sorted)
      *was_sorted = found.unsorted == 0;
    __threadfence_system();
    report->is_ready = 1;
  }
};

template <class Bits> void survey(tenon_call *call, const tenon_radix_job &job) {
  const tenon_type type = sizeof(Bits) == 4 ? (job.is_signed ? TENON_I32 : TENON_U32)
                                            : (job.is_signed ? TENON_I64 : TENON_U64);
  const Windows<Bits> windows({static_cast<const char *>(job.keys), sizeof(Bits), job.n, type});
  const IntegerOrdering<Bits> ordered(tenon_ordering_of(type, false));
  call->needs_control = true;
  reduce(call, 1, windows.count(), false,
         ReportedSurvey<Bits>{{windows, ordered}, call->report, job.was_sorted});
}

void number(tenon_call *call, uint32_t *positions, int64_t n, uint32_t origin) {
  tabulate(call, n, positions, [=] __device__(uint32_t i) { return i + origin; });
}

template <class T> void settle(tenon_call *call, const T *from, void *to, int64_t n) {
  if (to && to != from)
    copy_bytes(call, from, to, size_t(n) * sizeof *from);
}

template <class Key, class Value> struct LibrarySort {
  tenon_call *call;
  const tenon_radix_job &job;
  const Key *keys;
  const Value *values;
  Key *spare_keys;
  Value *spare_values;

  // The inputs serve as buffers, so the result may end up in the spare ones.
  void overwriting(int begin, int end) const {
    cub::DoubleBuffer<Key> both_keys(const_cast<Key *>(keys), spare_keys);
    cub::DoubleBuffer<Value> both_values(const_cast<Value *>(values),
                                         job.values ? spare_values
                                                    : static_cast<Value *>(job.sorted_values));
    run_cub(call, [&](void *work, size_t &bytes) {
      if constexpr (has_values<Value>)
        return cub::DeviceRadixSort::SortPairs(work, bytes, both_keys, both_values, uint32_t(job.n),
                                               begin, end, stream_of(call));
      else
        return cub::DeviceRadixSort::SortKeys(work, bytes, both_keys, uint32_t(job.n), begin, end,
                                              stream_of(call));
    });
    settle(call, both_keys.Current(), job.sorted_keys, job.n);
    settle(call, both_values.Current(), job.sorted_values, job.n);
  }

  // The outputs are not the inputs, which stay as they are.
  void preserving(int begin, int end) const {
    Key *sorted_keys = job.sorted_keys ? static_cast<Key *>(job.sorted_keys) : spare_keys;
    run_cub(call, [&](void *work, size_t &bytes) {
      if constexpr (has_values<Value>)
        return cub::DeviceRadixSort::SortPairs(work, bytes, keys, sorted_keys, values,
                                               static_cast<Value *>(job.sorted_values),
                                               uint32_t(job.n), begin, end, stream_of(call));
      else
        return cub::DeviceRadixSort::SortKeys(work, bytes, keys, sorted_keys, uint32_t(job.n),
                                              begin, end, stream_of(call));
    });
  }
};

template <class Key, class Value> void sort_with_cub(tenon_call *call, const tenon_radix_job &job) {
  const size_t mark = call->scratch_used;
  LibrarySort<Key, Value> sort{call,
                               job,
                               static_cast<const Key *>(job.keys),
                               static_cast<const Value *>(job.values),
                               scratch<Key>(call, job.n),
                               scratch<Value>(call, has_values<Value> ? job.n : 0)};
  // The host sets the number of passes, so only a call that may wait can narrow the range.
  const bool surveys = call->waits && !job.bits_are_tight;
  const bool looks = surveys || (call->waits && call->raised);
  if (surveys)
    survey<std::make_unsigned_t<Key>>(call, job);
  else if (job.was_sorted)
    zero(call, job.was_sorted, sizeof *job.was_sorted);
  // Numbering the keys hides the host's wait for the survey.
  if (has_values<Value> && !job.values) {
    number(call, reinterpret_cast<uint32_t *>(sort.spare_values), job.n, job.origin);
    sort.values = sort.spare_values;
  }

  const tenon_report *report = looks && call->live ? tenon_await_report(call) : nullptr;
  const bool surveyed = report && surveys;
  if (report && report->fault != TENON_NO_FAULT) {
    // The call is refused, and nothing may be written.
  } else if (surveyed && !report->unsorted) {
    settle(call, sort.keys, job.sorted_keys, job.n);
    settle(call, sort.values, job.sorted_values, job.n);
  } else {
    const int begin = surveyed ? __builtin_ctzll(report->varying_bits) : 0;
    const int end = surveyed ? 64 - __builtin_clzll(report->varying_bits) : job.bits;
    // Unsigned keys are extracted ones, in scratch.
    if (job.sorted_keys == job.keys || !job.is_signed)
      sort.overwriting(begin, end);
    else
      sort.preserving(begin, end);
  }
  call->scratch_used = mark;
}

} // namespace
} // namespace tenon

void tenon_gpu_radix(tenon_call *call, const tenon_radix_job *job) {
  using namespace tenon;
  if (sort_resident(call, *job))
    return;
  with_pair(*job, [&](auto key, auto value) {
    using Key = TypeOf<decltype(key)>;
    if (job->is_signed)
      sort_with_cub<std::make_signed_t<Key>, TypeOf<decltype(value)>>(call, *job);
    else
      sort_with_cub<Key, uint32_t>(call, *job);
  });
}
