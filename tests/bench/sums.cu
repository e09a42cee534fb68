// Scans, reductions and sums over bins.
#include <thrust/reduce.h>

#include "peers.cuh"

namespace {

struct Least {
  __device__ vec3 operator()(vec3 a, vec3 b) const {
    return {fmin(a.x, b.x), fmin(a.y, b.y), fmin(a.z, b.z)};
  }
};

struct Energy {
  const part *records;
  __host__ __device__ double operator()(int i) const { return records[i].e_rot; }
};

struct InOrder {
  const int *keys;
  __host__ __device__ bool operator()(int i) const { return keys[i > 0 ? i - 1 : 0] <= keys[i]; }
};

struct Widened {
  const int *values;
  __host__ __device__ int64_t operator()(int i) const { return values[i]; }
};

template <class Values>
std::vector<Contender> bin_peers(Values values, const int *starts, int n, int bins, double *sums) {
  const auto check = [=] {
    each(bins, [=, fault = fault_flag()] __device__(int b) {
      if (starts[b] < 0 || starts[b] > starts[b + 1] || starts[b + 1] > n)
        *fault = 1;
    });
  };
  const auto thread_a_bin = [=] {
    check();
    each(bins, [=, fault = fault_flag()] __device__(int b) {
      if (*fault)
        return;
      double sum = 0;
      for (int i = starts[b]; i < starts[b + 1]; i++)
        sum += values[i];
      sums[b] = sum;
    });
  };
  const auto block_a_bin = [=] {
    check();
    CUB(cub::DeviceSegmentedReduce::Sum, values, sums, bins, starts, starts + 1);
  };
  return {{"for_each", thread_a_bin}, {"cub", block_a_bin}};
}

} // namespace

