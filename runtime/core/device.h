/* All that the core asks of CUDA: gpu/device.c, or cpu/no_device.c in a build without it.
 * A function that fails, fails the call. */
#ifndef TENON_DEVICE_H
#define TENON_DEVICE_H

#include "core/call.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tenon_place { TENON_HOST, TENON_PINNED, TENON_MANAGED, TENON_DEVICE } tenon_place;

/* Whether there is a GPU. One that cannot be used fails the call only if it is `wanted`. */
bool tenon_device_present(tenon_call *call, bool wanted);
/* Sets `device` only for device memory. */
tenon_place tenon_device_locate(tenon_call *call, const void *memory, int *device);

/* Makes the call's device current, or takes the current one if it has none. Returns the device
 * to hand to tenon_device_leave. */
int tenon_device_enter(tenon_call *call);
void tenon_device_leave(const tenon_call *call, int previous);
void tenon_device_refuse_pending(tenon_call *call);

/* Null, with the call still good, when memory has run out. */
void *tenon_device_allocate(tenon_call *call, tenon_place place, size_t bytes);
void tenon_device_free(tenon_place place, void *memory);

/* How many of these bytes, from the first on, are in one range of pinned memory. */
size_t tenon_device_pinned_run(const void *memory, size_t bytes);
/* False, with the call still good, if some of the bytes are pinned already. */
bool tenon_device_pin(tenon_call *call, void *memory, size_t bytes);
void tenon_device_unpin(void *memory);

/* A texture of unsigned words over device memory that starts on a multiple of the alignment. */
enum { TENON_TEXTURE_ALIGNMENT = 512 };
uint64_t tenon_device_texture(tenon_call *call, const void *memory, size_t bytes, int texel_size);
void tenon_device_free_texture(uint64_t texture);

/* These go on the call's stream, and do nothing unless it is live. */
void tenon_device_zero(tenon_call *call, void *memory, size_t bytes);
void tenon_device_copy_bytes(tenon_call *call, const void *from, void *to, size_t bytes);
void tenon_device_copy(tenon_call *call, const tenon_array *from, const tenon_array *to);
void tenon_device_wait(tenon_call *call);
/* Returns early if a kernel sets this word of pinned memory. */
void tenon_device_wait_until(tenon_call *call, const uint32_t *flag);

bool tenon_device_capturing(tenon_call *call);
/* A marker follows the work in flight, since its stream may be gone by the time Tenon must wait. */
void tenon_device_mark(tenon_call *call, void **marker);
void tenon_device_await_marker(tenon_call *call, void *marker);
void tenon_device_free_marker(void *marker);

/* A named range in a profiler's timeline. */
void tenon_device_range_begin(const char *name);
void tenon_device_range_end(void);

#ifdef __cplusplus
}
#endif
#endif
