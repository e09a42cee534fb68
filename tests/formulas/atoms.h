/* Inputs for the tests of formulas. Their reals are eighths, so that sums are exact in any order.
 */
#ifndef ATOMS_H
#define ATOMS_H

#include "harness.h"
#include "test_formulas.h"

static inline double eighths(uint64_t limit) { return (double)random_below(8 * limit) / 8; }

static inline atom *make_atoms(int64_t n) {
  atom *a = host(n * sizeof *a);
  for (int64_t i = 0; i < n; i++)
    a[i] = (atom){{eighths(50), eighths(6), eighths(4)},
                  {eighths(4) - 2, eighths(2), eighths(1)},
                  eighths(8),
                  (int32_t)random_below(2000) - 1000,
                  (int32_t)random_below(8)};
  return a;
}

static inline float *make_floats(int64_t n) {
  float *x = host(n * sizeof *x);
  for (int64_t i = 0; i < n; i++)
    x[i] = (float)eighths(1000);
  return x;
}

static inline float *squares_of(const float *x, int64_t n) {
  float *y = host(n * sizeof *y);
  for (int64_t i = 0; i < n; i++)
    y[i] = x[i] * x[i];
  return y;
}

static inline tenon_stats stats_of(const tenon_context *context) {
  tenon_stats stats = {0};
  CHECK(tenon_context_stats(context, &stats) == TENON_OK);
  return stats;
}

#endif
