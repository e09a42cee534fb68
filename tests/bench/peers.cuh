// Pieces that several peers are composed of, and the Fortran calls in from_fortran.F90.
#pragma once

#include <cub/cub.cuh>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include "inputs.h"
#include "timing.cuh"

#define CACHED thrust::cuda::par_nosync(pool)

template <class F> void each(int64_t n, F f) { CUDA(cub::DeviceFor::Bulk(int(n), f)); }

template <class F> auto computed(F f) {
  return thrust::make_transform_iterator(thrust::counting_iterator<int>(0), f);
}

// Where Tenon validates its input, a peer makes the same check, and raises this flag.
inline int *fault_flag() {
  static const DeviceArray<int> flag(1);
  return flag;
}

// Sorts over the bits in use, which a peer is told. Returns the buffer that holds the values.
int *sort_pairs(int *keys, int *spare_keys, int *values, int *spare_values, int n, int bits,
                int **sorted_keys = nullptr);

// The CUB index sort: sort (key, index) pairs, gather with a thread a record, and copy back.
struct IndexSort {
  explicit IndexSort(int64_t n) : keys(2 * n), order(2 * n), spare(n) {}
  const int *find_order(const part *a, int n, int bits);

  DeviceArray<int> keys, order;
  DeviceArray<part> spare;
  int *sorted_keys = nullptr;
};

void sort_by_index(IndexSort &sort, part *a, int n, int bits);

void find_starts(const int *sorted_keys, int n, int bins, int *starts);

// One cached call, through from_fortran.F90, on arrays at these addresses. `m` is a second length.
std::function<void()> fortran(const std::string &name, int64_t n, int64_t m,
                              std::vector<void *> arrays);

// Tenon gets an ordinary variable for a result, as in a program. This then files it with the
// peers'.
template <class T, class Call> std::function<void()> with_result(Call call) {
  return [=] {
    T result;
    TENON(call(&result));
    *static_cast<T *>(pinned_result()) = result;
  };
}
