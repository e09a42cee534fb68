// Sorting, ordering and binning by a key that is an array of its own.
#include <thrust/gather.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include "peers.cuh"

namespace {

constexpr int planes = 7;

template <class T> void copy_back(T *to, const T *from, int64_t n) {
  if (to != from)
    CUDA(cudaMemcpyAsync(to, from, n * sizeof *to, cudaMemcpyDefault));
}

void check_range(const int *keys, int n, int bins) {
  each(n, [=, fault = fault_flag()] __device__(int i) {
    if (unsigned(keys[i]) >= unsigned(bins))
      *fault = 1;
  });
}

void gather_planes(const int *order, const double *from, double *to, int n) {
  for (int64_t p = 0; p < planes; p++)
    thrust::gather(CACHED, order, order + n, from + p * n, to + p * n);
}

template <class T> void gather_back(const int *order, T *a, void *spare, int n) {
  thrust::gather(CACHED, order, order + n, a, static_cast<T *>(spare));
  copy_back(a, static_cast<T *>(spare), n);
}

// A group of arrays of several shapes, which are cut from the memory of the seven.
void race_swarm(Keys shaped, const int *input_keys, const double *input, double *q, double *spare) {
  const int64_t n = shaped.n;
  const DeviceArray<int> keys(n), weights(n), others(3 * n);
  auto *weight = reinterpret_cast<float *>(weights.data);
  auto *id = reinterpret_cast<int64_t *>(q + 6 * n);
  const auto restore = [&] {
    keys.copy_from(input_keys);
    weights.copy_from(reinterpret_cast<const int *>(input));
    copy_back(q, input, planes * n);
  };
  const auto index_sort = [&] {
    int *sorted = nullptr;
    thrust::sequence(CACHED, others.data, others + n);
    const int *order =
        sort_pairs<int>(keys, others + n, others, others + 2 * n, int(n), shaped.bits(), &sorted);
    copy_back(keys.data, sorted, n);
    for (double *vectors : {q, q + 3 * n})
      gather_back(order, reinterpret_cast<vec3 *>(vectors), spare, int(n));
    gather_back(order, weight, spare, int(n));
    gather_back(order, id, spare, int(n));
  };
  run({std::string("swarm ") + shaped.name(),
       n,
       restore,
       {{keys, keys.bytes()}, {weight, weights.bytes()}, {q, planes * n * sizeof *q}},
       [&] { TENON(timed_swarm_sort_by_cell_cached(ctx, keys, q, q + 3 * n, weight, id, n)); },
       fortran("swarm_sort", n, 0, {keys, q, q + 3 * n, weight, id}),
       {{"index", index_sort}}});
}

} // namespace

