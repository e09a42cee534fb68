/* Moving elements by an index or a mask. */
#include "particles.h"

static int64_t *random_order(int64_t n) {
  return reference_order(random_bytes(n * 4), 4, n, by_int32);
}

static void permute_and_invert(void) {
  EACH_SIZE (n) {
    const int64_t *order = random_order(n);
    const int32_t *placed = place(narrowed(order, n), n * 4);
    const void *input = random_bytes(n * sizeof(particle));
    void *scalars = place(input, n * 2);
    void *rows = place(input, n * 24);
    void *records = place(input, n * sizeof(particle));
    OK(tenon_permute_i32_i16, placed, scalars, n);
    OK(tenon_permute_rows_i32_f64, placed, rows, 3, n);
    OK(test_records_particle_permute_i32, placed, records, n);
    CHECK(holds(scalars, gathered(input, 2, order, n), n * 2));
    CHECK(holds(rows, gathered(input, 24, order, n), n * 24));
    CHECK(holds(records, gathered(input, sizeof(particle), order, n), n * sizeof(particle)));

    int32_t *inverse = blank(n * 4);
    OK(tenon_invert_i32, placed, inverse, n);
    OK(tenon_permute_i32_i16, inverse, scalars, n);
    CHECK(holds(scalars, input, n * 2));
  }
}

static void gather_and_scatter(void) {
  EACH_SIZE (n) {
    const int64_t m = 2 * n + 3;
    const double *input = random_bytes(m * 8);
    int64_t *index = host(n * 8);
    for (int64_t i = 0; i < n; i++)
      index[i] = (int64_t)random_below(m);
    double *out = blank(n * 8);
    OK(tenon_gather_i64_f64, place(index, n * 8), place(input, m * 8), out, n, m);
    CHECK(holds(out, gathered(input, 8, index, n), n * 8));

    index = random_order(m);
    out = blank(m * 8);
    double *expected = fetch(out, m * 8);
    for (int64_t i = 0; i < n; i++)
      memcpy(expected + index[i], input + i, 8);
    OK(tenon_scatter_i32_f64, place(narrowed(index, n), n * 4), place(input, n * 8), out, n, m);
    CHECK(holds(out, expected, m * 8));
  }
}

static void bad_indices_change_nothing(void) {
  const int64_t counts[] = {2, 5000, 400003};
  for (size_t c = 0; c < COUNT(counts); c++, release()) {
    const int64_t n = counts[c];
    const int64_t wrong[] = {-1, n, INT64_MIN, (1LL << 32) + 1};
    const void *input = random_bytes(n * 8);
    double *a = place(input, n * 8);
    double *out = place(input, n * 8);
    int64_t *order = random_order(n);
    for (size_t w = 0; w < COUNT(wrong); w++) {
      order[n - 1] = wrong[w];
      const int64_t *index = place(order, n * 8);
      REFUSED(TENON_ERROR_DATA, "out of range", tenon_permute_i64_f64, index, a, n);
      REFUSED(TENON_ERROR_DATA, "out of range", tenon_gather_i64_f64, index, a, out, n, n);
      REFUSED(TENON_ERROR_DATA, "out of range", tenon_scatter_i64_f64, index, a, out, n, n);
    }
    order[n - 1] = order[0];
    const int64_t *index = place(order, n * 8);
    REFUSED(TENON_ERROR_DATA, "more than once", tenon_permute_i64_f64, index, a, n);
    REFUSED(TENON_ERROR_DATA, "more than once", tenon_scatter_i64_f64, index, a, out, n, n);
    REFUSED(TENON_ERROR_DATA, "more than once", tenon_invert_i64, index, (int64_t *)out, n);
    REFUSED(TENON_ERROR_DATA, "out of range", tenon_gather_i64_f64, index, NULL, out, n, 0);
    CHECK(holds(a, input, n * 8) && holds(out, input, n * 8));
  }
}

static int by_true_first(const void *a, const void *b) {
  return COMPARE(*(const int32_t *)b & 1, *(const int32_t *)a & 1);
}

/* True is stored as -1 and false as -2. */
static void compact_and_where(void) {
  const uint64_t percents[] = {0, 50, 98, 100};
  for (size_t p = 0; p < COUNT(percents); p++)
    EACH_SIZE (n) {
      int32_t *flags = host(n * 4);
      int64_t count = 0;
      for (int64_t i = 0; i < n; i++) {
        flags[i] = random_below(100) < percents[p] ? -1 : -2;
        count += flags[i] == -1;
      }
      const int64_t *order = reference_order(flags, 4, n, by_true_first);
      const int32_t *mask = place(flags, n * 4);
      const void *input = random_bytes(n * sizeof(particle));
#define CHECK_COMPACT(function, size)                                                              \
  {                                                                                                \
    void *a = place(input, n * (size));                                                            \
    int64_t *kept = blank(8);                                                                      \
    OK(function, mask, a, n, kept);                                                                \
    CHECK(holds(kept, &count, 8) && holds(a, gathered(input, size, order, n), n * (size)));        \
  }
      CHECK_COMPACT(tenon_compact_b32_i8, 1)
      CHECK_COMPACT(tenon_compact_b32_f32, 4)
      CHECK_COMPACT(tenon_compact_b32_f64, 8)
      CHECK_COMPACT(test_records_particle_compact_b32, sizeof(particle))

      int64_t *found = blank(count * 8);
      int64_t number = -1;
      const void *rubbish = fetch(found, count * 8);
      if (count > 0)
        REFUSED(TENON_ERROR_DATA, "too short", tenon_where_b32_i64, mask, found, n, count - 1,
                &number);
      CHECK(number == -1 && holds(found, rubbish, count * 8));
      OK(tenon_where_b32_i64, mask, found, n, count, &number);
      CHECK(number == count && holds(found, order, count * 8));
      number = -1;
      OK(tenon_count_b32, mask, n, &number);
      CHECK(number == count);
    }
}

const test tests[] = {TEST(permute_and_invert),
                      TEST(gather_and_scatter),
                      TEST(bad_indices_change_nothing),
                      TEST(compact_and_where),
                      {0}};
