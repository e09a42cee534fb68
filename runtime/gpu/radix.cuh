// The GPU's two radix sorts. Which one runs depends only on the number of keys.
#pragma once

#include "gpu/launch.cuh"

namespace tenon {

struct NoValue {};
template <class Value> constexpr bool has_values = !std::is_same_v<Value, NoValue>;

// Calls f(key tag, value tag) with the unsigned words of a job.
template <class F> void with_pair(const tenon_radix_job &job, F f) {
  const auto with_key = [&](auto key) {
    if (job.value_size == 0)
      return f(key, Tag<NoValue>{});
    return job.value_size == 4 ? f(key, Tag<uint32_t>{}) : f(key, Tag<uint64_t>{});
  };
  return job.key_size == 4 ? with_key(Tag<uint32_t>{}) : with_key(Tag<uint64_t>{});
}

// Returns false, having done nothing, if the keys do not fit the GPU's shared memory.
bool sort_resident(tenon_call *call, const tenon_radix_job &job);

} // namespace tenon
