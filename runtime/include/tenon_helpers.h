/* The functions that every body in a spec may call, and those that give its value a type. */
#ifndef TENON_HELPERS_H
#define TENON_HELPERS_H

#include "tenon_formula.h"

#define TENON_UNUSED __attribute__((unused))
#ifdef __CUDACC__
#define TENON_FUNCTION TENON_UNUSED static __device__ inline
#else
#define TENON_FUNCTION TENON_UNUSED static inline
#endif

/* Coordinates count cells from 0. These give -1 if one is outside the grid, or not finite. */
TENON_FUNCTION int64_t tenon_grid1(double x, int64_t nx) {
  return x >= 0 && x < (double)nx ? (int64_t)x : -1;
}

TENON_FUNCTION int64_t tenon_grid3(double x, double y, double z, int64_t nx, int64_t ny,
                                   int64_t nz) {
  const int64_t i = tenon_grid1(x, nx);
  const int64_t j = tenon_grid1(y, ny);
  const int64_t k = tenon_grid1(z, nz);
  return (i | j | k) < 0 ? -1 : i + nx * (j + ny * k);
}

TENON_FUNCTION int64_t tenon_grid2(double x, double y, int64_t nx, int64_t ny) {
  return tenon_grid3(x, y, 0, nx, ny, 1);
}

/* Puts one zero bit, or two, above each bit. */
TENON_FUNCTION int64_t tenon_spread2(int64_t bits) {
  bits = (bits | bits << 16) & INT64_C(0x0000ffff0000ffff);
  bits = (bits | bits << 8) & INT64_C(0x00ff00ff00ff00ff);
  bits = (bits | bits << 4) & INT64_C(0x0f0f0f0f0f0f0f0f);
  bits = (bits | bits << 2) & INT64_C(0x3333333333333333);
  return (bits | bits << 1) & INT64_C(0x5555555555555555);
}

TENON_FUNCTION int64_t tenon_spread3(int64_t bits) {
  bits = (bits | bits << 32) & INT64_C(0x001f00000000ffff);
  bits = (bits | (bits & INT64_C(0xffffffff)) << 16) & INT64_C(0x001f0000ff0000ff);
  bits = (bits | bits << 8) & INT64_C(0x100f00f00f00f00f);
  bits = (bits | (bits & INT64_C(0xfffffffffffff)) << 4) & INT64_C(0x10c30c30c30c30c3);
  return (bits | bits << 2) & INT64_C(0x1249249249249249);
}

/* The grid has 2^31 cells a side in two dimensions and 2^21 in three. x has the lowest bit. */
TENON_FUNCTION int64_t tenon_morton2(double x, double y) {
  const int64_t i = tenon_grid1(x, INT64_C(1) << 31);
  const int64_t j = tenon_grid1(y, INT64_C(1) << 31);
  return (i | j) < 0 ? -1 : tenon_spread2(i) | tenon_spread2(j) << 1;
}

TENON_FUNCTION int64_t tenon_morton3(double x, double y, double z) {
  const int64_t i = tenon_grid1(x, 1 << 21);
  const int64_t j = tenon_grid1(y, 1 << 21);
  const int64_t k = tenon_grid1(z, 1 << 21);
  return (i | j | k) < 0 ? -1 : tenon_spread3(i) | tenon_spread3(j) << 1 | tenon_spread3(k) << 2;
}

TENON_FUNCTION tenon_outcome tenon_outcome_of(uint64_t bits, bool fits) {
  const tenon_outcome outcome = {bits, fits};
  return outcome;
}

/* C leaves these conversions undefined out of range, and the two engines would differ there. */
TENON_FUNCTION tenon_outcome tenon_fit_unsigned(uint64_t x, TENON_UNUSED int64_t least,
                                                uint64_t greatest) {
  return tenon_outcome_of(x > greatest ? greatest : x, x <= greatest);
}

TENON_FUNCTION tenon_outcome tenon_fit_signed(int64_t x, int64_t least, uint64_t greatest) {
  return x < 0 ? tenon_outcome_of((uint64_t)(x < least ? least : x), x >= least)
               : tenon_fit_unsigned((uint64_t)x, least, greatest);
}

TENON_FUNCTION tenon_outcome tenon_fit_real(double x, int64_t least, uint64_t greatest) {
  if (!(x < (double)greatest + 1))
    return tenon_outcome_of(greatest, false);
  if (x - (double)least <= -1)
    return tenon_outcome_of((uint64_t)least, false);
  return tenon_outcome_of(x < 0 ? (uint64_t)(int64_t)x : (uint64_t)x, true);
}

TENON_FUNCTION tenon_outcome tenon_fit_float32(float x) {
  uint32_t bits = 0;
  __builtin_memcpy(&bits, &x, sizeof x);
  return tenon_outcome_of(bits, true);
}

TENON_FUNCTION tenon_outcome tenon_fit_float64(double x) {
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &x, sizeof x);
  return tenon_outcome_of(bits, true);
}

#endif
