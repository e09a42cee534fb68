// tenon_add on the GPU, where blocks take turns among the copies of a table's sums. tenon_add.h has
// the same for the CPU. Not for programs.
#pragma once

#include <type_traits>

#include "detail/tenon_helpers.h"

namespace tenon {

__device__ inline void add_atomically(TENON_UNUSED double *sum, TENON_UNUSED double amount) {
#if __CUDA_ARCH__ >= 600
  __builtin_assume(__isGlobal(sum));
  atomicAdd(sum, amount);
#else
  __trap(); // CUDA 12 compiles for such a GPU unless told which, but Tenon runs on none
#endif
}

__device__ inline void add_atomically(int64_t *sum, int64_t amount) {
  atomicAdd(reinterpret_cast<unsigned long long *>(sum), static_cast<unsigned long long>(amount));
}

// An add that waits for the body's next, or for its end.
struct HeldAdd {
  double *sum = nullptr;
  double amount = 0;

  __device__ void flush() {
    if (sum)
      add_atomically(sum, amount);
    sum = nullptr;
  }
  __device__ ~HeldAdd() { flush(); }
};

template <class Sum> struct Sums {
  Sum *entries;
  uint32_t length;
  const tenon_error_flag *flag;
  int64_t position;
  HeldAdd *held;

  __device__ Sums(const tenon_job &job, const tenon_view &view, int64_t i, HeldAdd *own)
      : entries(reinterpret_cast<Sum *>(view.data) +
                size_t{blockIdx.x & (job.copies - 1)} * view.length),
        length(view.length), flag(&job.flag), position(i), held(own) {}
};

// The lanes whose entry is that of the lane before.
__device__ __forceinline__ unsigned find_followers(unsigned active, const void *sum) {
  const uintptr_t before = __shfl_up_sync(active, uintptr_t(sum), 1);
  return __ballot_sync(active, before == uintptr_t(sum)) & active << 1;
}

// Sorted particles give neighbouring lanes the same entry, so each such run makes one atomic add.
// CUB's segmented reduction needs every lane, and a body may branch.
template <class T>
__device__ __forceinline__ void add_by_runs(unsigned active, unsigned followers, T *sum, T amount) {
  const unsigned from_here = followers >> threadIdx.x % 32;
  if (followers != 0) {
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) {
      const T other = __shfl_down_sync(active, amount, distance);
      if (~from_here / 2 % (1U << distance) == 0)
        amount += other;
    }
  }
  if (from_here % 2 == 0)
    add_atomically(sum, amount);
}

// A body's consecutive adds are often to neighbouring entries, and those cost one access if they
// are made together. So two lanes make both adds of the first, and then both of the second.
__device__ inline void add_in_pairs(HeldAdd &held, double *sum, double amount) {
  if (!__all_sync(~0U, held.sum != nullptr)) {
    held.flush();
    held.sum = sum;
    held.amount = amount;
    return;
  }
  const bool is_odd = threadIdx.x % 2;
  auto *other_sum =
      reinterpret_cast<double *>(__shfl_xor_sync(~0U, uintptr_t(is_odd ? held.sum : sum), 1));
  const double other_amount = __shfl_xor_sync(~0U, is_odd ? held.amount : amount, 1);
  add_atomically(is_odd ? other_sum : held.sum, is_odd ? other_amount : held.amount);
  add_atomically(is_odd ? sum : other_sum, is_odd ? amount : other_amount);
  held.sum = nullptr;
}

template <class T> __device__ void add(HeldAdd &held, T *sum, T amount) {
  constexpr int few_followers = 4;
  // Shuffles take half the instructions where the compiler knows that the warp is whole.
  if (const unsigned active = __activemask(); active != ~0U)
    return add_by_runs(active, find_followers(active, sum), sum, amount);
  const unsigned followers = find_followers(~0U, sum);
  if constexpr (std::is_same_v<T, double>)
    if (__popc(followers) <= few_followers)
      return add_in_pairs(held, sum, amount);
  add_by_runs(~0U, followers, sum, amount);
}

} // namespace tenon

using tenon_real_table = tenon::Sums<double>;
using tenon_integer_table = tenon::Sums<tenon_wide_sum>;

#define TENON_SUMS(type, name, k)                                                                  \
  tenon::HeldAdd tenon_held_##k;                                                                   \
  TENON_UNUSED const type name(tenon_in.parameters.job, TENON_VIEW(k), tenon_i, &tenon_held_##k)

template <class Sum, class Index, class Amount>
__device__ void tenon_add(const tenon::Sums<Sum> &table, Index index, Amount amount) {
  constexpr bool is_real = std::is_same_v<Sum, double>;
  static_assert(!std::is_floating_point_v<Index> && (is_real || !std::is_floating_point_v<Amount>),
                "tenon_add needs an integer here");
  if (uint64_t(index) >= table.length) {
    tenon::raise_fault(*table.flag, TENON_INDEX_OUT_OF_RANGE, table.position, int64_t(index));
  } else if constexpr (is_real) {
    tenon::add(*table.held, table.entries + index, double(amount));
  } else {
    tenon::add(*table.held, &table.entries[index].low, int64_t{int32_t(amount)});
    if (const int64_t high = tenon_high_half(int64_t(amount)); high != 0)
      tenon::add(*table.held, &table.entries[index].high, high);
  }
}
