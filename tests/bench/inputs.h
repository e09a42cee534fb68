// The keys and records that the benchmarks sort, the same on the CPU and the GPU.
#pragma once

#include <cmath>
#include <cstdint>

#include "timed.h"

#ifdef __CUDACC__
#define ANYWHERE __host__ __device__
#else
#define ANYWHERE
#endif

ANYWHERE inline uint32_t noise(uint64_t i, uint64_t salt = 0) {
  uint64_t x = (i + 1) * 0x9e3779b97f4a7c15U + salt * 0xd1b54a32d192ed03U;
  x = (x ^ x >> 30U) * 0xbf58476d1ce4e5b9U;
  x = (x ^ x >> 27U) * 0x94d049bb133111ebU;
  return uint32_t(x >> 32U);
}

enum class Shape { cells, drift, reversed, sorted, random };

// cells: 20 records a cell, in random order.
// drift: sorted, then a tenth move to a neighbouring cell of a cube.
struct Keys {
  Shape shape;
  int n, cells, side;

  Keys(Shape of, int64_t count)
      : shape(of), n(int(count)), cells(n >= 20 ? n / 20 : 1), side(int(std::cbrt(cells))) {}

  [[nodiscard]] const char *name() const {
    const char *names[] = {"cells", "drift", "reversed", "sorted", "random"};
    return names[int(shape)];
  }
  // Keys lie below this.
  [[nodiscard]] int64_t range() const {
    return shape == Shape::random ? 1LL << 31 : shape == Shape::reversed ? n + 1 : cells;
  }
  [[nodiscard]] int bits() const { return 64 - __builtin_clzll(uint64_t(range() - 1) | 1U); }

  ANYWHERE int operator()(int i) const {
    if (shape == Shape::cells)
      return int(noise(i) % cells);
    if (shape == Shape::random)
      return int(noise(i) >> 1U);
    if (shape == Shape::reversed)
      return n - i;
    const int home = i / 20 < cells ? i / 20 : cells - 1;
    const uint32_t way = noise(i, 1) % 6;
    const int step = way < 2 ? 1 : way < 4 ? side : side * side;
    const int moved = way % 2 ? home + step : home - step;
    return shape == Shape::drift && noise(i) % 10 == 0 && moved >= 0 && moved < cells ? moved
                                                                                      : home;
  }
};

ANYWHERE inline part make_part(int i, int key) {
  const double x = i;
  return {{x, x + 1, x + 2}, {-x, x / 2, x / 4}, noise(i, 2) * 0x1p-32, i, key};
}

struct ByLoc {
  ANYWHERE bool operator()(const part &a, const part &b) const { return a.loc < b.loc; }
};
