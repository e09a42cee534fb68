/* Particles with the keys that simulations have, and the orders that their spec declares. */
#ifndef PARTICLES_H
#define PARTICLES_H

#include <math.h>

#include "harness.h"
#include "test_records.h"

typedef enum key_shape {
  CELLS,
  DRIFT,
  REVERSED,
  SORTED,
  EQUAL,
  HALF_IN_ONE,
  FULL_RANGE,
  ROTATED,
  KEY_SHAPES
} key_shape;

static inline int32_t shaped_key(key_shape shape, int64_t i, int64_t n) {
  const int64_t cells = n / 20 + 1;
  const int64_t steps[] = {1, -1, 30, -30, 900, -900};
  switch (shape) {
  case CELLS:
    return (int32_t)random_below(cells);
  case DRIFT:
    return (int32_t)(i / 20 + (random_below(10) ? 0 : steps[random_below(6)]));
  case REVERSED:
    return (int32_t)(n - i);
  case SORTED:
    return (int32_t)(i / 3);
  case EQUAL:
    return -7;
  case HALF_IN_ONE:
    return (int32_t)(random_below(2) ? cells / 2 : (int64_t)random_below(cells));
  case ROTATED:
    return (int32_t)((i + n / 3) % n);
  default:
    return i % 50 < 2 ? (i % 2 ? INT32_MIN : INT32_MAX) : (int32_t)random_below(1ULL << 32);
  }
}

/* Few distinct values, so that later members of a key count. */
static inline double awkward_real(void) {
  const double values[] = {0.0, -0.0, 1.5,    -1.5,    INFINITY, -INFINITY,
                           NAN, -NAN, 5e-324, -5e-324, 1e-40,    1e300};
  return values[random_below(COUNT(values))];
}

static inline particle *make_particles(key_shape shape, int64_t n) {
  particle *p = (particle *)random_bytes(n * sizeof *p);
  for (int64_t i = 0; i < n; i++) {
    p[i].pos.x = awkward_real();
    p[i].pos.y = awkward_real();
    p[i].pos.z = awkward_real();
    p[i].vel.x = awkward_real();
    p[i].e_rot = (double)random_below(4) / 4;
    p[i].loc = shaped_key(shape, i, n);
  }
  return p;
}

static inline int by_loc(const void *a, const void *b) {
  return COMPARE(((const particle *)a)->loc, ((const particle *)b)->loc);
}

static inline int by_fastest(const void *a, const void *b) {
  const int order = by_loc(a, b);
  return order ? order
               : compare_reals(((const particle *)a)->vel.x, ((const particle *)b)->vel.x, -1);
}

static inline int by_int32(const void *a, const void *b) {
  return COMPARE(*(const int32_t *)a, *(const int32_t *)b);
}

#endif
