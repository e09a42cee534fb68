/* Turns Fortran's arrays, known by the addresses of their corners, into the runtime's views. */
#include "core/fortran.h"

#include <inttypes.h>
#include <string.h>

#include "core/context.h"
#include "core/error.h"

enum { MAX_RANK = 5 };

/* Mirrors type tenon_argument in tenon_glue.F90. */
typedef struct tenon_fortran_array {
  int32_t slot, access, type;
  int32_t rank;
  int32_t axis; /* which dimension counts the elements, from 1 */
  int64_t size; /* bytes in one scalar or record */
  int64_t extents[MAX_RANK];
  int64_t required[MAX_RANK];  /* extents that the spec fixes, or 0 */
  char *corners[MAX_RANK + 1]; /* the first element, then the last along each dimension */
} fortran_array;

tenon_status tenon_run_fortran(tenon_context *ctx, tenon_operation *operation,
                               const char *signature, const tenon_key *key, int32_t count,
                               const fortran_array *given);
tenon_status tenon_refuse_layout(const char *signature, const char *type, const char *member);

static int64_t stride_along(const fortran_array *a, int dimension, int64_t otherwise) {
  const int64_t steps = a->extents[dimension] - 1;
  if (steps < 1 || !a->corners[0])
    return otherwise;
  return (int64_t)((uintptr_t)a->corners[dimension + 1] - (uintptr_t)a->corners[0]) / steps;
}

static bool convert(tenon_call *call, const fortran_array *a, tenon_array *view) {
  *view = tenon_vector(a->slot, a->access, a->type, a->corners[0], a->size, 1);
  if (a->access == TENON_VALUE && a->size == 0)
    return tenon_refuse(call, TENON_ERROR_ARGUMENT, "%s must be an integer",
                        tenon_name_of(call, view).text);
  if (a->rank == 0)
    return true;
  if (a->axis < 1 || a->axis > a->rank)
    return tenon_refuse(call, TENON_ERROR_ARGUMENT, "'dim' is %d, not 1 or 2", a->axis);
  const int axis = a->axis - 1;
  for (int d = 0; d < axis; d++) {
    if (a->required[d] && a->extents[d] != a->required[d])
      return tenon_refuse(call, TENON_ERROR_ARGUMENT,
                          "%s has extent %" PRId64 " in dimension %d, but the spec says %" PRId64,
                          tenon_name_of(call, view).text, a->extents[d], d + 1, a->required[d]);
    if (stride_along(a, d, view->size) != view->size)
      return tenon_refuse(call, TENON_ERROR_ARGUMENT,
                          "%s is a section with gaps in dimension %d; pass a copy",
                          tenon_name_of(call, view).text, d + 1);
    view->size *= a->extents[d];
  }
  view->n = a->extents[axis];
  view->stride = stride_along(a, axis, view->size);
  if (axis + 1 < a->rank) {
    view->planes = a->extents[axis + 1];
    view->plane_stride = stride_along(a, axis + 1, 0);
  }
  return true;
}

bool tenon_view_from_fortran(tenon_call *call, const fortran_array *given, int index) {
  return convert(call, &given[index], &call->arrays[index]);
}

tenon_status tenon_run_fortran(tenon_context *ctx, tenon_operation *operation,
                               const char *signature, const tenon_key *key, int32_t count,
                               const fortran_array *given) {
  tenon_array views[TENON_MAX_ARRAYS];
  const tenon_request request = {operation, signature, key, 1, count, views};
  tenon_call call = tenon_bare_call(NULL, &request);
  call.arrays = views;
  for (int i = 0; i < count; i++)
    if (!tenon_view_from_fortran(&call, given, i))
      return call.status;
  return tenon_run(ctx, &request);
}

tenon_status tenon_refuse_layout(const char *signature, const char *type, const char *member) {
  return tenon_fail(TENON_ERROR_LAYOUT,
                    "%.*s: Fortran type '%s' is not laid out as its spec says: %s differs",
                    (int)strcspn(signature, "("), signature, type, member);
}
