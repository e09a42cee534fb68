// Extracting keys, checking them against bins, and searching them.
#include "algorithms/keys.hpp"

#include "algorithms/primitives.hpp"

using namespace tenon;

void TENON_STEP(extract)(tenon_call *call, const tenon_word *described, tenon_indices order,
                         void *keys, int64_t n, bool refuse_outsiders) {
  const tenon_word word = *described;
  const tenon_alarm alarm = refuse_outsiders ? tenon_arm(call) : tenon_alarm{};
  for_each(call, n, [=] TENON_ANYWHERE(int64_t i) {
    const int64_t record = order.data ? tenon_position(order, i) : i;
    const KeyWord key = key_word(word, record);
    if (key.outside && refuse_outsiders)
      raise_alarm(alarm, TENON_KEY_OUTSIDE_BINS, record, integer(word.bins.keys, record));
    if (word.size == 4)
      static_cast<uint32_t *>(keys)[i] = uint32_t(key.bits);
    else
      static_cast<uint64_t *>(keys)[i] = key.bits;
  });
}

void TENON_STEP(check_bins)(tenon_call *call, const tenon_bins *described, bool refuse_outsiders,
                            bool refuse_unsorted) {
  const tenon_bins bins = *described;
  const tenon_alarm alarm = tenon_arm(call);
  find_faults(
      call, bins.keys.n,
      [=] TENON_ANYWHERE(int64_t i) {
        const uint32_t bin = bin_of(bins, i);
        const uint32_t previous = refuse_unsorted ? bin_of(bins, i > 0 ? i - 1 : 0) : 0;
        return (refuse_outsiders && bin == bins.count) || previous > bin;
      },
      [=] TENON_ANYWHERE(int64_t i) {
        // Sorted keys below the first bin look unsorted, so name them for what they are.
        if (bin_of(bins, i) != bins.count && bin_of(bins, i - 1) == bins.count && refuse_outsiders)
          i--;
        const bool outside = bin_of(bins, i) == bins.count;
        raise_alarm(alarm, outside ? TENON_KEY_OUTSIDE_BINS : TENON_KEYS_UNSORTED, i,
                    integer(bins.keys, i));
      });
}

void TENON_STEP(offsets)(tenon_call *call, const tenon_bins *sorted, tenon_indices starts,
                         tenon_indices kept) {
  const tenon_bins bins = *sorted;
  for_each(call, int64_t{bins.count} + 1, [=] TENON_ANYWHERE(int64_t bin) {
    const uint32_t start =
        partition_point(uint32_t(bins.keys.n), [&](uint32_t i) { return bin_of(bins, i) < bin; });
    tenon_set_position(starts, bin, start);
    if (bin == bins.count && kept.data)
      tenon_set_position(kept, 0, start);
  });
}

namespace tenon {
namespace {

template <class Word>
void find_bounds(tenon_call *call, tenon_scalars sorted, tenon_scalars wanted, tenon_indices found,
                 bool upper) {
  const Ordering<Word> ordered(sorted.type, false);
  const auto *keys = reinterpret_cast<const Word *>(sorted.data);
  for_each(call, wanted.n, [=] TENON_ANYWHERE(int64_t i) {
    const Word key = ordered(element<Word>(wanted, i));
    const uint32_t bound = partition_point(uint32_t(sorted.n), [&](uint32_t j) {
      const Word other = ordered(keys[j]);
      return other < key || (upper && other == key);
    });
    tenon_set_position(found, i, bound);
  });
}

} // namespace
} // namespace tenon

void TENON_STEP(bounds)(tenon_call *call, tenon_scalars sorted, tenon_scalars wanted,
                        tenon_indices found, bool upper) {
  with_scalar_word(tenon_size_of(sorted.type), [&](auto word) {
    find_bounds<TypeOf<decltype(word)>>(call, sorted, wanted, found, upper);
  });
}
