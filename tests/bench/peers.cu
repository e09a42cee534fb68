#include <thrust/binary_search.h>

#include "peers.cuh"

extern "C" void from_fortran(const char *name, int length, tenon_context *ctx, int64_t n, int64_t m,
                             void *const *arrays, void *result);

std::function<void()> fortran(const std::string &name, int64_t n, int64_t m,
                              std::vector<void *> arrays) {
  arrays.resize(4, arrays[0]);
  return [=] {
    from_fortran(name.data(), int(name.size()), ctx, n, m, arrays.data(), pinned_result());
  };
}

int *sort_pairs(int *keys, int *spare_keys, int *values, int *spare_values, int n, int bits,
                int **sorted_keys) {
  cub::DoubleBuffer<int> key_buffers(keys, spare_keys);
  cub::DoubleBuffer<int> value_buffers(values, spare_values);
  CUB(cub::DeviceRadixSort::SortPairs, key_buffers, value_buffers, n, 0, bits);
  if (sorted_keys)
    *sorted_keys = key_buffers.Current();
  return value_buffers.Current();
}

const int *IndexSort::find_order(const part *a, int n, int bits) {
  each(n, [=, k = keys.data, o = order.data] __device__(int i) {
    k[i] = a[i].loc;
    o[i] = i;
  });
  return sort_pairs(keys, keys + n, order, order + n, n, bits, &sorted_keys);
}

void sort_by_index(IndexSort &sort, part *a, int n, int bits) {
  const int *from = sort.find_order(a, n, bits);
  part *to = sort.spare;
  each(n, [=] __device__(int i) { to[i] = a[from[i]]; });
  CUDA(cudaMemcpyAsync(a, to, n * sizeof *a, cudaMemcpyDefault));
}

void find_starts(const int *sorted_keys, int n, int bins, int *starts) {
  const thrust::counting_iterator<int> first(0);
  thrust::lower_bound(CACHED, sorted_keys, sorted_keys + n, first, first + bins + 1, starts);
}
