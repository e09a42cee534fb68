/* When the CPU engine works, and when it does so in parallel. */
#ifndef TENON_THREADS_H
#define TENON_THREADS_H

#include "core/call.h"

/* Below this many elements, waking other threads costs more than it saves. */
enum { TENON_PARALLEL_FROM = 16384 };

static inline bool tenon_cpu_may_run(const tenon_call *call) {
  return call->live && !(call->raised && *call->raised);
}

#endif
