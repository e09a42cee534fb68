/* Tables that maps add to, against plain loops. */
#include "harness.h"
#include "test_cells.h"

/* Runs of one entry, as sorted particles give, of up to this length. */
static int32_t *make_indices(int64_t n, int64_t entries, uint64_t longest) {
  int32_t *at = host(n * sizeof *at);
  for (int64_t i = 0; i < n; i++)
    at[i] = i > 0 && random_below(longest) > 0 ? at[i - 1] : (int32_t)random_below(entries);
  return at;
}

/* The masses are eighths, so their sums are exact in any order. */
static void deposit_at(int64_t n, int64_t entries, uint64_t run) {
  const int32_t *at = make_indices(n, entries, run);
  speck *p = host(n * sizeof *p);
  double *expected = host(entries * sizeof *expected);
  for (int64_t e = 0; e < entries; e++)
    expected[e] = (double)e;
  double *rho = place(expected, entries * sizeof *rho);
  for (int64_t i = 0; i < n; i++) {
    p[i] = (speck){(double)random_below(1000) / 8, at[i] + 1, 0};
    expected[at[i]] += p[i].mass;
  }
  OK(test_cells_deposit, place(p, n * sizeof *p), n, rho, entries);
  CHECK(holds(rho, expected, entries * sizeof *rho));
}

static void reals_add_to_the_table(void) {
  EACH_SIZE (n) {
    deposit_at(n, 1, 1);
    deposit_at(n, 7, 3);
    deposit_at(n, 5000, 1);
    deposit_at(n, 5000, 20);
    deposit_at(n, 70000, 20);
  }
}

/* The GPU pairs a body's adds while a warp stays whole, so only one body in so many stops short. */
static void spread_at(int64_t n, uint64_t run, uint64_t rarity) {
  enum { ENTRIES = 3000 };
  const int32_t *at = make_indices(n, ENTRIES, run);
  speck *p = host(n * sizeof *p);
  double expected[ENTRIES] = {0};
  double *rho = place(expected, sizeof expected);
  for (int64_t i = 0; i < n; i++) {
    const int32_t adds = random_below(rarity) > 0 ? 3 : (int32_t)random_below(3);
    p[i] = (speck){(double)random_below(1000) / 8, at[i] + 1, adds};
    for (int k = 0; k < adds; k++)
      expected[(at[i] + k) % ENTRIES] += (k + 1) * p[i].mass;
  }
  OK(test_cells_spread, place(p, n * sizeof *p), n, rho, ENTRIES);
  CHECK(holds(rho, expected, sizeof expected));
}

static void a_body_adds_many_times(void) {
  EACH_SIZE (n) {
    spread_at(n, 1, 2);
    spread_at(n, 1, 50);
    spread_at(n, 40, 50);
  }
}

static void integers_are_exact(void) {
  enum { ENTRIES = 50 };
  EACH_SIZE (n) {
    const int32_t *at = make_indices(n, ENTRIES, 9);
    int64_t *amount = host(n * sizeof *amount);
    int64_t sums[ENTRIES] = {INT64_C(1) << 60};
    int32_t signs[2] = {5, -5};
    int64_t *found_sums = place(sums, sizeof sums);
    int32_t *found_signs = place(signs, sizeof signs);
    for (int64_t i = 0; i < n; i++) {
      amount[i] = ((int64_t)random_below(1ULL << 41) - (1LL << 40)) >> random_below(20);
      sums[at[i]] += amount[i] % 3 != 0 ? amount[i] : 0;
      signs[amount[i] < 0]++;
    }
    OK(test_cells_tally, place(at, n * sizeof *at), place(amount, n * sizeof *amount), n,
       found_sums, ENTRIES, found_signs);
    CHECK(holds(found_sums, sums, sizeof sums));
    CHECK(holds(found_signs, signs, sizeof signs));
  }
}

static void overflow_changes_no_table(void) {
  const int32_t *at = place((int32_t[3]){0}, 12);
  const int64_t *amount = place((int64_t[]){INT64_MAX, INT64_MAX, -INT64_MAX}, 24);
  const int32_t full[] = {0, INT32_MAX};
  int64_t *sum = place(&(int64_t){0}, 8);
  int32_t *signs = place(full, sizeof full);
  REFUSED(TENON_ERROR_DATA, "position 0 of a table overflows its 64-bit", test_cells_tally, at,
          amount, 2, sum, 1, signs);
  REFUSED(TENON_ERROR_DATA, "position 1 of a table overflows its 32-bit", test_cells_tally, at,
          amount, 3, sum, 1, signs);
  CHECK(holds(sum, &(int64_t){0}, 8) && holds(signs, full, sizeof full));
  OK(test_cells_tally, at, amount, 3, sum, 1, place((int32_t[2]){0}, 8));
  CHECK(holds(sum, &(int64_t){INT64_MAX}, 8));
}

static void a_stray_index_changes_no_table(void) {
  enum { N = 50000 };
  const double before[] = {1, 2, 3};
  double *rho = place(before, sizeof before);
  speck *p = host(N * sizeof *p);
  for (int i = 0; i < N; i++)
    p[i] = (speck){1, 1 + i % 3, 0};
  p[40000].cell = 4;
  REFUSED(TENON_ERROR_DATA, "index 3 at position 40000 is out of range", test_cells_deposit,
          place(p, N * sizeof *p), N, rho, 3);
  p[40000].cell = 0;
  REFUSED(TENON_ERROR_DATA, "index -1 at position 40000", test_cells_deposit,
          place(p, N * sizeof *p), N, rho, 3);
  REFUSED(TENON_ERROR_DATA, "index 0 at position 0", test_cells_deposit, place(p, sizeof *p), 1,
          NULL, 0);
  CHECK(holds(rho, before, sizeof before));
  OK(test_cells_deposit, place(p, 3 * sizeof *p), 3, rho, 3);
  CHECK(holds(rho, (double[]){2, 3, 4}, sizeof before));
}

/* A float would lose each 1 beside 2^24. */
static void floats_add_up_as_doubles(void) {
  const speck p[] = {{3}, {0x1p24}, {1}, {1}};
  float *by_length = place((float[3]){0}, 12);
  OK(test_cells_census_i32, place(p, sizeof p), 4, 3, place((int32_t[]){0, 1, 1, 4}, 16), by_length,
     3);
  CHECK(holds(by_length, (float[]){0, 3, 0x1p24F + 2}, 12));
}

const test tests[] = {TEST(reals_add_to_the_table),
                      TEST(a_body_adds_many_times),
                      TEST(integers_are_exact),
                      TEST(overflow_changes_no_table),
                      TEST(a_stray_index_changes_no_table),
                      TEST(floats_add_up_as_doubles),
                      {0}};
