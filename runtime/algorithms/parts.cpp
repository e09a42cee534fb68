// Reordering in place with scratch for a fifth of the records. Each part of the result is gathered
// into scratch. The records that are in its way then move to the holes that the gather left.
#include "algorithms/primitives.hpp"

using namespace tenon;

namespace tenon {
namespace {

// More parts need less scratch, but more records are in the way and move twice.
constexpr int64_t part_count = 5;

// For one part, the records in the way and a hole for each.
struct Evictions {
  uint32_t *records, *holes, *count;
  uint32_t capacity;
};

// Lists the sources of the part, or of what follows it, that lie on the other side of its end.
struct FindCrossings {
  using Sum = uint32_t;
  using Item = uint32_t;
  Evictions evictions;
  uint32_t *sources;
  uint32_t end;
  bool in_part;

  [[nodiscard]] TENON_ANYWHERE Item load(int64_t i) const { return sources[i]; }
  [[nodiscard]] TENON_ANYWHERE bool weight(Item source) const { return (source >= end) == in_part; }
  // A failed check leaves rubbish for an order, and a scan runs all the same.
  [[nodiscard]] TENON_ANYWHERE bool accepts(Sum total) const { return total <= evictions.capacity; }
  TENON_ANYWHERE void finish(Sum total) const { *evictions.count = total; }
  TENON_ANYWHERE void store(int64_t i, Item source, Sum before, Sum /*total*/) const {
    if (!weight(source))
      return;
    (in_part ? evictions.holes : evictions.records)[before] = source;
    if (!in_part)
      sources[i] = evictions.holes[before];
  }
};

template <class Word>
void evict(tenon_call *call, Evictions evictions, Word *records, int64_t size) {
  const auto words = uint32_t(size / int64_t{sizeof(Word)});
  for_each(call, int64_t{evictions.capacity} * words, [=] TENON_ANYWHERE(int64_t i) {
    const int64_t which = i / words;
    const int64_t word = i - which * words;
    if (which < *evictions.count)
      records[int64_t{evictions.holes[which]} * words + word] =
          records[int64_t{evictions.records[which]} * words + word];
  });
}

} // namespace
} // namespace tenon

void TENON_STEP(reorder_in_parts)(tenon_call *call, const tenon_reorder_job *job, void *records,
                                  int64_t size) {
  const int64_t n = job->n;
  // Steps have one gate. Where no check needs it, it spares records that are in order already.
  const uint32_t *raised = call->raised;
  call->raised = raised ? raised : job->is_identity;
  const size_t mark = call->scratch_used;
  const int64_t part = divide_up(n, part_count);
  auto *sources = scratch<uint32_t>(call, n);
  const Evictions evictions{scratch<uint32_t>(call, part), scratch<uint32_t>(call, part),
                            scratch<uint32_t>(call, 1), uint32_t(part)};
  char *gathered = scratch<char>(call, part * size);
  const size_t parts_mark = call->scratch_used;
  const auto view = [=](char *data, int64_t count) {
    return tenon_vector(0, TENON_UPDATE, TENON_RECORD, data, size, count);
  };
  const tenon_array all = view(static_cast<char *>(records), n);
  TENON_STEP(convert)(call, job->order, {sources, 4, 0}, n);
  for (int64_t begin = 0; begin < n; begin += part) {
    const int64_t end = begin + part < n ? begin + part : n;
    const tenon_array held = view(gathered, end - begin);
    const tenon_array home = view(static_cast<char *>(records) + begin * size, end - begin);
    TENON_STEP(transfer)(call, {sources + begin, 4, 0}, &all, &held, false);
    if (end < n) {
      scan(call, end - begin, FindCrossings{evictions, sources + begin, uint32_t(end), true});
      scan(call, n - end, FindCrossings{evictions, sources + end, uint32_t(end), false});
      with_word(tenon_word_size(tenon_layout_bits(&all)), [&](auto word) {
        evict(call, evictions, static_cast<TypeOf<decltype(word)> *>(records), size);
      });
    }
    TENON_STEP(copy)(call, &held, &home);
    call->scratch_used = parts_mark;
  }
  call->raised = raised;
  call->scratch_used = mark;
}
