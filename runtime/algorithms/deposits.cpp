// Adds what a map has accumulated to the program's table.
#include "detail/tenon_formula.h"
#include "primitives/primitives.hpp"

using namespace tenon;

namespace tenon {
namespace {

__extension__ using Wide = __int128;

TENON_ANYWHERE double value_of(double sum) { return sum; }

TENON_ANYWHERE Wide value_of(tenon_wide_sum sum) {
  return sum.low + Wide{sum.high} * (INT64_C(1) << 32U);
}

template <class T>
void add_to_table(tenon_call *call, void *all_sums, int copies, const tenon_array &array,
                  tenon_adding adding) {
  constexpr bool is_real = std::is_floating_point_v<T>;
  auto *sums = static_cast<std::conditional_t<is_real, double, tenon_wide_sum> *>(all_sums);
  auto *table = static_cast<T *>(array.data);
  const int64_t n = array.n;
  const tenon_error_flag flag = tenon_use_error_flag(call);
  if (is_real && adding == TENON_CHECK_SUMS)
    return;
  // Clearing goes on after a fault, so the loop looks at the flag itself.
  const uint32_t *gate = call->raised;
  if (adding == TENON_ADD_AND_CLEAR)
    call->raised = nullptr;
  for_each(call, n, [=] TENON_ANYWHERE(int64_t i) {
    const bool adds = adding != TENON_CHECK_SUMS && !*flag.raised;
    const T before = table[i];
    decltype(value_of(*sums)) sum = 0;
    TENON_UNROLL_4
    for (int copy = 0; copy < copies; copy++)
      sum += value_of(sums[copy * n + i]);
    sum += before;
    if (adds)
      table[i] = T(sum);
    else if (!is_real && sum != T(sum))
      raise_fault(flag, TENON_SUM_OVERFLOWS, i, 8 * sizeof(T));
    for (int copy = 0; adding == TENON_ADD_AND_CLEAR && copy < copies; copy++)
      sums[copy * n + i] = {};
  });
  call->raised = gate;
}

} // namespace
} // namespace tenon

void TENON_STEP(add_copies)(tenon_call *call, void *sums, int copies, const tenon_array *table,
                            tenon_adding adding) {
  const auto add = table->type == TENON_I32   ? add_to_table<int32_t>
                   : table->type == TENON_I64 ? add_to_table<int64_t>
                   : table->type == TENON_F32 ? add_to_table<float>
                                              : add_to_table<double>;
  add(call, sums, copies, *table, adding);
}
