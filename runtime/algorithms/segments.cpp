// Sums over bins and over runs of equal keys.
#include "algorithms/formulas.hpp"
#include "algorithms/neighbours.hpp"

using namespace tenon;

namespace tenon {
namespace {

// Long bins are added up from the sums of whole chunks, so that no bin holds the others up.
constexpr int64_t chunk = 1024;

template <class T> struct BinSums {
  using Total = Sum<T>;
  tenon_scalars values;
  tenon_indices starts;
  int64_t bins;
  const uint32_t *counted_bins; // where only the engine knows how many there are
  Total *chunk_sums;
  Total *sums;       // null: only check the starts
  tenon_alarm alarm; // unarmed where Tenon made the starts itself

  TENON_KERNEL int64_t start(int64_t bin) const {
    if (starts.size == 8)
      return int64_t(static_cast<const uint64_t *>(starts.data)[bin] - uint64_t(starts.origin));
    const uint32_t stored = static_cast<const uint32_t *>(starts.data)[bin];
    return counted_bins ? int64_t{stored} : int64_t{int32_t(stored)} - starts.origin;
  }

  TENON_KERNEL Total add(int64_t begin, int64_t end, int lanes) const {
    Total sum{};
    for (auto i = uint32_t(begin); i < uint32_t(end); i += lanes)
      sum = sum + Total(element<T>(values, i));
    return sum;
  }

  TENON_KERNEL Total add_long(int64_t begin, int64_t end, int lane, int lanes) const {
    const int64_t first = divide_up(begin, chunk);
    const int64_t last = end / chunk;
    Total sum = add(begin + lane, first * chunk, lanes) + add(last * chunk + lane, end, lanes);
    for (int64_t c = first + lane; c < last; c += lanes)
      sum = sum + chunk_sums[c];
    return sum;
  }

  template <class Crew> TENON_KERNEL void operator()(Crew &crew) const {
    constexpr uint32_t invalid = 1;
    constexpr uint32_t has_long_bin = 2;
    const int64_t count = counted_bins ? *counted_bins : bins;
    const uint32_t found = crew.any(count + 1, [&](int64_t bin) {
      const int64_t end = start(bin);
      const int64_t begin = bin > 0 ? start(bin - 1) : 0;
      if (begin < 0 || end < begin || end > values.n) {
        if (begin >= 0 && begin <= values.n)
          raise_alarm(alarm, TENON_STARTS_INVALID, bin, end + starts.origin);
        return invalid;
      }
      return bin > 0 && end - begin >= 2 * chunk ? has_long_bin : 0;
    });
    if ((found & invalid) || !sums)
      return;
    if (found & has_long_bin) {
      crew.sums(values.n / chunk, chunk, chunk_sums, [&](int64_t c, int lane, int lanes) {
        return add(c * chunk + lane, (c + 1) * chunk, lanes);
      });
      crew.sync();
    }
    const int64_t typical = count > 0 ? values.n / count : 0;
    crew.sums(count, typical, sums, [&](int64_t bin, int lane, int lanes) {
      const int64_t begin = start(bin);
      const int64_t end = start(bin + 1);
      return end - begin < 2 * chunk ? add(begin + lane, end, lanes)
                                     : add_long(begin, end, lane, lanes);
    });
  }
};

void add_up_bins(tenon_call *call, tenon_scalars values, tenon_indices starts, int64_t bins,
                 const uint32_t *counted_bins, void *sums, tenon_alarm alarm) {
  with_summand(values.type, [&](auto t) {
    using T = TypeOf<decltype(t)>;
    auto *chunk_sums = scratch<Sum<T>>(call, values.n / chunk);
    run_crew(call, values.n + bins, alarm.raised != nullptr,
             BinSums<T>{values, starts, bins, counted_bins, chunk_sums, static_cast<Sum<T> *>(sums),
                        alarm});
  });
}

template <class Ordering> struct Runs {
  using Word = typename Ordering::Word;
  using Sum = uint32_t;
  struct Item {
    Window<Word> window;
    bool is_first;
  };
  Windows<Word> windows;
  uint32_t n;
  Ordering ordered;
  Word *unique;
  uint32_t *starts;
  uint32_t *count;
  int64_t capacity;
  tenon_indices kept;
  tenon_alarm alarm;

  TENON_ANYWHERE Item load(uint32_t index) const { return {windows[index], index == 0}; }
  TENON_ANYWHERE bool starts_run(const Item &item, int i) const {
    return (i == 0 && item.is_first) |
           (ordered(item.window.before(i)) != ordered(item.window.words[i]));
  }
  TENON_ANYWHERE Sum weight(const Item &item) const {
    Sum runs = 0;
    for (int i = 0; i < window_size; i++)
      runs += starts_run(item, i);
    return runs;
  }
  TENON_ANYWHERE bool accepts(Sum total) const { return total <= capacity; }
  TENON_ANYWHERE void finish(Sum total) const {
    if (!accepts(total))
      return raise_alarm(alarm, TENON_OUTPUT_TOO_SHORT, 0, total);
    starts[total] = n;
    *count = total;
    tenon_set_position(kept, 0, total);
  }
  TENON_ANYWHERE void store(uint32_t index, const Item &item, Sum run, Sum) const {
    for (int i = 0; i < window_size; i++)
      if (starts_run(item, i)) {
        starts[run] = index * window_size + i;
        unique[run++] = item.window.words[i];
      }
  }
};

} // namespace
} // namespace tenon

void TENON_STEP(sum_bins)(tenon_call *call, tenon_scalars values, tenon_indices starts,
                          int64_t bins, void *sums) {
  const tenon_alarm alarm = tenon_arm(call);
  if (!values.computed || values.n == 0)
    return add_up_bins(call, values, starts, bins, nullptr, sums, alarm);
  add_up_bins(call, values, starts, bins, nullptr, nullptr, alarm);
  const BinPieces pieces = sum_pieces_of_bins(call, values, starts, bins);
  add_up_bins(call, pieces.sums, pieces.starts, bins, nullptr, sums, tenon_alarm{});
}

void TENON_STEP(sum_by_key)(tenon_call *call, tenon_scalars keys, tenon_scalars values,
                            void *unique, void *sums, int64_t capacity, tenon_indices kept) {
  auto *starts = scratch<uint32_t>(call, (capacity < keys.n ? capacity : keys.n) + 1);
  auto *count = scratch<uint32_t>(call, 1);
  const tenon_alarm alarm = capacity < keys.n ? tenon_arm(call) : tenon_alarm{};
  with_ordering(keys.type, false, [&](auto ordered) {
    using Word = typename decltype(ordered)::Word;
    const Windows<Word> windows(keys);
    scan(call, windows.count(),
         Runs<decltype(ordered)>{windows, uint32_t(keys.n), ordered, static_cast<Word *>(unique),
                                 starts, count, capacity, kept, alarm});
  });
  add_up_bins(call, values, {starts, 4, 0}, 0, count, sums, tenon_alarm{});
}