void race_sums(int64_t count) {
  const int n = int(count);
  const Keys shaped(Shape::sorted, n);
  const int bins = shaped.cells;
  const DeviceArray<int> keys(n), counts(n), narrow(n), starts(bins + 1);
  const DeviceArray<int64_t> wide(n);
  const DeviceArray<double> x(3 * count), y(n);
  const DeviceArray<bool> mask(n);
  const DeviceArray<part> records(n);
  each(x.n, [v = x.data] __device__(int i) { v[i] = noise(i) * 0x1p-32; });
  each(n, [=, k = keys.data, c = counts.data, m = mask.data, r = records.data] __device__(int i) {
    r[i] = make_part(i, k[i] = shaped(i));
    c[i] = int(noise(i) % 40);
    m[i] = c[i] % 2 != 0;
  });
  find_starts(keys, n, bins, starts);
  const auto nothing = [] {};
  auto *real = static_cast<double *>(pinned_result());
  auto *integer = static_cast<int64_t *>(pinned_result());
  const std::vector<Output> one_real{{real, 8, true}}, one_integer{{integer, 8}};
  const cuda::std::plus<> add;

  run({"exclusive_scan int32",
       n,
       nothing,
       {{narrow, narrow.bytes()}},
       [&] { TENON(tenon_exclusive_scan_i32_cached(ctx, counts, narrow, n, 0)); },
       fortran("scan_int", n, 0, {counts, narrow}),
       {{"cub", [&] { CUB(cub::DeviceScan::ExclusiveSum, counts.data, narrow.data, n); }}}});
  run({"exclusive_scan widen",
       n,
       nothing,
       {{wide, wide.bytes()}},
       [&] { TENON(tenon_exclusive_scan_i32_i64_cached(ctx, counts, wide, n, 0)); },
       fortran("scan_wide", n, 0, {counts, wide}),
       {{"cub", [&] {
           CUB(cub::DeviceScan::ExclusiveScan, counts.data, wide.data, add, int64_t{0}, n);
         }}}});
  run({"inclusive_scan double",
       n,
       nothing,
       {{y, y.bytes(), true}},
       [&] { TENON(tenon_inclusive_scan_f64_cached(ctx, x, y, n, 0)); },
       fortran("scan_real", n, 0, {x, y}),
       {{"cub", [&] { CUB(cub::DeviceScan::InclusiveSum, x.data, y.data, n); }}}});

  run({"sum double",
       n,
       nothing,
       one_real,
       with_result<double>([&](double *r) { return tenon_sum_f64_cached(ctx, x, n, r); }),
       fortran("sum_real", n, 0, {x}),
       {{"cub", [&] { CUB(cub::DeviceReduce::Sum, x.data, real, n); }}},
       {{"plain_thrust", [&] { *real = thrust::reduce(thrust::device, x.data, x + n); }}}});
  run({"sum int32",
       n,
       nothing,
       one_integer,
       with_result<int64_t>([&](int64_t *r) { return tenon_sum_i32_cached(ctx, counts, n, r); }),
       fortran("sum_int", n, 0, {counts}),
       {{"cub", [&] { CUB(cub::DeviceReduce::Sum, counts.data, integer, n); }}}});
  run({"count",
       n,
       nothing,
       one_integer,
       with_result<int64_t>([&](int64_t *r) { return tenon_count_b8_cached(ctx, mask, n, r); }),
       fortran("count", n, 0, {mask}),
       {{"cub", [&] { CUB(cub::DeviceReduce::Sum, mask.data, integer, n); }}}});
  run({"sum_of_e_rot",
       n,
       nothing,
       one_real,
       with_result<double>(
           [&](double *r) { return timed_part_sum_of_e_rot_cached(ctx, records, n, r); }),
       fortran("sum_of_e_rot", n, 0, {records}),
       {{"cub", [&] { CUB(cub::DeviceReduce::Sum, computed(Energy{records}), real, n); }}}});
  run({"minval",
       n,
       nothing,
       one_real,
       with_result<double>([&](double *r) { return tenon_minval_f64_cached(ctx, x, n, r); }),
       fortran("minval", n, 0, {x}),
       {{"cub", [&] { CUB(cub::DeviceReduce::Min, x.data, real, n); }}}});
  run({"maxloc",
       n,
       nothing,
       one_integer,
       with_result<int64_t>([&](int64_t *r) { return tenon_maxloc_f64_cached(ctx, x, n, r); }),
       fortran("maxloc", n, 0, {x}),
       {{"cub", [&] { CUB(cub::DeviceReduce::ArgMax, x.data, real + 1, integer, n); }}},
       {},
       {{integer, 1, 8}}});
  const auto least_corner = [&] {
    CUB(cub::DeviceReduce::Reduce, reinterpret_cast<const vec3 *>(x.data),
        reinterpret_cast<vec3 *>(real), n, Least{}, vec3{9, 9, 9});
  };
  run({"minval x(3,n)",
       n,
       nothing,
       {{real, sizeof(vec3)}},
       with_result<vec3>(
           [&](vec3 *r) { return tenon_minval_rows_f64_cached(ctx, x, 3, n, &r->x); }),
       fortran("minval_rows", n, 0, {x}),
       {{"cub", least_corner}}});
  const auto none_descends = [&] {
    CUB(cub::DeviceReduce::Reduce, computed(InOrder{keys}), reinterpret_cast<bool *>(real), n,
        cuda::std::logical_and<>{}, true);
  };
  run({"is_sorted",
       n,
       nothing,
       {{real, 1}},
       with_result<bool>([&](bool *r) { return tenon_is_sorted_i32_cached(ctx, keys, n, r); }),
       fortran("is_sorted", n, 0, {keys}),
       {{"cub", none_descends}}});

  const Output bin_sums{y, bins * sizeof(double), true};
  run({"sum_bins",
       n,
       nothing,
       {bin_sums},
       [&] { TENON(tenon_sum_bins_f64_i32_cached(ctx, x, n, bins, starts, y)); },
       fortran("sum_bins", n, bins, {x, starts, y}),
       bin_peers(x.data, starts, n, bins, y),
       {},
       {{starts, bins + 1}}});
  run({"sum_bins_of_e_rot",
       n,
       nothing,
       {bin_sums},
       [&] { TENON(timed_part_sum_bins_of_e_rot_i32_cached(ctx, records, n, bins, starts, y)); },
       fortran("sum_bins_of_e_rot", n, bins, {records, starts, y}),
       bin_peers(computed(Energy{records}), starts, n, bins, y),
       {},
       {{starts, bins + 1}}});
  const Output unique{narrow, bins * sizeof(int)};
  run({"sum_by_key double",
       n,
       nothing,
       {bin_sums, unique, one_integer[0]},
       with_result<int64_t>([&](int64_t *r) {
         return tenon_sum_by_key_i32_f64_cached(ctx, keys, x, narrow, y, n, n, r);
       }),
       fortran("sum_by_key_real", n, 0, {keys, x, narrow, y}),
       {{"cub", [&] {
           CUB(cub::DeviceReduce::ReduceByKey, keys.data, narrow.data, x.data, y.data, integer, add,
               n);
         }}}});
  const auto sum_integers = [&] {
    CUB(cub::DeviceReduce::ReduceByKey, keys.data, narrow.data, computed(Widened{counts}),
        wide.data, integer, add, n);
  };
  run({"sum_by_key int32",
       n,
       nothing,
       {{wide, bins * sizeof(int64_t)}, unique, one_integer[0]},
       with_result<int64_t>([&](int64_t *r) {
         return tenon_sum_by_key_i32_i32_cached(ctx, keys, counts, narrow, wide, n, n, r);
       }),
       fortran("sum_by_key_int", n, 0, {keys, counts, narrow, wide}),
       {{"cub", sum_integers}}});
}
