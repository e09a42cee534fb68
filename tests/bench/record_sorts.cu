// Sorting and binning 64-byte records by a member.
#include <thrust/count.h>
#include <thrust/remove.h>
#include <thrust/sort.h>

#include "peers.cuh"

namespace {

// `leaving` records in a hundred get the key -1.
void fill(part *a, int *separate_keys, Keys keys, unsigned leaving = 0) {
  each(keys.n, [=] __device__(int i) {
    a[i] = make_part(i, noise(i, 3) % 100 < leaving ? -1 : keys(i));
    if (separate_keys)
      separate_keys[i] = a[i].loc;
  });
}

// Leavers get the key past the last bin.
struct Bin {
  unsigned bins;
  __device__ int operator()(const part &p) const { return int(min(unsigned(p.loc), bins)); }
};

struct Leaves {
  __device__ bool operator()(const part &p) const { return p.loc < 0; }
};

// The unstable counting sort of many particle codes: count with atomics, scan, place, gather.
void sort_by_counting(IndexSort<part> &buffers, int *counts, part *a, Keys keys) {
  const int n = keys.n;
  int *cells = buffers.keys, *ranks = buffers.keys + n, *order = buffers.order;
  part *spare = buffers.spare;
  CUDA(cudaMemsetAsync(counts, 0, keys.range() * sizeof *counts));
  each(n, [=] __device__(int i) { ranks[i] = atomicAdd(counts + (cells[i] = a[i].loc), 1); });
  CUB(cub::DeviceScan::ExclusiveSum, counts, counts, int(keys.range()));
  each(n, [=] __device__(int i) { order[counts[cells[i]] + ranks[i]] = i; });
  each(n, [=] __device__(int i) { spare[i] = a[order[i]]; });
  CUDA(cudaMemcpyAsync(a, spare, n * sizeof *a, cudaMemcpyDefault));
}

// Whether the records are in order of their keys, and each of the input's is there once.
bool is_sorted_somehow(const part *a, const part *input, int n) {
  const DeviceArray<int> marks(n);
  int *seen = marks;
  CUDA(cudaMemset(seen, 0, marks.bytes()));
  const auto wrong = computed([=] __host__ __device__(int i) {
    const part &original = input[a[i].tag];
    return (i > 0 && a[i - 1].loc > a[i].loc) || original.loc != a[i].loc ||
           original.e_rot != a[i].e_rot || cuda::atomic_ref<int>(seen[a[i].tag]).exchange(1) != 0;
  });
  return thrust::count(thrust::device, wrong, wrong + n, true) == 0;
}

} // namespace

