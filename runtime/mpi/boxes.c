#include "mpi/boxes.h"

#include "core/views.h"
#include "device/device.h"
#include "memory/staging.h"
#include "mpi/collective.h"
#include "operations/arguments.h"

int64_t tenon_record_bytes(const tenon_call *call) {
  const tenon_columns records = tenon_slot(call, TENON_RECORDS);
  int64_t bytes = 0;
  for (const tenon_array *a = records.columns; a < records.columns + records.count; a++)
    bytes += a->size * a->planes;
  return bytes;
}

const tenon_array *tenon_whole_records(const tenon_call *call) {
  const tenon_array *a = tenon_argument(call, TENON_RECORDS);
  return a->planes == 1 && a->size == tenon_record_bytes(call) ? a : NULL;
}

tenon_array tenon_section_of(const tenon_array *column, int64_t first, int64_t count) {
  tenon_array section = *column;
  section.data = (char *)column->data + first * column->stride;
  section.n = count;
  return section;
}

bool tenon_has_whole_records_on_gpu(const tenon_call *call) {
  const tenon_array *a = tenon_whole_records(call);
  return a && tenon_device_locate(a->data).place == TENON_DEVICE;
}

static void pack_column(tenon_call *call, tenon_indices order, int64_t first, const tenon_array *a,
                        const tenon_array *boxed) {
  if (!order.data) {
    const tenon_array section = tenon_section_of(a, first, boxed->n);
    call->engine->copy(call, &section, boxed);
    return;
  }
  order.data = (char *)order.data + first * order.size;
  if (boxed->size == boxed->stride) {
    call->engine->transfer(call, order, a, boxed, false);
    return;
  }
  TENON_SCRATCH_SCOPE(call);
  const tenon_array gathered = tenon_packed_like(boxed, tenon_scratch(call, tenon_bytes_of(boxed)));
  call->engine->transfer(call, order, a, &gathered, false);
  call->engine->copy(call, &gathered, boxed);
}

static void unpack_column(tenon_call *call, int64_t first, const tenon_array *a,
                          const tenon_array *boxed) {
  const tenon_array places = tenon_section_of(a, first, boxed->n);
  if (boxed->size == boxed->stride)
    tenon_carry(call, boxed->data, places.data, tenon_bytes_of(boxed));
  else
    call->engine->copy(call, boxed, &places);
}

/* How one of the call's columns stands in a box of so many records. */
static tenon_array in_box(const tenon_call *call, const tenon_array *column, const char *box,
                          int64_t count) {
  for (const tenon_array *a = tenon_argument(call, TENON_RECORDS); a < column; a++)
    box += a->size * a->planes;
  tenon_array boxed = *column;
  boxed.data = (void *)box;
  boxed.n = count;
  boxed.stride = tenon_record_bytes(call);
  boxed.plane_stride = column->size;
  return boxed;
}

void tenon_pack(tenon_call *call, tenon_indices order, int64_t first, int64_t count, char *box) {
  const tenon_columns records = tenon_slot(call, TENON_RECORDS);
  for (const tenon_array *a = records.columns; a < records.columns + records.count; a++) {
    const tenon_array boxed = in_box(call, a, box, count);
    if (tenon_has_bytes(&boxed))
      pack_column(call, order, first, a, &boxed);
  }
}

void tenon_unpack(tenon_call *call, const char *box, int64_t first, int64_t count) {
  const tenon_columns records = tenon_slot(call, TENON_RECORDS);
  for (const tenon_array *a = records.columns; a < records.columns + records.count; a++) {
    const tenon_array boxed = in_box(call, a, box, count);
    if (tenon_has_bytes(&boxed))
      unpack_column(call, first, a, &boxed);
  }
}
