/* What the CPU engine's hand-written loops share. */
#ifndef TENON_LOOPS_H
#define TENON_LOOPS_H

#include <omp.h>

#include "cpu/threads.h"

/* For a function whose `size` is a constant at the call, so that it compiles to fixed moves. */
#define SPECIALISED static inline __attribute__((always_inline))

/* As many threads as so many elements keep busy. */
static inline int tenon_cpu_threads(int64_t n) {
  const int64_t worthwhile = n / TENON_PARALLEL_FROM + 1;
  return worthwhile < omp_get_max_threads() ? (int)worthwhile : omp_get_max_threads();
}

#endif
