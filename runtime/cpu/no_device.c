/* A build without CUDA has no device, so the core reaches little of this. */
#include "core/device.h"
#include "core/engine.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter)

const tenon_engine_table *tenon_gpu_engine(void) { return NULL; }
bool tenon_cuda_ok(tenon_call *call, int error) { return true; }
bool tenon_device_present(tenon_call *call, bool wanted) { return false; }
tenon_place tenon_device_locate(tenon_call *call, const void *memory, int *device) {
  return TENON_HOST;
}
int tenon_device_enter(tenon_call *call) { return 0; }
void tenon_device_leave(const tenon_call *call, int previous) {}
void tenon_device_refuse_pending(tenon_call *call) {}
void *tenon_device_allocate(tenon_call *call, tenon_place place, size_t bytes) { return NULL; }
void tenon_device_free(tenon_place place, void *memory) {}
size_t tenon_device_pinned_run(const void *memory, size_t bytes) { return 0; }
bool tenon_device_pin(tenon_call *call, void *memory, size_t bytes) { return true; }
void tenon_device_unpin(void *memory) {}
uint64_t tenon_device_texture(tenon_call *call, const void *memory, size_t bytes, int texel_size) {
  return 0;
}
void tenon_device_free_texture(uint64_t texture) {}
void tenon_device_zero(tenon_call *call, void *memory, size_t bytes) {}
void tenon_device_copy_bytes(tenon_call *call, const void *from, void *to, size_t bytes) {}
void tenon_device_copy(tenon_call *call, const tenon_array *from, const tenon_array *to) {}
void tenon_device_wait(tenon_call *call) {}
void tenon_device_wait_until(tenon_call *call, const uint32_t *flag) {}
bool tenon_device_capturing(tenon_call *call) { return false; }
void tenon_device_mark(tenon_call *call, void **marker) {}
void tenon_device_await_marker(tenon_call *call, void *marker) {}
void tenon_device_free_marker(void *marker) {}
void tenon_device_range_begin(const char *name) {}
void tenon_device_range_end(void) {}

// NOLINTEND(misc-unused-parameters,readability-non-const-parameter)
