// Inclusive and exclusive running sums.
#include "algorithms/primitives.hpp"

using namespace tenon;

namespace tenon {
namespace {

template <class In, class Out> struct RunningSum {
  using Sum = tenon::Sum<In>;
  using Item = In;
  const In *in;
  Out *out;
  Sum init;
  bool inclusive;

  TENON_ANYWHERE Item load(int64_t i) const { return in[i]; }
  TENON_ANYWHERE Sum weight(Item item) const { return Sum(item); }
  TENON_ANYWHERE bool accepts(Sum) const { return true; }
  TENON_ANYWHERE void finish(Sum) const {}
  TENON_ANYWHERE void store(int64_t i, Item item, Sum before, Sum) const {
    out[i] = Out(inclusive ? init + before + Sum(item) : init + before);
  }
};

template <class In, class Out>
void scan_as(tenon_call *call, const tenon_array *a, const tenon_array *out, const void *init,
             bool inclusive) {
  In start{};
  if (init)
    std::memcpy(&start, init, sizeof start);
  const auto *terms = static_cast<const In *>(a->data);
  auto *sums = static_cast<Out *>(out->data);
  // Integer sums come out the same in any order, so they can use a scan that picks its own.
  if constexpr (has_integer_scan && std::is_integral_v<In> && sizeof(In) >= 4)
    integer_scan(call, terms, sums, a->n, Out(start), inclusive);
  else
    scan(call, a->n, RunningSum<In, Out>{terms, sums, Sum<In>(start), inclusive});
}

} // namespace
} // namespace tenon

void TENON_STEP(scan)(tenon_call *call, const tenon_array *a, const tenon_array *out,
                      const void *init, bool inclusive) {
  if (a->size != out->size) {
    const auto widen =
        a->type == TENON_I32 ? scan_as<int32_t, uint64_t> : scan_as<uint32_t, uint64_t>;
    return widen(call, a, out, init, inclusive);
  }
  with_number(a->type, [&](auto number) {
    using T = TypeOf<decltype(number)>;
    // Signed and unsigned sums have the same bits.
    using Bits = TypeOf<std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>, Tag<T>>>;
    scan_as<Bits, Bits>(call, a, out, init, inclusive);
  });
}
