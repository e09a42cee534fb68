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
template <class Key>
int *sort_pairs(Key *keys, Key *spare_keys, int *values, int *spare_values, int n, int bits,
                Key **sorted_keys = nullptr);

// The CUB index sort: sort (key, index) pairs, gather with a thread a record, and copy back.
template <class Record, class Key = int> struct IndexSort {
  explicit IndexSort(int64_t n) : keys(2 * n), order(2 * n), spare(n) {}

  template <class KeyOf> void gather(const Record *a, Record *to, int n, int bits, KeyOf key_of) {
    each(n, [=, k = keys.data, o = order.data] __device__(int i) {
      k[i] = key_of(a[i]);
      o[i] = i;
    });
    const int *from = sort_pairs<Key>(keys, keys + n, order, order + n, n, bits, &sorted_keys);
    each(n, [=] __device__(int i) { to[i] = a[from[i]]; });
  }

  template <class KeyOf> void operator()(Record *a, int n, int bits, KeyOf key_of) {
    gather(a, spare, n, bits, key_of);
    CUDA(cudaMemcpyAsync(a, spare, n * sizeof *a, cudaMemcpyDefault));
  }

  DeviceArray<Key> keys;
  DeviceArray<int> order;
  DeviceArray<Record> spare;
  Key *sorted_keys = nullptr;
};

struct Loc {
  template <class Record> __device__ int operator()(const Record &r) const { return r.loc; }
};

// Adds CuPy to the peers, under with_cupy.py. `key` is a NumPy type and a byte offset for each
// member.
void add_cupy(Race &race, void *records, int size, const char *key);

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
