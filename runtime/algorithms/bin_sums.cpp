// Sums over bins.
#include "algorithms/checked_sums.hpp"
#include "algorithms/formulas.hpp"

using namespace tenon;

namespace tenon {
namespace {

// So that no bin holds the others up, a long one gets a whole warp, and a huge one is added up from
// the sums of whole chunks.
constexpr int64_t chunk = 1024;
constexpr int64_t huge = 4 * chunk;
#ifdef __CUDACC__
constexpr uint32_t loads_in_flight = tuning::stream_unroll;
#else
constexpr uint32_t loads_in_flight = 1;
#endif

template <class T> struct BinSums : BinList {
  using Total = Sum<T>;
  tenon_scalars values;
  int64_t bins;
  Total *chunk_sums;
  Total *sums;            // null: only check the starts
  int32_t components = 1; // each bin, entry and chunk has a task for each, side by side

  TENON_KERNEL int64_t owner(int64_t task) const {
    return components == 1 ? task : task / components;
  }
  TENON_KERNEL int64_t component(int64_t task) const { return task - owner(task) * components; }

  TENON_KERNEL Total add(int64_t task, int64_t begin, int64_t end, int lanes) const {
    const int64_t offset = component(task) * int64_t{sizeof(T)};
    Total sum{};
    for (auto first = uint32_t(begin); first < uint32_t(end); first += loads_in_flight * lanes) {
      T held[loads_in_flight];
      for (uint32_t u = 0, i = first; u < loads_in_flight; u++, i += lanes)
        held[u] = i < uint32_t(end) ? element<T>(values, i, offset) : T{};
      for (const T term : held)
        sum = sum + Total(term);
    }
    return sum;
  }

  TENON_KERNEL Total add_huge(int64_t task, int64_t begin, int64_t end, int lane, int lanes) const {
    const int64_t first = divide_up(begin, chunk);
    const int64_t last = end / chunk;
    Total sum =
        add(task, begin + lane, first * chunk, lanes) + add(task, last * chunk + lane, end, lanes);
    TENON_UNROLL_4
    for (int64_t c = first + lane; c < last; c += lanes)
      sum = sum + chunk_sums[c * components + component(task)];
    return sum;
  }

  // The place for the sum of the long bin that is listed here, if one is.
  TENON_KERNEL Total *long_sum(int64_t task) const {
    const int64_t entry = owner(task);
    const uint32_t bin = long_bins[entry];
    const bool is_listed = bin < bins && start(bin + 1) - start(bin) >= long_from &&
                           entry_of(uint32_t(start(bin)), uint32_t(long_from)) == entry;
    return is_listed ? sums + int64_t{bin} * components + component(task) : nullptr;
  }

  [[nodiscard]] int phases() const { return !sums ? 1 : values.n < huge ? 2 : 3; }
  template <class Grid> TENON_KERNEL void operator()(Grid &grid) const {
    constexpr uint32_t invalid = 1, has_long_bin = 2, has_huge_bin = 4;
    const uint32_t found = grid.any(bins + 1, [&](int64_t bin) {
      const int64_t end = start(bin);
      const int64_t begin = bin > 0 ? start(bin - 1) : 0;
      if (!enter(bin, begin, end))
        return invalid;
      if (bin == 0 || end - begin < long_from)
        return 0U;
      return has_long_bin | (end - begin >= huge ? has_huge_bin : 0);
    });
    if ((found & invalid) || !sums)
      return;
    grid.sums(
        bins * components, bins > 0 ? values.n / bins : 0,
        [&](int64_t task) {
          return start(owner(task) + 1) - start(owner(task)) < long_from ? sums + task : nullptr;
        },
        [&](int64_t task, int lane, int lanes) {
          return add(task, start(owner(task)) + lane, start(owner(task) + 1), lanes);
        });
    if (found & has_huge_bin)
      grid.sums(
          values.n / chunk * components, chunk, [&](int64_t task) { return chunk_sums + task; },
          [&](int64_t task, int lane, int lanes) {
            return add(task, owner(task) * chunk + lane, (owner(task) + 1) * chunk, lanes);
          });
    if (values.n >= huge)
      grid.sync();
    if (found & has_long_bin)
      grid.rare_sums(
          (values.n / long_from + 1) * components, [&](int64_t task) { return long_sum(task); },
          [&](int64_t task, int lane, int lanes) {
            const int64_t entry = owner(task);
            const int64_t begin = start(long_bins[entry]), end = start(long_bins[entry] + 1);
            return end - begin < huge ? add(task, begin + lane, end, lanes)
                                      : add_huge(task, begin, end, lane, lanes);
          });
  }
};

void add_up_bins(tenon_call *call, tenon_scalars values, tenon_indices starts, int64_t bins,
                 void *sums, tenon_error_flag flag, int32_t components = 1) {
  constexpr int64_t most_for_a_lane = 64;
  const int64_t long_from = most_for_a_lane << lane_bits_for(bins > 0 ? values.n / bins : 0);
  auto *long_bins = scratch<uint32_t>(call, values.n / most_for_a_lane + 1);
  const BinList list{starts.data, starts.size, starts.origin, values.n, long_from, long_bins, flag};
  const auto add = [&](auto t, void *out) {
    using T = TypeOf<decltype(t)>;
    auto *chunk_sums = scratch<Sum<T>>(call, values.n / chunk * components);
    run_phases(call, (values.n + bins) * components,
               BinSums<T>{list, values, bins, chunk_sums, static_cast<Sum<T> *>(out), components});
  };
  if (values.type == TENON_I64 && sums)
    store_if_all_fit(call, bins * components, sums,
                     [&](CheckedSum *all) { add(Tag<int64_t>{}, all); });
  else
    with_summand(values.type, [&](auto t) { add(t, sums); });
}

} // namespace
} // namespace tenon

void TENON_STEP(sum_bins)(tenon_call *call, tenon_scalars values, int32_t components,
                          tenon_indices starts, int64_t bins, void *sums) {
  const tenon_error_flag flag = tenon_use_error_flag(call);
  if (!values.computed || values.n == 0)
    return add_up_bins(call, values, starts, bins, sums, flag, components);
  add_up_bins(call, values, starts, bins, nullptr, flag);
  const BinPieces pieces = sum_pieces_of_bins(call, values, starts, bins);
  add_up_bins(call, pieces.sums, pieces.starts, bins, sums, tenon_error_flag{});
}

void TENON_STEP(list_bins)(tenon_call *call, tenon_indices starts, int64_t bins, int64_t n,
                           // NOLINTNEXTLINE(readability-non-const-parameter): the list writes it
                           int64_t long_from, uint32_t *long_bins) {
  const BinList list{
      starts.data, starts.size, starts.origin, n, long_from, long_bins, tenon_use_error_flag(call)};
  run_phases(call, bins + 1, BinSums<double>{list, {}, bins});
}
