/* Arrays for programs that have no other way to reach device memory. */
#include <inttypes.h>
#include <stdlib.h>

#include "core/context.h"
#include "core/error.h"

bool tenon_has_gpu(void) { return tenon_device_present(NULL, false); }

tenon_status tenon_allocate(void **memory, int64_t bytes) {
  if (!memory || bytes < 0)
    return tenon_fail(TENON_ERROR_ARGUMENT, "tenon_allocate: %s",
                      memory ? "the size is negative or too large" : "'memory' is null");
  *memory = NULL;
  tenon_context ctx;
  const tenon_request request = {.signature = __func__};
  const tenon_status status = tenon_context_init(&ctx);
  if (status != TENON_OK)
    return status;
  tenon_call call = tenon_bare_call(&ctx, &request);
  tenon_prefer_gpu(&call);
  if (call.status != TENON_OK)
    return call.status;
  /* An empty array gets an address too, since Fortran reads null as not associated. */
  const size_t size = bytes ? (size_t)bytes : 1;
  *memory =
      call.on_gpu ? tenon_device_allocate(&call, TENON_DEVICE, size) : tenon_host_allocate(size);
  if (!*memory)
    tenon_refuse(&call, TENON_ERROR_MEMORY, "out of %s memory for %" PRId64 " bytes",
                 call.on_gpu ? "device" : "host", bytes);
  return call.status;
}

tenon_status tenon_free(void *memory) {
  const tenon_request request = {.signature = __func__};
  tenon_call call = tenon_bare_call(NULL, &request);
  if (!memory)
    return TENON_OK;
  const tenon_place place =
      tenon_has_gpu() ? tenon_device_locate(&call, memory, &call.device) : TENON_HOST;
  if (place == TENON_DEVICE)
    tenon_device_free(TENON_DEVICE, memory);
  else if (place != TENON_HOST)
    tenon_refuse(&call, TENON_ERROR_ARGUMENT,
                 "this memory is managed or pinned, so it is not from tenon_allocate");
  else if (call.status == TENON_OK)
    free(memory);
  return call.status;
}

tenon_status tenon_copy(const void *from, void *to, int64_t bytes) {
  return TENON_RUN(tenon_plain(), tenon_op_copy, "tenon_copy(from,to)", NULL,
                   tenon_vector(0, TENON_READ, TENON_U8, from, 1, bytes),
                   tenon_vector(1, TENON_WRITE, TENON_U8, to, 1, bytes));
}

tenon_status tenon_pin(void *memory, int64_t bytes) {
  return TENON_RUN(tenon_plain(), tenon_op_pin, "tenon_pin(memory)", NULL,
                   tenon_vector(0, TENON_UPDATE, TENON_U8, memory, 1, bytes));
}

tenon_status tenon_unpin(void *memory, int64_t bytes) {
  return TENON_RUN(tenon_plain(), tenon_op_unpin, "tenon_unpin(memory)", NULL,
                   tenon_vector(0, TENON_UPDATE, TENON_U8, memory, 1, bytes));
}
