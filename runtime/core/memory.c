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
  const bool on_gpu = ctx.engine != TENON_ENGINE_CPU && tenon_device_present(&call, true);
  if (!on_gpu && ctx.engine >= TENON_ENGINE_GPU)
    tenon_refuse_no_gpu(&call);
  if (call.status != TENON_OK)
    return call.status;
  /* An empty array gets an address too, since Fortran reads null as not associated. */
  const size_t size = bytes ? (size_t)bytes : 1;
  *memory = on_gpu ? tenon_device_allocate(&call, TENON_DEVICE, size) : tenon_host_allocate(size);
  if (!*memory)
    tenon_refuse(&call, TENON_ERROR_MEMORY, "out of %s memory for %" PRId64 " bytes",
                 on_gpu ? "device" : "host", bytes);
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

static tenon_status copy_elements(const void *from, void *to, int64_t size, int64_t n) {
  return TENON_RUN(tenon_plain(), tenon_op_copy, "tenon_copy(from,to)", NULL,
                   tenon_vector(0, TENON_READ, TENON_U8, from, size, n),
                   tenon_vector(1, TENON_WRITE, TENON_U8, to, size, n));
}

tenon_status tenon_copy(const void *from, void *to, int64_t bytes) {
  /* Whole blocks and then the rest, so that neither a count nor an element is past its limit. */
  const int64_t block = 4096;
  const int64_t whole = bytes > 0 ? bytes / block * block : 0;
  const tenon_status status = copy_elements(from, to, block, whole / block);
  if (status != TENON_OK || whole == bytes)
    return status;
  return copy_elements(whole ? (const char *)from + whole : from, whole ? (char *)to + whole : to,
                       1, bytes - whole);
}
