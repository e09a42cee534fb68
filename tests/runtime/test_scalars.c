/* Every routine that orders scalars, for every type that has an order. */
#include "particles.h"

static int compare_b8(const void *a, const void *b) {
  return COMPARE(*(const uint8_t *)a & 1, *(const uint8_t *)b & 1);
}
static int compare_b32(const void *a, const void *b) {
  return COMPARE(*(const int32_t *)a & 1, *(const int32_t *)b & 1);
}

/* clang-format off */
#define INTEGERS(X) X(i8, int8_t) X(i16, int16_t) X(i32, int32_t) X(i64, int64_t) \
                    X(u8, uint8_t) X(u16, uint16_t) X(u32, uint32_t) X(u64, uint64_t)
#define REALS(X) X(f32, float) X(f64, double)
#define KEYS(X) X(b8, bool) X(b32, tenon_bool32) INTEGERS(X) REALS(X)
/* clang-format on */

#define COMPARE_INTEGERS(suffix, T)                                                                \
  static int compare_##suffix(const void *a, const void *b) {                                      \
    return COMPARE(*(const T *)a, *(const T *)b);                                                  \
  }
#define COMPARE_REALS(suffix, T)                                                                   \
  static int compare_##suffix(const void *a, const void *b) {                                      \
    return compare_reals(*(const T *)a, *(const T *)b, 1);                                         \
  }
INTEGERS(COMPARE_INTEGERS)
REALS(COMPARE_REALS)

static const int64_t counts[] = {0, 1, 77, 5121, 30011};

/* Random bits with repeats and extremes, and for reals, zeros, infinities and NaNs of both signs.
 */
static void *make_values(size_t size, bool real, int64_t n) {
  unsigned char *values = random_bytes(n * size);
  for (int64_t i = 1; i < n; i++) {
    unsigned char *value = values + i * size;
    const double awkward = awkward_real();
    const float single = (float)awkward;
    const uint64_t kind = random_below(8);
    if (kind < 3) {
      memcpy(value, values + (kind ? i - 1 : (int64_t)random_below(i)) * size, size);
    } else if (kind == 3 && real) {
      memcpy(value, size == 4 ? (const void *)&single : &awkward, size);
    } else if (kind == 3) {
      memset(value, random_below(2) ? 0xff : 0, size);
      value[size - 1] ^= random_below(2) << 7;
    }
  }
  return values;
}

