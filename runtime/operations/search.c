/* Searches in sorted keys. */
#include "operations/arguments.h"

void tenon_op_offsets(tenon_call *call) {
  const tenon_array *starts = tenon_argument(call, 1);
  const tenon_array *kept = tenon_argument(call, 3);
  tenon_bins bins;
  if (!tenon_read_bins(call, starts, tenon_argument(call, 2), &bins) ||
      !tenon_check_capacity(call, kept, bins.keys.n))
    return;
  call->engine->offsets(call, &bins, kept->access == TENON_ABSENT, true,
                        tenon_indices_of(call, starts), tenon_count_of(kept));
}

static void find_bounds(tenon_call *call, bool upper) {
  const tenon_array *sorted = tenon_argument(call, 0);
  const tenon_array *wanted = tenon_argument(call, 1);
  const tenon_array *found = tenon_argument(call, 2);
  if (tenon_check_length(call, (tenon_table){found, 1}, wanted) &&
      tenon_check_capacity(call, found, sorted->n + call->request->origin))
    call->engine->bounds(call, tenon_scalars_of(sorted), tenon_scalars_of(wanted),
                         tenon_indices_of(call, found), upper);
}

void tenon_op_lower_bound(tenon_call *call) { find_bounds(call, false); }

void tenon_op_upper_bound(tenon_call *call) { find_bounds(call, true); }
