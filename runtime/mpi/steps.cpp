// Compiled once for each engine, like the files in algorithms/.
#include "mpi/steps.h"

#include "primitives/primitives.hpp"

using namespace tenon;

namespace tenon {
namespace {

struct RunStarts {
  using Sum = uint32_t;
  using Item = bool;
  const uint32_t *sorted;
  uint32_t n;
  tenon_route_run *runs;

  [[nodiscard]] TENON_ANYWHERE Item load(int64_t i) const {
    return i == 0 || sorted[i] != sorted[i - 1];
  }
  [[nodiscard]] TENON_ANYWHERE static bool weight(Item starts) { return starts; }
  [[nodiscard]] TENON_ANYWHERE static bool accepts(Sum /*total*/) { return true; }
  TENON_ANYWHERE void finish(Sum total) const { runs[total] = {0, n}; }
  TENON_ANYWHERE void store(int64_t i, Item starts, Sum before, Sum /*total*/) const {
    if (starts)
      runs[before] = {sorted[i], uint32_t(i)};
  }
};

// The first of an owner's contributions adds them all, one value of the record at a time.
template <class T>
void add_ghosts_as(
    tenon_call *call, tenon_contributions ghosts, tenon_array values,
    int64_t *overflow) { // NOLINT(readability-non-const-parameter): the loop writes it
  __extension__ using Wide = __int128;
  constexpr bool is_checked = std::is_integral_v<T> && std::is_signed_v<T>;
  using Total = std::conditional_t<is_checked, Wide, T>;
  const int64_t in_row = values.size / int64_t{sizeof(T)};
  const int64_t in_record = in_row * values.planes;
  for_each(call, ghosts.count * in_record, [=] TENON_ANYWHERE(int64_t task) {
    const int64_t first = task / in_record;
    const int64_t value = task % in_record;
    const uint32_t owner = ghosts.owners[first];
    if (first > 0 && ghosts.owners[first - 1] == owner)
      return;
    char *row = static_cast<char *>(values.data) + value / in_row * values.plane_stride +
                owner * values.stride;
    T &own = reinterpret_cast<T *>(row)[value % in_row];
    Total sum = own; // NOLINT(bugprone-signed-char-misuse): it is a number
    for (int64_t i = first; i < ghosts.count && ghosts.owners[i] == owner; i++)
      sum = sum + reinterpret_cast<const T *>(
                      ghosts.box)[ghosts.places[ghosts.entries[i]] * in_record + value];
    if (!overflow)
      own = T(sum);
    else if (is_checked && sum != T(sum))
      *overflow = int64_t{owner} + 1;
  });
}

template <class Ordering>
void probe_words(tenon_call *call, Ordering ordered, tenon_ordered_field field,
                 const tenon_probe *probes, int64_t count, int64_t *found) {
  using Word = typename Ordering::Word;
  for_each(call, count, [=] TENON_ANYWHERE(int64_t i) {
    const tenon_probe probe = probes[i];
    found[i] = probe.begin + partition_point(probe.end - probe.begin, [&](uint32_t j) {
                 const uint32_t record = tenon_position(field.order, probe.begin + j);
                 return ordered(element<Word>(field.values, record)) < probe.bits;
               });
  });
}

} // namespace
} // namespace tenon

void TENON_STEP(route)(tenon_call *call, tenon_lists lists, uint32_t *routes) {
  tabulate(call, lists.count, routes, [=] TENON_ANYWHERE(uint32_t i) {
    return tenon_route_of(&lists, tenon_entry_at(&lists, i));
  });
}

void TENON_STEP(list_runs)(tenon_call *call, const uint32_t *sorted, int64_t n,
                           tenon_route_run *runs) {
  scan(call, n, RunStarts{sorted, uint32_t(n), runs});
}

void TENON_STEP(pick)(tenon_call *call, tenon_lists lists, const uint32_t *entries,
                      uint32_t *records) {
  tabulate(call, lists.count, records, [=] TENON_ANYWHERE(uint32_t i) {
    return tenon_record_of(&lists, tenon_entry_at(&lists, entries ? entries[i] : i));
  });
}

void TENON_STEP(add_ghosts)(tenon_call *call, tenon_contributions ghosts, const tenon_array *values,
                            int64_t *overflow) {
  if (overflow)
    for_each(call, 1, [=] TENON_ANYWHERE(int64_t) { *overflow = 0; });
  const auto add = [&](auto type) {
    add_ghosts_as<TypeOf<decltype(type)>>(call, ghosts, *values, overflow);
  };
  // A complex number adds like two reals.
  switch (values->type) {
  case TENON_F32:
  case TENON_C64:
    return add(Tag<float>{});
  case TENON_F64:
  case TENON_C128:
    return add(Tag<double>{});
  default:
    return with_scalar_word(tenon_size_of(values->type), [&](auto word) {
      using Signed = std::make_signed_t<TypeOf<decltype(word)>>;
      return tenon_is_signed(values->type) ? add(Tag<Signed>{}) : add(word);
    });
  }
}

void TENON_STEP(probe)(tenon_call *call, const tenon_ordered_field *field,
                       const tenon_probe *probes, int64_t count, int64_t *found) {
  with_ordering(field->values.type, field->descending,
                [&](auto ordered) { probe_words(call, ordered, *field, probes, count, found); });
}

void TENON_STEP(make_room)(tenon_call *call, tenon_indices order, tenon_stayers stayers,
                           uint32_t *permutation, int64_t length) {
  tabulate(call, length, permutation, [=] TENON_ANYWHERE(uint32_t i) {
    // Around the stayers go the records that left and the spare ones, for arrivals to overwrite.
    const int64_t among_stayers = i - stayers.new_first;
    const int64_t among_others = among_stayers < 0 ? i : i - stayers.count;
    const int64_t place = among_stayers >= 0 && among_stayers < stayers.count
                              ? stayers.first + among_stayers
                              : among_others + (among_others < stayers.first ? 0 : stayers.count);
    return place < stayers.n ? tenon_position(order, place) : uint32_t(place);
  });
}
