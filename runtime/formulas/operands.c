#include "formulas/operands.h"

#include <inttypes.h>
#include <string.h>

#include "core/types.h"
#include "core/views.h"
#include "device/device.h"
#include "device/kernels.h"
#include "formulas/partial.h"
#include "memory/cache.h"

/* Constant memory spares a call the 2 us copy of a table, but shared memory reads it faster. */
enum { SHORT_CALL = 1 << 18 };

static int index_of(const tenon_call *call, const tenon_formula *formula, int operand) {
  const int from_end = formula->count - operand;
  return from_end <= formula->passed ? call->request->count - from_end : operand;
}

static const tenon_array *array_of(const tenon_call *call, const tenon_formula *formula,
                                   int operand) {
  return &call->arrays[index_of(call, formula, operand)];
}

bool tenon_check_operands(tenon_call *call) {
  const tenon_formula *formula = tenon_formula_of(call);
  for (int k = 0; formula && k < formula->count; k++) {
    const tenon_operand *operand = &formula->operands[k];
    const tenon_array *a = array_of(call, formula, k);
    if (operand->length && a->n != operand->length)
      return tenon_refuse(call, TENON_ERROR_ARGUMENT,
                          "%s has %" PRId64 " entries, but the spec says %d",
                          tenon_name_of(call, a).text, a->n, operand->length);
    if (operand->role == TENON_PASSED_VALUE && !a->data)
      return tenon_refuse(call, TENON_ERROR_ARGUMENT, "%s is null", tenon_name_of(call, a).text);
    if (tenon_has_bytes(a) && tenon_layout_bits(a) % (uint64_t)operand->alignment != 0)
      return tenon_refuse(call, TENON_ERROR_ARGUMENT, "%s is not aligned for its type",
                          tenon_name_of(call, a).text);
    /* On either engine, so that a program that works on one works on the other. */
    const tenon_home home = operand->homes[TENON_TABLES_LONG];
    const int64_t room = home == TENON_GLOBAL ? INT64_MAX : operand->capacity;
    if (operand->role == TENON_LOOKUP && !operand->length && a->n * operand->size > room)
      return tenon_refuse(call, TENON_ERROR_ARGUMENT,
                          "%s has %" PRId64 " entries, and the place that its spec forces holds "
                          "%" PRId64,
                          tenon_name_of(call, a).text, a->n, room / operand->size);
  }
  return true;
}

const tenon_operand *tenon_table_of(const tenon_call *call, const tenon_array *a) {
  const tenon_formula *formula = tenon_formula_of(call);
  for (int k = 0; formula && k < formula->count; k++)
    if (formula->operands[k].role == TENON_LOOKUP && array_of(call, formula, k) == a)
      return &formula->operands[k];
  return NULL;
}

static int64_t shared_size(const tenon_operand *table, const tenon_array *a) {
  return (a->n * table->size + 15) & -16;
}

static bool is_on_host(tenon_place place) { return place == TENON_HOST || place == TENON_PINNED; }

bool tenon_plan_tables(tenon_call *call, const unsigned char *places) {
  const tenon_formula *formula = tenon_formula_of(call);
  bool sends_small_ones = true;
  bool must_fetch = false;
  int64_t shared_bytes = 0;
  for (int k = 0; formula && k < formula->count; k++) {
    const tenon_home *homes = formula->operands[k].homes;
    if (formula->operands[k].role <= TENON_UPDATED)
      sends_small_ones &= array_of(call, formula, k)->n <= SHORT_CALL;
    else if (homes[TENON_TABLES_ON_CHIP] == TENON_CONSTANT)
      must_fetch = true;
    else if (homes[TENON_TABLES_FROM_HOST] == TENON_CONSTANT)
      sends_small_ones &= is_on_host(places[index_of(call, formula, k)]);
    if (homes[TENON_TABLES_ON_CHIP] == TENON_SHARED)
      shared_bytes += shared_size(&formula->operands[k], array_of(call, formula, k));
  }
  call->table_plan = formula && shared_bytes > formula->shared_room ? TENON_TABLES_LONG
                     : sends_small_ones                             ? TENON_TABLES_FROM_HOST
                                                                    : TENON_TABLES_ON_CHIP;
  return must_fetch;
}