#define WITH_VALUES(suffix, T, value_suffix, size)                                                 \
  {                                                                                                \
    const void *values = random_bytes(n * (size));                                                 \
    void *keys = place(input, bytes);                                                              \
    void *placed = place(values, n * (size));                                                      \
    OK(tenon_sort_by_key_##suffix##_##value_suffix, keys, placed, n);                              \
    CHECK(holds(keys, sorted, bytes) &&                                                            \
          holds(placed, gathered(values, size, order, n), n * (size)));                            \
  }

#define SORTS(suffix, T)                                                                           \
  static void sort_##suffix(int64_t n, const T *input, const int64_t *order, const T *sorted) {    \
    const size_t bytes = n * sizeof *input;                                                        \
    void *a = place(input, bytes);                                                                 \
    int32_t *found = blank(n * 4);                                                                 \
    bool is_sorted = false;                                                                        \
    OK(tenon_order_##suffix##_i32, a, found, n);                                                   \
    CHECK(holds(found, narrowed(order, n), n * 4) && holds(a, input, bytes));                      \
    OK(tenon_is_sorted_##suffix, a, n, &is_sorted);                                                \
    CHECK(is_sorted == !memcmp(input, sorted, bytes));                                             \
    OK(tenon_sort_##suffix, a, n);                                                                 \
    CHECK(holds(a, sorted, bytes));                                                                \
    OK(tenon_is_sorted_##suffix, a, n, &is_sorted);                                                \
    CHECK(is_sorted);                                                                              \
    WITH_VALUES(suffix, T, i8, 1)                                                                  \
    WITH_VALUES(suffix, T, f32, 4)                                                                 \
    WITH_VALUES(suffix, T, f64, 8)                                                                 \
    WITH_VALUES(suffix, T, c128, 16)                                                               \
  }
KEYS(SORTS)

/* The first sorted position whose element compares above `threshold` with the wanted one. */
static int64_t *reference_bounds(const void *sorted, const void *wanted, size_t size, int64_t n,
                                 int64_t m, comparison *compare, int threshold) {
  int64_t *bounds = host(m * sizeof *bounds);
  for (int64_t w = 0; w < m; w++)
    while (bounds[w] < n && compare((const char *)sorted + bounds[w] * size,
                                    (const char *)wanted + w * size) <= threshold)
      bounds[w]++;
  return bounds;
}

/* Drops each element that ties with `value`, or with no value, with the one before it. */
static int64_t reference_drop(void *elements, size_t size, int64_t n, const void *value,
                              comparison *compare) {
  char *a = elements;
  int64_t kept = 0;
  for (int64_t i = 0; i < n; i++)
    if (value ? compare(a + i * size, value)
              : kept == 0 || compare(a + i * size, a + (kept - 1) * size))
      memmove(a + kept++ * size, a + i * size, size);
  return kept;
}

#define SEARCHES(suffix, T)                                                                        \
  static void search_##suffix(int64_t n, const T *input, const int64_t *order, const T *sorted) {  \
    const int64_t m = 40;                                                                          \
    void *wanted = make_values(sizeof *input, #suffix[0] == 'f', m);                               \
    memcpy(wanted, input, (n < 20 ? n : 20) * sizeof *input);                                      \
    const void *keys = place(sorted, n * sizeof *input);                                           \
    const void *placed = place(wanted, m * sizeof *input);                                         \
    int64_t *lower = blank(m * 8);                                                                 \
    int32_t *upper = blank(m * 4);                                                                 \
    OK(tenon_lower_bound_##suffix##_i64, keys, placed, lower, n, m);                               \
    OK(tenon_upper_bound_##suffix##_i32, keys, placed, upper, n, m);                               \
    CHECK(holds(lower,                                                                             \
                reference_bounds(sorted, wanted, sizeof *input, n, m, compare_##suffix, -1),       \
                m * 8));                                                                           \
    CHECK(holds(                                                                                   \
        upper,                                                                                     \
        narrowed(reference_bounds(sorted, wanted, sizeof *input, n, m, compare_##suffix, 0), m),   \
        m * 4));                                                                                   \
    (void)order;                                                                                   \
  }                                                                                                \
  static void drop_##suffix(int64_t n, const T *input, const int64_t *order, const T *sorted) {    \
    const size_t bytes = n * sizeof *input;                                                        \
    const T value = #suffix[0] == 'b' || n == 0 ? 1 : input[n / 2];                                \
    for (int unique = 0; unique < 2; unique++) {                                                   \
      void *a = place(input, bytes);                                                               \
      void *expected = fetch(a, bytes);                                                            \
      int64_t kept = -1;                                                                           \
      if (unique)                                                                                  \
        OK(tenon_unique_##suffix, a, n, &kept);                                                    \
      else                                                                                         \
        OK(tenon_remove_##suffix, a, n, value, &kept);                                             \
      const int64_t left =                                                                         \
          reference_drop(expected, sizeof *input, n, unique ? NULL : &value, compare_##suffix);    \
      CHECK(kept == left && holds(a, expected, left * sizeof *input));                             \
    }                                                                                              \
    (void)order, (void)sorted;                                                                     \
  }
KEYS(SEARCHES)

#define EXTREMES(suffix, T)                                                                        \
  static void extremes_##suffix(int64_t n, const T *input, const int64_t *order,                   \
                                const T *sorted) {                                                 \
    const void *a = place(input, n * sizeof *input);                                               \
    int64_t top = n - 1;                                                                           \
    while (top > 0 &&                                                                              \
           (isnan((double)sorted[top]) || !compare_##suffix(sorted + top - 1, sorted + top)))      \
      top--;                                                                                       \
    int64_t at[2] = {-9, -9};                                                                      \
    T values[2];                                                                                   \
    OK(tenon_minloc_##suffix, a, n, &at[0]);                                                       \
    OK(tenon_maxloc_##suffix, a, n, &at[1]);                                                       \
    OK(tenon_minval_##suffix, a, n, &values[0]);                                                   \
    OK(tenon_maxval_##suffix, a, n, &values[1]);                                                   \
    CHECK(at[0] == (n ? order[0] : -1) && at[1] == (n ? order[top] : -1));                         \
    CHECK(n ? holds(values, sorted, sizeof *input) &&                                              \
                  holds(values + 1, sorted + top, sizeof *input)                                   \
            : values[0] > 126 && values[1] <= 0);                                                  \
  }
INTEGERS(EXTREMES)
REALS(EXTREMES)

#define RUN(what, suffix, T)                                                                       \
  for (size_t c = 0; c < COUNT(counts); c++, release()) {                                          \
    const int64_t n = counts[c];                                                                   \
    describe(#suffix ", n = %d", (int)n);                                                          \
    const void *input = make_values(sizeof(T), #suffix[0] == 'f', n);                              \
    const int64_t *order = reference_order(input, sizeof(T), n, compare_##suffix);                 \
    what##_##suffix(n, input, order, gathered(input, sizeof(T), order, n));                        \
  }
#define RUN_SORT(suffix, T) RUN(sort, suffix, T)
#define RUN_SEARCH(suffix, T) RUN(search, suffix, T)
#define RUN_DROP(suffix, T) RUN(drop, suffix, T)
#define RUN_EXTREMES(suffix, T) RUN(extremes, suffix, T)

static void sorts(void) { KEYS(RUN_SORT) }
static void searches(void) { KEYS(RUN_SEARCH) }
static void drops(void) { KEYS(RUN_DROP) }
static void extremes(void) { INTEGERS(RUN_EXTREMES) REALS(RUN_EXTREMES) }

/* Narrow ranges take from no pass to three, which end in different buffers. */
static void narrow_ranges(void) {
  const uint64_t ranges[] = {1, 2, 1000, 1 << 17, 1 << 16, 1 << 25, 1 << 9};
  const int64_t n = 100003;
  for (size_t trial = 0; trial < COUNT(ranges) * (on_gpu ? 2 : 1); trial++, release()) {
    const size_t r = trial % COUNT(ranges);
    /* On the GPU, this is the path that sorts by digits at any size. */
    force_path(trial == r ? "" : "low-memory");
    renew_context();
    describe("range %d, n = %d", (int)ranges[r], (int)n);
    int32_t *input = host(n * 4);
    for (int64_t i = 0; i < n; i++)
      input[i] = ((int32_t)random_below(ranges[r]) - (int32_t)r % 2) * 8;
    const int64_t *order = reference_order(input, 4, n, compare_i32);
    sort_i32(n, input, order, gathered(input, 4, order, n));
    drop_i32(n, gathered(input, 4, order, n), NULL, NULL);
  }
  force_path("");
  renew_context();
}

static void many_wide_keys(void) {
  const int64_t n = on_device ? PAST_SHARED_MEMORY : 0;
  const int64_t *input = make_values(8, false, n);
  const int64_t *order = reference_order(input, 8, n, compare_i64);
  sort_i64(n, input, order, gathered(input, 8, order, n));
}

const test tests[] = {
    TEST(many_wide_keys), TEST(sorts), TEST(searches), TEST(drops), TEST(extremes),
    TEST(narrow_ranges),  {0}};
