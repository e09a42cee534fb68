/* Binning structs and bare keys, and the offsets of sorted keys. */
#include "particles.h"

static int64_t first, bins;

static int64_t bin_of(int32_t key) {
  return key >= first && key - first < bins ? key - first : bins;
}

static int by_bin(const void *a, const void *b) {
  return COMPARE(bin_of(((const particle *)a)->loc), bin_of(((const particle *)b)->loc));
}

static int by_bin_then_speed(const void *a, const void *b) {
  return by_bin(a, b) || bin_of(((const particle *)a)->loc) == bins ? by_bin(a, b)
                                                                    : by_fastest(a, b);
}

static int64_t *reference_starts(const particle *p, int64_t n) {
  int64_t *starts = host((bins + 2) * sizeof *starts);
  for (int64_t i = 0; i < n; i++)
    starts[bin_of(p[i].loc) + 1]++;
  for (int64_t b = 0; b < bins; b++)
    starts[b + 1] += starts[b];
  return starts;
}

static int32_t *keys_of(const particle *p, int64_t n) {
  int32_t *keys = host(n * sizeof *keys);
  for (int64_t i = 0; i < n; i++)
    keys[i] = p[i].loc;
  return keys;
}

static void check_structs(const particle *input, int64_t n, bool ask_kept) {
  const size_t bytes = n * sizeof *input;
  const int64_t *expected = reference_starts(input, n);
  int64_t kept = -1;
  int64_t *maybe_kept = ask_kept ? &kept : NULL;

  const int64_t *order = reference_order(input, sizeof *input, n, by_bin);
  particle *a = place(input, bytes);
  int32_t *starts = blank((bins + 1) * 4);
  int32_t *found = blank(n * 4);
  OK(test_records_particle_bin_by_loc_i32, a, n, first, bins, starts, found, maybe_kept);
  CHECK(holds(a, gathered(input, sizeof *a, order, n), bytes) &&
        holds(found, narrowed(order, n), n * 4));
  CHECK(holds(starts, narrowed(expected, bins + 1), (bins + 1) * 4));
  CHECK(kept == (ask_kept ? expected[bins] : -1));

  order = reference_order(input, sizeof *input, n, by_bin_then_speed);
  a = place(input, bytes);
  int64_t *wide_starts = blank((bins + 1) * 8);
  int64_t *wide_found = blank(n * 8);
  OK(test_records_particle_bin_by_fastest_i64, a, n, first, bins, wide_starts, wide_found,
     maybe_kept);
  CHECK(holds(a, gathered(input, sizeof *a, order, n), bytes) && holds(wide_found, order, n * 8));
  CHECK(holds(wide_starts, expected, (bins + 1) * 8));
}

static void check_bare_keys(const particle *input, int64_t n, bool ask_kept) {
  const int64_t *order = reference_order(input, sizeof *input, n, by_bin);
  const int64_t *expected = reference_starts(input, n);
  for (int ask_order = 0; ask_order < 2; ask_order++) {
    int32_t *keys = place(keys_of(input, n), n * 4);
    int64_t *starts = blank((bins + 1) * 8);
    int64_t *found = ask_order ? blank(n * 8) : NULL;
    int64_t *kept = ask_kept ? blank(8) : NULL;
    OK(tenon_bin_i32_i64, keys, n, first, bins, starts, found, kept);
    CHECK(holds(keys, gathered(keys_of(input, n), 4, order, n), n * 4));
    CHECK(holds(starts, expected, (bins + 1) * 8));
    CHECK((!found || holds(found, order, n * 8)) && (!kept || holds(kept, expected + bins, 8)));
    starts = blank((bins + 1) * 8);
    OK(tenon_offsets_i32_i64, keys, n, first, bins, starts, kept);
    CHECK(holds(starts, expected, (bins + 1) * 8));
  }
}

static void all_inside(void) {
  EACH_SIZE (n) {
    first = -3;
    bins = n / 20 + 9;
    const particle *input = make_particles(CELLS, n);
    check_structs(input, n, false);
    check_bare_keys(input, n, false);
  }
}