static tenon_home home_of(const tenon_call *call, const tenon_operand *operand) {
  return call->on_gpu ? operand->homes[call->table_plan] : TENON_GLOBAL;
}

void tenon_list_table(tenon_call *call, tenon_array *a) {
  const tenon_operand *table = a->layout ? tenon_table_of(call, a) : NULL;
  if (!table || home_of(call, table) == TENON_CONSTANT)
    return;
  const tenon_array listed =
      tenon_listed_like(a, tenon_scratch(call, (size_t)(a->n * table->size)));
  tenon_copy_listed(call, a, &listed, call->engine->copy);
  *a = listed;
}

static void copy_now(tenon_call *call, const tenon_array *a, const tenon_array *to) {
  if (tenon_has_bytes(a) && !is_on_host(tenon_device_locate(a->data).place)) {
    tenon_device_copy(call, a, to);
    tenon_device_wait(call);
    return;
  }
  const int64_t runs = a->stride == a->size && to->stride == a->size && a->n > 0 ? 1 : a->n;
  for (int64_t i = 0; i < runs; i++)
    memcpy((char *)to->data + i * to->stride, (const char *)a->data + i * a->stride,
           tenon_bytes_of(a) / runs);
}

static void read_now(tenon_call *call, const tenon_array *a, char *room) {
  const tenon_array to = a->layout ? tenon_listed_like(a, room) : tenon_packed_like(a, room);
  if (a->layout)
    tenon_copy_listed(call, a, &to, copy_now);
  else
    copy_now(call, a, &to);
}

void tenon_fill_frame(tenon_call *call, const tenon_formula *formula, tenon_frame *frame) {
  frame->shared_bytes = 0;
  for (int k = 0; k < formula->count; k++) {
    const tenon_operand *operand = &formula->operands[k];
    const tenon_array *a = array_of(call, formula, k);
    const tenon_array *given = &call->request->arrays[index_of(call, formula, k)];
    const tenon_home home = home_of(call, operand);
    char *room = (char *)frame->constants + operand->offset;
    tenon_view *view = &frame->views[k];
    *view = (tenon_view){.data = a->data, .length = (uint32_t)a->n};
    memcpy(view->shape, given->shape, sizeof view->shape);
    if (operand->role == TENON_PASSED_VALUE || home == TENON_CONSTANT) {
      view->data = room;
      read_now(call, a, room);
    } else if (operand->role <= TENON_UPDATED && operand->room > 0) {
      view->layout = (const int32_t *)room;
      tenon_describe_layout(a, (int32_t *)room);
    } else if (operand->role <= TENON_UPDATED || operand->role == TENON_STARTS) {
      view->plane_stride = a->plane_stride;
      view->shape[TENON_ELEMENT_BYTES] = (uint32_t)a->size;
      view->shape[TENON_PLANE_COUNT] = (uint32_t)a->planes;
      view->shape[TENON_FIRST_POSITION] = (uint32_t)call->request->origin;
    } else if (home == TENON_SHARED) {
      view->offset = (uint32_t)frame->shared_bytes;
      frame->shared_bytes += (int32_t)shared_size(operand, a);
    } else if (home == TENON_TEXTURE && a->n > 0) {
      tenon_view_as_texture(call, &call->cache->textures, a, view);
    }
  }
}

void tenon_launch_formula(tenon_call *call, const tenon_formula *formula, const tenon_job *job) {
  tenon_frame frame;
  const void *kernel = (const char *)formula + call->table_plan; /* stands for its address */
  frame.table_plan = call->table_plan;
  if (tenon_is_planning(call) && job->n > 0 && tenon_plan_kernel(call, kernel)) {
    frame.job.n = 0;
    if (tenon_cuda_ok(call, formula->launch(formula->number, &frame)))
      *tenon_note_for(call, kernel) = (tenon_kernel_note){kernel};
  }
  if (!tenon_may_work(call) || job->n == 0)
    return;
  frame.job = *job;
  frame.stream = call->stream;
  frame.multiprocessors = call->multiprocessors;
  frame.crosses_bus = call->crosses_bus;
  tenon_cache_bound_textures(call);
  tenon_fill_frame(call, formula, &frame);
  if (tenon_may_work(call))
    tenon_cuda_ok(call, formula->launch(formula->number, &frame));
}
