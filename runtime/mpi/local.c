#include "mpi/local.h"

#include "device/device.h"
#include "mpi/collective.h"
#include "operations/arguments.h"

/* Runs another operation as part of this call, on its records and perhaps an output. */
static void run_inside(tenon_call *call, tenon_operation operation, const tenon_array *output) {
  const tenon_columns subject = tenon_slot(call, TENON_RECORDS);
  tenon_array arrays[TENON_MAX_ARRAYS];
  tenon_request inner = {operation, call->request->signature, call->request->key, 0, 0, arrays};
  for (; inner.count < subject.count; inner.count++) {
    arrays[inner.count] = subject.columns[inner.count];
    arrays[inner.count].slot = 0;
  }
  if (output)
    arrays[inner.count++] = *output;
  /* A computed key's values and tables are the last arrays of any call. */
  for (int i = tenon_own_arrays(call).count; i < call->request->count; i++)
    arrays[inner.count++] = call->arrays[i];

  const tenon_request *outer = call->request;
  tenon_array *outer_arrays = call->arrays;
  TENON_SCRATCH_SCOPE(call);
  call->request = &inner;
  call->arrays = arrays;
  operation.run(call);
  call->request = outer;
  call->arrays = outer_arrays;
}

tenon_indices tenon_order_records(tenon_call *call) {
  const int64_t n = tenon_argument(call, TENON_RECORDS)->n;
  const tenon_type type = n > INT32_MAX ? TENON_I64 : TENON_I32;
  const int size = tenon_size_of(type);
  const tenon_array order = tenon_vector(TENON_ORDER_ORDER, TENON_WRITE, type,
                                         tenon_scratch(call, (size_t)(n * size)), size, n);
  run_inside(call, (tenon_operation)TENON_OP_ORDER, &order);
  return (tenon_indices){order.data, size, 0};
}

void tenon_sort_records(tenon_call *call) {
  run_inside(call, (tenon_operation)TENON_OP_SORT, NULL);
}

void tenon_answer_probes(tenon_call *call, const tenon_ordered_field *field,
                         const tenon_probe *probes, int64_t count, int64_t *found) {
  TENON_SCRATCH_SCOPE(call);
  tenon_probe *questions = tenon_scratch(call, (size_t)count * sizeof *probes);
  int64_t *answers = tenon_scratch(call, (size_t)count * sizeof *found);
  tenon_carry(call, probes, questions, (size_t)count * sizeof *probes);
  TENON_MPI_STEP(call, probe)(call, field, questions, count, answers);
  tenon_carry(call, answers, found, (size_t)count * sizeof *found);
  tenon_settle(call);
}

void tenon_settle(tenon_call *call) {
  if (call->on_gpu)
    tenon_device_wait(call);
}

void tenon_drain(tenon_call *call) {
  const tenon_status status = call->status;
  call->status = TENON_OK;
  tenon_settle(call);
  call->status = status != TENON_OK ? status : call->status;
}
