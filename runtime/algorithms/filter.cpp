// Compaction, selection and the positions of true elements.
#include "algorithms/primitives.hpp"
#include "core/staging.h"
#include "core/views.h"

using namespace tenon;

namespace tenon {
namespace {

// Stands for the identity order where Partition expects an array.
struct Positions {
  TENON_ANYWHERE uint32_t operator[](int64_t i) const { return uint32_t(i); }
};

// Copies the kept elements to the front of `to`, and the rest after them.
template <class Word, class From> struct Partition {
  using Sum = uint32_t;
  struct Item {
    Word word;
    bool keep;
  };
  tenon_scalars mask;
  From from;
  Word *to;
  tenon_indices kept;

  TENON_ANYWHERE Item load(int64_t i) const { return {from[i], is_true(mask, i)}; }
  TENON_ANYWHERE bool weight(Item item) const { return item.keep; }
  TENON_ANYWHERE bool accepts(Sum) const { return true; }
  TENON_ANYWHERE void finish(Sum total) const { tenon_set_position(kept, 0, total); }
  TENON_ANYWHERE void store(int64_t i, Item item, Sum before, Sum total) const {
    to[item.keep ? before : total + (uint32_t(i) - before)] = item.word;
  }
};

template <class Word>
void compact_column(tenon_call *call, tenon_scalars mask, const tenon_array *a,
                    tenon_indices kept) {
  auto *partitioned = scratch<Word>(call, a->n);
  const auto *words = static_cast<const Word *>(a->data);
  scan(call, a->n, Partition<Word, const Word *>{mask, words, partitioned, kept});
  tenon_carry(call, partitioned, a->data, tenon_bytes_of(a));
}

struct Where {
  using Sum = uint32_t;
  using Item = bool;
  tenon_scalars mask;
  tenon_indices found;
  int64_t capacity;
  tenon_indices kept;
  tenon_alarm alarm;

  TENON_ANYWHERE Item load(int64_t i) const { return is_true(mask, i); }
  TENON_ANYWHERE bool weight(Item item) const { return item; }
  TENON_ANYWHERE bool accepts(Sum total) const { return total <= capacity; }
  TENON_ANYWHERE void finish(Sum total) const {
    if (accepts(total))
      tenon_set_position(kept, 0, total);
    else
      raise_alarm(alarm, TENON_OUTPUT_TOO_SHORT, 0, total);
  }
  TENON_ANYWHERE void store(int64_t i, Item item, Sum before, Sum) const {
    if (item)
      tenon_set_position(found, before, i);
  }
};

// Values are equal when a sort would tie them.
template <class Ordering> struct Differs {
  Ordering ordered;
  typename Ordering::Word unwanted;
  TENON_ANYWHERE bool operator()(typename Ordering::Word word) const {
    return ordered(word) != unwanted;
  }
};

template <class Ordering> struct StartsRun {
  Ordering ordered;
  const typename Ordering::Word *words;
  TENON_ANYWHERE bool operator()(uint32_t i) const {
    return (i == 0) | (ordered(words[i]) != ordered(words[predecessor(i)]));
  }
};

template <class Ordering>
void drop_words(tenon_call *call, Ordering ordered, const tenon_array *a, const void *value,
                tenon_indices kept) {
  using Word = typename Ordering::Word;
  auto *words = static_cast<Word *>(a->data);
  if (value) {
    Word unwanted;
    std::memcpy(&unwanted, value, sizeof unwanted);
    select_by_value(call, words, a->n, Differs<Ordering>{ordered, ordered(unwanted)}, kept);
  } else {
    select_by_position(call, words, a->n, StartsRun<Ordering>{ordered, words}, kept);
  }
}

} // namespace
} // namespace tenon

void TENON_STEP(compact)(tenon_call *call, tenon_scalars mask, tenon_table records,
                         tenon_indices kept) {
  const tenon_array *first = records.columns;
  if (records.count == 1 && tenon_is_bare_column(first)) {
    // An order would be as large as the array, so the elements move themselves.
    if (first->size == 4)
      compact_column<uint32_t>(call, mask, first, kept);
    else
      compact_column<uint64_t>(call, mask, first, kept);
    return;
  }
  auto *order = scratch<uint32_t>(call, mask.n);
  scan(call, mask.n, Partition<uint32_t, Positions>{mask, {}, order, kept});
  const tenon_reorder_job job = {mask.n, {order, 4, 0}, records, records, nullptr};
  if (mask.n > 0)
    TENON_STEP(reorder)(call, &job);
}

void TENON_STEP(where)(tenon_call *call, tenon_scalars mask, tenon_indices found, int64_t capacity,
                       tenon_indices kept) {
  const tenon_alarm alarm = capacity < mask.n ? tenon_arm(call) : tenon_alarm{};
  scan(call, mask.n, Where{mask, found, capacity, kept, alarm});
}

void TENON_STEP(drop)(tenon_call *call, const tenon_array *a, const void *value,
                      tenon_indices kept) {
  with_ordering(a->type, false, [&](auto ordered) { drop_words(call, ordered, a, value, kept); });
}
