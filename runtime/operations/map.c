/* A spec's body, once for each element. */
#include "core/formulas.h"
#include "cpu/threads.h"
#include "operations/arguments.h"

/* A body may be slow, so threads share out a map sooner than other work. */
enum { SHARE = TENON_PARALLEL_FROM / 16 };

static void map_on_cpu(tenon_call *call, const tenon_formula *formula, int64_t n) {
  tenon_frame frame;
  tenon_fill_frame(call, formula, &frame);
#pragma omp parallel for schedule(static) if (n > 4 * SHARE)
  for (int64_t begin = 0; begin < n; begin += SHARE)
    formula->map(frame.views, begin, n - begin < SHARE ? n : begin + SHARE);
}

void tenon_op_map(tenon_call *call) {
  const tenon_formula *formula = tenon_formula_of(call);
  const tenon_array *first = call->arrays;
  while (formula->operands[first - call->arrays].role > TENON_UPDATED)
    first++;
  for (int k = 0; k < formula->count; k++)
    if (formula->operands[k].role <= TENON_UPDATED)
      tenon_check_length(call, (tenon_table){&call->arrays[k], 1}, first);
  if (call->on_gpu)
    tenon_launch_formula(call, formula, &(tenon_job){.n = first->n});
  else if (call->live)
    map_on_cpu(call, formula, first->n);
}