void race_column_sorts(int64_t count) {
  const int n = int(count);
  if (!fits(count * 400))
    return;
  const DeviceArray<int> input_keys(n), keys(n), spare_keys(n), order(n), spare_order(n),
      starts(n + 2);
  const DeviceArray<double> input(planes * count), q(planes * count), spare(planes * count);
  const DeviceArray<part> records(n);
  each(input.n, [values = input.data] __device__(int i) { values[i] = noise(i, 4); });
  const auto restore_keys = [&] { keys.copy_from(input_keys); };
  const auto restore_one = [&] {
    restore_keys();
    copy_back(q.data, input.data, n);
  };
  const auto restore_all = [&] {
    restore_keys();
    q.copy_from(input);
  };

  for (const Shape shape : {Shape::cells, Shape::drift, Shape::species, Shape::random}) {
    const Keys shaped(shape, n);
    const std::string name = shaped.name();
    const int bits = shaped.bits();
    const int bins = shaped.cells;
    each(n, [=, k = input_keys.data, r = records.data] __device__(int i) {
      r[i] = make_part(i, k[i] = shaped(i));
    });
    const Output sorted_keys{keys, keys.bytes()};
    const Output all_starts{starts, (bins + 1) * sizeof(int)};

    const auto sort_keys = [&] {
      cub::DoubleBuffer<int> both(keys, spare_keys);
      CUB(cub::DeviceRadixSort::SortKeys, both, n, 0, bits);
      copy_back(keys.data, both.Current(), n);
    };
    run({"sort " + name,
         n,
         restore_keys,
         {sorted_keys},
         [&] { TENON(tenon_sort_i32_cached(ctx, keys, n)); },
         fortran("sort", n, 0, {keys}),
         {{"cub", sort_keys}}});

    const auto sort_with_values = [&] {
      cub::DoubleBuffer<int> both(keys, spare_keys);
      cub::DoubleBuffer<double> values(q, spare);
      CUB(cub::DeviceRadixSort::SortPairs, both, values, n, 0, bits);
      copy_back(keys.data, both.Current(), n);
      copy_back(q.data, values.Current(), n);
    };
    run({"sort_by_key " + name,
         n,
         restore_one,
         {sorted_keys, {q, n * sizeof(double)}},
         [&] { TENON(tenon_sort_by_key_i32_f64_cached(ctx, keys, q, n)); },
         fortran("sort_by_key", n, 0, {keys, q}),
         {{"cub", sort_with_values},
          {"thrust", [&] { thrust::stable_sort_by_key(CACHED, keys.data, keys + n, q.data); }}}});

    const auto order_by_pairs = [&] {
      thrust::sequence(CACHED, spare_order.data, spare_order + n);
      CUB(cub::DeviceRadixSort::SortPairs, keys.data, spare_keys.data, spare_order.data, order.data,
          n, 0, bits);
    };
    run({"order " + name,
         n,
         restore_keys,
         {{order, order.bytes()}},
         [&] { TENON(tenon_order_i32_i32_cached(ctx, keys, order, n)); },
         fortran("order", n, 0, {keys, order}),
         {{"cub", order_by_pairs}},
         {},
         {{order, n}}});
    if (shape == Shape::species || shape == Shape::random)
      continue;

    const auto order_records = [&] {
      each(n, [r = records.data, k = keys.data, o = spare_order.data] __device__(int i) {
        k[i] = r[i].loc;
        o[i] = i;
      });
      CUB(cub::DeviceRadixSort::SortPairs, keys.data, spare_keys.data, spare_order.data, order.data,
          n, 0, bits);
    };
    run({"order_by_loc " + name,
         n,
         restore_keys,
         {{order, order.bytes()}},
         [&] { TENON(timed_part_order_by_loc_i32_cached(ctx, records, order, n)); },
         fortran("order_by_loc", n, 0, {records, order}),
         {{"cub", order_records}},
         {},
         {{order, n}}});

    const auto bin_keys = [&] {
      check_range(keys, n, bins);
      sort_keys();
      find_starts(keys, n, bins, starts);
    };
    run({"bin keys " + name,
         n,
         restore_keys,
         {sorted_keys, all_starts},
         [&] { TENON(tenon_bin_i32_i32_cached(ctx, keys, n, 0, bins, starts, nullptr, nullptr)); },
         fortran("bin", n, bins, {keys, starts}),
         {{"cub", bin_keys}},
         {},
         {{starts, bins + 1}}});

    const auto index_sort = [&] {
      int *sorted = nullptr;
      thrust::sequence(CACHED, order.data, order + n);
      gather_planes(sort_pairs<int>(keys, spare_keys, order, spare_order, n, bits, &sorted), q,
                    spare, n);
      copy_back(keys.data, sorted, n);
      q.copy_from(spare);
    };
    const auto zip_sort = [&] {
      const auto at = [&](int64_t p) { return q + p * n; };
      thrust::stable_sort_by_key(
          CACHED, keys.data, keys + n,
          thrust::make_zip_iterator(at(0), at(1), at(2), at(3), at(4), at(5), at(6)));
    };
    run({"seven " + name,
         n,
         restore_all,
         {sorted_keys, {q, q.bytes()}},
         [&] { TENON(timed_seven_sort_by_cell_cached(ctx, keys, q, n, planes, n)); },
         fortran("seven_sort", n, 0, {keys, q}),
         {{"index", index_sort}, {"zip", zip_sort}}});

    race_swarm(shaped, input_keys, input, q, spare);

    const auto index_sort_into = [&] {
      order_by_pairs();
      gather_planes(order, q, spare, n);
    };
    run({"seven into " + name,
         n,
         restore_all,
         {{spare_keys, keys.bytes()}, {spare, q.bytes()}},
         [&] {
           TENON(timed_seven_sort_by_cell_into_cached(ctx, keys, q, n, planes, spare_keys, spare, n,
                                                      planes, n));
         },
         fortran("seven_into", n, 0, {keys, q, spare_keys, spare}),
         {{"index", index_sort_into}}});

    const auto index_bin = [&] {
      check_range(keys, n, bins);
      index_sort();
      find_starts(keys, n, bins, starts);
    };
    run({"seven bin " + name,
         n,
         restore_all,
         {sorted_keys, {q, q.bytes()}, all_starts},
         [&] {
           TENON(timed_seven_bin_by_cell_i32_cached(ctx, keys, q, n, planes, n, 0, bins, starts,
                                                    nullptr, nullptr));
         },
         fortran("seven_bin", n, bins, {keys, q, starts}),
         {{"index", index_bin}},
         {},
         {{starts, bins + 1}}});
  }
}
