/* The kernels that a context has loaded lately. Asking CUDA again would take half a microsecond for
 * each, on every call. */
#ifndef TENON_KERNELS_H
#define TENON_KERNELS_H

#include "core/call.h"

enum { TENON_KERNEL_NOTE_BITS = 7 };

typedef struct tenon_kernel_note {
  const void *kernel;
  bool may_start_early;
} tenon_kernel_note;

/* The one place where this kernel's note can be. It may hold another's. */
static inline tenon_kernel_note *tenon_note_for(const tenon_call *call, const void *kernel) {
  const uint64_t hash = (uintptr_t)kernel * UINT64_C(0x9e3779b97f4a7c15);
  return &call->kernel_notes[hash >> (64U - TENON_KERNEL_NOTE_BITS)];
}

/* CUDA loads a kernel at its first use, which takes device memory. That must not fail once the call
 * has written, so planning loads every kernel but the first. Counts this one, and returns whether
 * it is to be loaded now. */
static inline bool tenon_plan_kernel(tenon_call *call, const void *kernel) {
  return call->planned_kernels++ > 0 && call->status == TENON_OK &&
         tenon_note_for(call, kernel)->kernel != kernel;
}

#endif
