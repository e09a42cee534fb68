/* Groups of separate arrays, which every operation must move together. */
#include "particles.h"

enum { COLUMNS = 6, SPARE = 5 }; /* SPARE: how much longer a plane is than n */

typedef struct cloud {
  int64_t n, planes, row;
  char *columns[COLUMNS];
} cloud;

#define ARGUMENTS(c)                                                                               \
  (int32_t *)(c).columns[0], (double *)(c).columns[1], (double *)(c).columns[2], (c).n + SPARE,    \
      (c).planes, (float *)(c).columns[3], (c).row, (particle *)(c).columns[4],                    \
      (int8_t *)(c).columns[5]

static size_t element_size(cloud c, int column) {
  return (size_t[]){4, 24, 8, 4 * c.row, sizeof(particle), 1}[column];
}

static size_t column_bytes(cloud c, int column) {
  return element_size(c, column) * (column == 2 ? (c.n + SPARE) * c.planes : c.n);
}

static cloud make_cloud(key_shape shape, int64_t n) {
  cloud c = {n, n % 2 ? 11 : n % 3, n % 2 ? 3 : n % 13, {0}};
  for (int column = 0; column < COLUMNS; column++)
    c.columns[column] = random_bytes(column_bytes(c, column));
  c.columns[4] = (char *)make_particles(CELLS, n);
  for (int64_t i = 0; i < n; i++) {
    ((int32_t *)c.columns[0])[i] = shaped_key(shape, i, n);
    ((double *)c.columns[1])[3 * i + 1] = awkward_real();
    ((double *)c.columns[1])[3 * i + 2] = (double)random_below(100);
    c.columns[5][i] = (char)(random_below(3) - 1);
  }
  return c;
}

static cloud placed(cloud c) {
  for (int column = 0; column < COLUMNS; column++)
    c.columns[column] = place(c.columns[column], column_bytes(c, column));
  return c;
}

/* Whether `result` holds input(order), with the spare end of each plane as it was. */
static bool is_reordered(cloud result, cloud input, const int64_t *order) {
  bool equal = true;
  for (int column = 0; column < COLUMNS; column++) {
    const size_t size = element_size(input, column);
    for (int64_t plane = 0; plane < (column == 2 ? input.planes : 1); plane++) {
      const size_t at = plane * (input.n + SPARE) * size;
      const size_t bytes = input.n * size;
      equal &= holds(result.columns[column] + at,
                     gathered(input.columns[column] + at, size, order, input.n), bytes);
      equal &= column != 2 ||
               holds(result.columns[2] + at + bytes, input.columns[2] + at + bytes, SPARE * size);
    }
  }
  return equal;
}

static cloud compared;

static int by_mixed(const void *a, const void *b) {
  const ptrdiff_t i = (const char *)a - compared.columns[5];
  const ptrdiff_t j = (const char *)b - compared.columns[5];
  const double *x = (const double *)compared.columns[1];
  const int kind = COMPARE(*(const int8_t *)b, *(const int8_t *)a);
  const int cell = by_int32(compared.columns[0] + 4 * i, compared.columns[0] + 4 * j);
  return kind ? kind : cell ? cell : compare_reals(x[3 * i + 1], x[3 * j + 1], 1);
}

static void sorts(void) {
  const key_shape shapes[] = {CELLS, DRIFT, SORTED};
  for (size_t s = 0; s < COUNT(shapes); s++)
    EACH_SIZE (n) {
      const cloud input = make_cloud(shapes[s], n);
      const int64_t *order = reference_order(input.columns[0], 4, n, by_int32);
      const cloud a = placed(input);
      const cloud out = placed(input);
      OK(test_records_cloud_sort_by_cell_into, ARGUMENTS(a), ARGUMENTS(out), n);
      OK(test_records_cloud_sort_by_cell, ARGUMENTS(a), n);
      CHECK(is_reordered(a, input, order) && is_reordered(out, input, order));
    }
}

static void keys_over_other_columns(void) {
  EACH_SIZE (n) {
    const cloud input = compared = make_cloud(CELLS, n);
    cloud a = placed(input);
    OK(test_records_cloud_sort_by_mixed, ARGUMENTS(a), n);
    CHECK(is_reordered(a, input, reference_order(input.columns[5], 1, n, by_mixed)));
    a = placed(input);
    OK(test_records_cloud_sort_by_inner, ARGUMENTS(a), n);
    CHECK(is_reordered(a, input, reference_order(input.columns[4], sizeof(particle), n, by_loc)));
  }
}

static int by_inside_first(const void *a, const void *b) {
  const int32_t left = *(const int32_t *)a;
  const int32_t right = *(const int32_t *)b;
  return COMPARE(left < 2 ? INT32_MAX : left, right < 2 ? INT32_MAX : right);
}

static int by_true_first(const void *a, const void *b) {
  return COMPARE(*(const uint8_t *)b & 1, *(const uint8_t *)a & 1);
}

static void bin_compact_and_reduce(void) {
  EACH_SIZE (n) {
    const cloud input = make_cloud(CELLS, n);
    const uint8_t *mask = random_bytes(n);
    int64_t inside = 0, true_count = 0, kept = -1;
    double height = 0, sum = -1;
    for (int64_t i = 0; i < n; i++) {
      inside += ((int32_t *)input.columns[0])[i] >= 2;
      true_count += mask[i] & 1;
      height += ((double *)input.columns[1])[3 * i + 2];
    }
    cloud a = placed(input);
    OK(test_records_cloud_sum_of_height, ARGUMENTS(a), n, &sum);
    CHECK(sum == height);
    OK(test_records_cloud_bin_by_cell_i32, ARGUMENTS(a), n, 2, n, blank((n + 1) * 4), NULL, &kept);
    CHECK(kept == inside &&
          is_reordered(a, input, reference_order(input.columns[0], 4, n, by_inside_first)));
    a = placed(input);
    OK(test_records_cloud_compact_b8, place(mask, n), ARGUMENTS(a), n, &kept);
    CHECK(kept == true_count && is_reordered(a, input, reference_order(mask, 1, n, by_true_first)));
  }
}

static void moves_by_an_index(void) {
  EACH_SIZE (n) {
    const cloud input = make_cloud(CELLS, n);
    const int64_t *order = reference_order(random_bytes(n * 4), 4, n, by_int32);
    const int64_t *identity = reference_order(host(n * 4), 4, n, by_int32);
    const int64_t *index = place(order, n * 8);
    const cloud a = placed(input);
    const cloud out = placed(input);
    OK(test_records_cloud_gather_i64, index, ARGUMENTS(a), ARGUMENTS(out), n, n);
    OK(test_records_cloud_permute_i64, index, ARGUMENTS(a), n);
    CHECK(is_reordered(a, input, order) && is_reordered(out, input, order));
    OK(test_records_cloud_scatter_i64, index, ARGUMENTS(a), ARGUMENTS(out), n, n);
    CHECK(is_reordered(out, input, identity));
  }
}

const test tests[] = {TEST(sorts),
                      TEST(keys_over_other_columns),
                      TEST(bin_compact_and_reduce),
                      TEST(moves_by_an_index),
                      {0}};