static void some_outside(void) {
  const struct {
    key_shape shape;
    int64_t first, bins;
  } cases[] = {{DRIFT, 1, 700},
               {CELLS, 5, 0},
               {FULL_RANGE, INT32_MAX - 2, 10},
               {FULL_RANGE, INT32_MIN - 4LL, 10}};
  for (size_t c = 0; c < COUNT(cases); c++)
    EACH_SIZE (n) {
      describe("case %d, n = %d", (int)c, (int)n);
      first = cases[c].first;
      bins = cases[c].bins;
      const particle *input = make_particles(cases[c].shape, n);
      check_structs(input, n, true);
      check_bare_keys(input, n, true);
    }
}

static void many_records(void) {
  const int64_t n = on_device ? PAST_SHARED_MEMORY : 0;
  const particle *input = make_particles(CELLS, n);
  first = 0;
  bins = n / 20 + 1;
  check_bare_keys(input, n, false);
  first = 2;
  check_structs(input, n, true);
}

static void outsiders_are_refused(void) {
  const int64_t counts[] = {1, 2000, 20011, on_device ? PAST_SHARED_MEMORY : 7};
  for (size_t c = 0; c < COUNT(counts); c++, release()) {
    const int64_t n = counts[c];
    bins = n / 20 + 1;
    particle *input = make_particles(CELLS, n);
    input[n / 2].loc = -12;
    particle *a = place(input, n * sizeof *a);
    int32_t *keys = place(keys_of(input, n), n * 4);
    int32_t *starts = blank((bins + 1) * 4);
    int32_t *order = blank(n * 4);
    const void *rubbish = fetch(blank((n + 2) * 4), (n + 2) * 4);
    REFUSED(TENON_ERROR_DATA, "key -12 at", test_records_particle_bin_by_loc_i32, a, n, 0, bins,
            starts, order, NULL);
    REFUSED(TENON_ERROR_DATA, "outside", test_records_particle_bin_by_fastest_i32, a, n, 0, bins,
            starts, order, NULL);
    REFUSED(TENON_ERROR_DATA, "outside", tenon_bin_i32_i32, keys, n, 0, bins, starts, order, NULL);
    CHECK(holds(a, input, n * sizeof *a) && holds(keys, keys_of(input, n), n * 4));
    CHECK(holds(starts, rubbish, (bins + 1) * 4) && holds(order, rubbish, n * 4));
    OK(test_records_particle_bin_by_loc_i32, a, n, -12, 0, starts, NULL, blank(8));
  }
}

static void offsets_check_their_keys(void) {
  const int32_t unsorted[] = {0, 2, 1, 2};
  const int32_t low[] = {-1, 0, 1, 2};
  int32_t *starts = blank(4 * sizeof *starts);
  REFUSED(TENON_ERROR_DATA, "not sorted: 1 at position 2", tenon_offsets_i32_i32,
          place(unsorted, 16), 4, 0, 3, starts, NULL);
  REFUSED(TENON_ERROR_DATA, "key -1 at position 0", tenon_offsets_i32_i32, place(low, 16), 4, 0, 3,
          starts, NULL);
}

static void keys_of_other_widths(void) {
  const int8_t small[] = {5, -128, 127, -128};
  const uint64_t large[] = {UINT64_MAX, 1, 0, 1};
  int32_t *starts = blank(301 * sizeof *starts);
  int64_t kept = 0;
  int8_t *a = place(small, sizeof small);
  OK(tenon_bin_i8_i32, a, 4, -129, 300, starts, NULL, NULL);
  const int32_t *found = fetch(starts, 301 * sizeof *starts);
  CHECK(holds(a, (int8_t[]){-128, -128, 5, 127}, 4) && found[1] == 0 && found[2] == 2 &&
        found[300] == 4);
  uint64_t *b = place(large, sizeof large);
  OK(tenon_bin_u64_i32, b, 4, -1, 3, starts, NULL, &kept);
  CHECK(kept == 3 && holds(b, (uint64_t[]){0, 1, 1, UINT64_MAX}, sizeof large));
  CHECK(holds(starts, (int32_t[]){0, 0, 1, 3}, 16));
}

const test tests[] = {TEST(all_inside),
                      TEST(many_records),
                      TEST(some_outside),
                      TEST(outsiders_are_refused),
                      TEST(offsets_check_their_keys),
                      TEST(keys_of_other_widths),
                      {0}};