void race_record_sorts(int64_t count) {
  const int n = int(count);
  if (!fits(count * 11 * sizeof(part)))
    return;
  const DeviceArray<part> input(n), a(n), out(n);
  const DeviceArray<int> input_keys(n), separate_keys(n), counts(n + 8);
  IndexSort<part> buffers(n);
  const auto restore = [&] {
    a.copy_from(input);
    separate_keys.copy_from(input_keys);
  };
  const Contender copy{"copy", [&] { out.copy_from(a); }, unchecked};

  for (int index = 0; index < shape_count; index++) {
    const auto shape = Shape(index);
    const Keys keys(shape, n);
    const std::string name = keys.name();
    fill(input, input_keys, keys);
    int *k = separate_keys;
    const auto sort_with = [&](tenon_context *with) {
      TENON(timed_part_sort_by_loc_cached(with, a, n));
    };
    Race sort{"records " + name,
              n,
              restore,
              {{a, a.bytes()}},
              [&] { sort_with(ctx); },
              fortran("sort_by_loc", n, 0, {a}),
              {{"cub_index", [&] { buffers(a, n, keys.bits(), Loc{}); }}},
              {on_path("general", sort_with), copy}};
    add_cupy(sort, a, sizeof(part), "i4 60");
    // At larger sizes these two are as far behind, and take most of the benchmark's time.
    if (n <= 10000000) {
      sort.peers.push_back({"sort", [&] { thrust::sort(CACHED, a.data, a + n, ByLoc{}); }});
      sort.peers.push_back(
          {"by_key", [&] { thrust::stable_sort_by_key(CACHED, k, k + n, a.data); }});
      sort.others.push_back({"plain", [&] { TENON(timed_part_sort_by_loc(a, n)); }});
    }
    if (n >= 1000000)
      sort.others.push_back(on_path("low-memory", sort_with));
    if (shape != Shape::random)
      sort.peers.push_back({"atomic", [&] { sort_by_counting(buffers, counts, a, keys); },
                            [&] { return is_sorted_somehow(a, input, n); }});
    if (n <= 10000) {
      sort.peers.push_back(
          {"plain_sort", [&] { thrust::sort(thrust::device, a.data, a + n, ByLoc{}); }});
      sort.peers.push_back(
          {"plain_by_key", [&] { thrust::stable_sort_by_key(thrust::device, k, k + n, a.data); }});
    }
    run(sort);
    if (shape != Shape::cells && shape != Shape::drift)
      continue;

    run({"into " + name,
         n,
         restore,
         {{out, out.bytes()}},
         [&] { TENON(timed_part_sort_by_loc_into_cached(ctx, a, out, n)); },
         fortran("sort_by_loc_into", n, 0, {a, out}),
         {{"cub_index", [&] { buffers.gather(a, out, n, keys.bits(), Loc{}); }}},
         {copy}});

    fill(input, input_keys, keys, 2);
    const int kept = n - int(thrust::count(thrust::device, input_keys.data, input_keys + n, -1));
    const int bins = keys.cells;
    const auto bin_by_index = [&] {
      const int left = int(thrust::remove_if(CACHED, a.data, a + n, Leaves{}) - a);
      buffers(a, left, keys.bits(), Loc{});
      find_starts(buffers.sorted_keys, left, bins, counts);
    };
    // The quickest composition needs no remove_if.
    const auto bin_in_one_sort = [&] {
      buffers(a, n, 32 - __builtin_clz(bins), Bin{unsigned(bins)});
      find_starts(buffers.sorted_keys, n, bins, counts);
    };
    run({"bin " + name,
         n,
         restore,
         {{a, kept * sizeof(part)}, {counts, (bins + 1) * sizeof(int)}},
         with_result<int64_t>([&](int64_t *left) {
           return timed_part_bin_by_loc_i32_cached(ctx, a, n, 0, bins, counts, nullptr, left);
         }),
         fortran("bin_by_loc", n, bins, {a, counts}),
         {{"remove+cub_index", bin_by_index}, {"one_sort", bin_in_one_sort}},
         {{"own_sort", [&] { sort_with(ctx); }, unchecked}},
         {{counts, bins + 1}}});
  }
}

// No peer can sort these: each needs a second array.
void sort_most_of_the_card() {
  size_t free = 0, total = 0;
  CUDA(cudaMemGetInfo(&free, &total));
  const int n = int(std::min<size_t>(total / 10 * 7 / sizeof(part), INT32_MAX));
  for (const Shape shape : {Shape::cells, Shape::drift}) {
    const Keys keys(shape, n);
    const std::string name = std::string("full card ") + keys.name();
    if (!is_wanted(name))
      continue;
    const DeviceArray<part> a(n);
    const part *in = a;
    const auto wrong = computed([=] __host__ __device__(int i) {
      const part &p = in[i];
      const part &before = in[i > 0 ? i - 1 : 0];
      const part made = make_part(p.tag, keys(p.tag));
      const bool follows = before.loc < p.loc || (before.loc == p.loc && before.tag < p.tag);
      return (i > 0 && !follows) || unsigned(p.tag) >= unsigned(n) || p.loc != made.loc ||
             p.pos.x != made.pos.x || p.pos.z != made.pos.z || p.vel.y != made.vel.y ||
             p.e_rot != made.e_rot;
    });
    run({name,
         n,
         [&] { fill(a, nullptr, keys); },
         {},
         [&] { TENON(timed_part_sort_by_loc_cached(ctx, a, n)); },
         fortran("sort_by_loc", n, 0, {a}),
         {},
         {},
         {},
         [&] { return thrust::count(thrust::device, wrong, wrong + n, true) == 0; }});
  }
}
