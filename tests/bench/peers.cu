#include <thrust/binary_search.h>

#include "peers.cuh"

extern "C" void from_fortran(const char *name, int length, tenon_context *ctx, int64_t n, int64_t m,
                             void *const *arrays, void *result);

// Null unless with_cupy.py runs the benchmark.
extern "C" {
void (*cupy_sort)(void *records, int64_t n, int size, const char *key);
}

std::function<void()> fortran(const std::string &name, int64_t n, int64_t m,
                              std::vector<void *> arrays) {
  arrays.resize(5, arrays[0]);
  return [=] {
    from_fortran(name.data(), int(name.size()), ctx, n, m, arrays.data(), pinned_result());
  };
}

template <class Key>
int *sort_pairs(Key *keys, Key *spare_keys, int *values, int *spare_values, int n, int bits,
                Key **sorted_keys) {
  cub::DoubleBuffer<Key> key_buffers(keys, spare_keys);
  cub::DoubleBuffer<int> value_buffers(values, spare_values);
  CUB(cub::DeviceRadixSort::SortPairs, key_buffers, value_buffers, n, 0, bits);
  if (sorted_keys)
    *sorted_keys = key_buffers.Current();
  return value_buffers.Current();
}
template int *sort_pairs(int *, int *, int *, int *, int, int, int **);
template int *sort_pairs(int64_t *, int64_t *, int *, int *, int, int, int64_t **);

void add_cupy(Race &race, void *records, int size, const char *key) {
  if (cupy_sort)
    race.peers.push_back({"cupy", [=, n = race.n] { cupy_sort(records, n, size, key); }});
}

void find_starts(const int *sorted_keys, int n, int bins, int *starts) {
  const thrust::counting_iterator<int> first(0);
  thrust::lower_bound(CACHED, sorted_keys, sorted_keys + n, first, first + bins + 1, starts);
}
