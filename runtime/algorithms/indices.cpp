// Checking, inverting and converting arrays of positions, and copying strided arrays.
#include "algorithms/primitives.hpp"

using namespace tenon;

namespace tenon {
namespace {

TENON_ANYWHERE int64_t stored_index(tenon_indices index, int64_t i) {
  return index.size == 4 ? static_cast<const int32_t *>(index.data)[i]
                         : static_cast<const int64_t *>(index.data)[i];
}

template <class Word> void copy_words(tenon_call *call, tenon_array from, tenon_array to) {
  const int64_t words = from.size / int64_t{sizeof(Word)};
  for (int64_t plane = 0; plane < from.planes; plane++) {
    const char *source = static_cast<const char *>(from.data) + plane * from.plane_stride;
    char *target = static_cast<char *>(to.data) + plane * to.plane_stride;
    for_each(call, from.n * words, [=] TENON_ANYWHERE(int64_t x) {
      const int64_t i = words == 1 ? x : x / words;
      reinterpret_cast<Word *>(target + i * to.stride)[x - i * words] =
          reinterpret_cast<const Word *>(source + i * from.stride)[x - i * words];
    });
  }
}

} // namespace
} // namespace tenon

void TENON_STEP(check_indices)(tenon_call *call, tenon_indices index, int64_t n, int64_t limit,
                               bool distinct) {
  const size_t mark = call->scratch_used;
  const int64_t words = distinct ? divide_up(limit, 32) : 0;
  auto *seen = scratch<uint32_t>(call, words);
  if (words > 0)
    zero(call, seen, size_t(words) * sizeof *seen);
  const tenon_alarm alarm = tenon_arm(call);
  find_faults(
      call, n,
      [=] TENON_ANYWHERE(int64_t i) {
        const uint64_t position = uint64_t(stored_index(index, i)) - uint64_t(index.origin);
        if (position >= uint64_t(limit))
          return true;
        const uint32_t bit = 1U << (position % 32);
        return distinct && (atomic_or(seen + position / 32, bit) & bit) != 0;
      },
      [=] TENON_ANYWHERE(int64_t i) {
        const int64_t stored = stored_index(index, i);
        const bool in_range = stored >= index.origin && stored - index.origin < limit;
        raise_alarm(alarm, in_range ? TENON_INDEX_REPEATED : TENON_INDEX_OUT_OF_RANGE, i, stored);
      });
  call->scratch_used = mark;
}

void TENON_STEP(invert)(tenon_call *call, tenon_indices order, tenon_indices inverse, int64_t n) {
  for_each(call, n, [=] TENON_ANYWHERE(int64_t i) {
    tenon_set_position(inverse, tenon_position(order, i), i);
  });
}

void TENON_STEP(convert)(tenon_call *call, tenon_indices from, tenon_indices to, int64_t n) {
  for_each(call, n,
           [=] TENON_ANYWHERE(int64_t i) { tenon_set_position(to, i, tenon_position(from, i)); });
}

void TENON_STEP(copy)(tenon_call *call, const tenon_array *from, const tenon_array *to) {
  with_word(tenon_word_size(tenon_layout_bits(from) | tenon_layout_bits(to)),
            [&](auto word) { copy_words<TypeOf<decltype(word)>>(call, *from, *to); });
}
