/* Maps over bins, against plain loops. */
#include <stdio.h>

#include "harness.h"
#include "test_cells.h"

typedef enum spread { EVEN, CLOUD, ONE_BIN, SPREADS, FULL } spread;

/* The first record and the last two are in no bin, and some bins are empty. */
static int64_t *make_starts(int64_t bins, spread how) {
  int64_t *starts = host((bins + 1) * sizeof *starts);
  starts[0] = 1;
  for (int64_t b = 0; b < bins; b++) {
    const uint64_t most = how == CLOUD && b % 1000 < 10 ? 700 : how == FULL ? 80 : 8;
    const uint64_t length = how != ONE_BIN ? random_below(most) : b == bins / 2 ? 30000 : 0;
    starts[b + 1] = starts[b] + (int64_t)length;
  }
  return starts;
}

static void reverse_at(int64_t bins, spread how) {
  const int64_t *starts = make_starts(bins, how);
  const int64_t n = starts[bins] + 2;
  speck *input = host(n * sizeof *input);
  for (int64_t i = 0; i < n; i++)
    input[i] = (speck){(double)i, (int32_t)i, 0};
  speck *expected = memcpy(host(n * sizeof *input), input, n * sizeof *input);
  int32_t *counts = host(bins * sizeof *counts);
  for (int64_t b = 0; b < bins; b++) {
    counts[b] = (int32_t)(starts[b + 1] - starts[b]);
    for (int64_t i = 0; i < counts[b]; i++) {
      expected[starts[b] + i] = input[starts[b + 1] - 1 - i];
      expected[starts[b] + i].visits = 1;
    }
  }
  speck *p = place(input, n * sizeof *p);
  int32_t *found = blank(bins * sizeof *found);
  OK(test_cells_reverse_i32, p, n, bins, place(narrowed(starts, bins + 1), (bins + 1) * 4), found);
  CHECK(holds(p, expected, n * sizeof *p));
  CHECK(holds(found, counts, bins * sizeof *found));
}

static void weigh_at(int64_t bins, spread how) {
  const int64_t *starts = make_starts(bins, how);
  const int64_t n = starts[bins] + 2;
  const int32_t weight[] = {3, -5};
  int32_t *v = host(2 * n * sizeof *v);
  int16_t *bin = random_bytes(n * sizeof *bin);
  int64_t *total = host(bins * sizeof *total);
  for (int64_t i = 0; i < 2 * n; i++)
    v[i] = (int32_t)random_below(1000);
  for (int64_t b = 0; b < bins; b++)
    total[b] = b;
  int16_t *found_bin = place(bin, n * sizeof *bin);
  int64_t *found_total = place(total, bins * sizeof *total);
  for (int64_t b = 0; b < bins; b++) {
    for (int64_t i = starts[b]; i < starts[b + 1]; i++) {
      total[b] += 3 * v[2 * i] - 5 * v[2 * i + 1];
      bin[i] = (int16_t)b;
    }
  }
  OK(test_cells_weigh_i64, found_total, place(v, 2 * n * sizeof *v), found_bin, n, bins,
     place(starts, (bins + 1) * sizeof *starts), place(weight, sizeof weight));
  CHECK(holds(found_bin, bin, n * sizeof *bin));
  CHECK(holds(found_total, total, bins * sizeof *total));
}

static void each_spread(void (*run)(int64_t bins, spread how)) {
  const int64_t counts[] = {0, 1, 33, 8192, 8193, 70000};
  for (size_t i = 0; i < COUNT(counts); i++) {
    for (spread how = EVEN; how < SPREADS; how++, release()) {
      describe("%d bins, spread %d", (int)counts[i], (int)how);
      run(counts[i], how);
    }
  }
}

static void records_are_visited_once(void) { each_spread(reverse_at); }

/* The GPU's warps then draw tickets, from a counter that the call before must leave at zero. */
static void many_large_bins(void) {
  for (int round = 0; round < 2; round++, release())
    reverse_at(90000, FULL);
}

static void separate_arrays(void) { each_spread(weigh_at); }

static void no_records(void) {
  const int32_t zeros[4] = {0};
  int32_t *count = blank(3 * sizeof *count);
  OK(test_cells_reverse_i32, NULL, 0, 3, place(zeros, sizeof zeros), count);
  CHECK(holds(count, zeros, 3 * sizeof *count));
}

static void bad_starts_write_nothing(void) {
  const int64_t bad[][4] = {{0, 5, 4, 9}, {-1, 2, 4, 9}, {0, 2, 4, 10}, {0, 2, 4, (1LL << 32) + 9}};
  const speck *input = random_bytes(9 * sizeof *input);
  const int32_t before[] = {7, 8, 9};
  speck *p = place(input, 9 * sizeof *p);
  int32_t *count = place(before, sizeof before);
  for (size_t i = 0; i < COUNT(bad); i++)
    REFUSED(TENON_ERROR_DATA, "'starts' must rise", test_cells_reverse_i64, p, 9, 3,
            place(bad[i], sizeof bad[i]), count);
  CHECK(holds(p, input, 9 * sizeof *p));
  CHECK(holds(count, before, sizeof before));
}

static void one_bad_start_among_many_is_found(void) {
  const int64_t places[][2] = {{8192, 0}, {8192, 257}, {8192, 5121}, {8192, 8192}, {9000, 8999}};
  for (size_t i = 0; i < COUNT(places); i++, release()) {
    const int64_t bins = places[i][0];
    int64_t *starts = make_starts(bins, EVEN);
    const int64_t n = starts[bins];
    const speck *input = random_bytes(n * sizeof *input);
    speck *p = place(input, n * sizeof *p);
    char cause[100];
    starts[places[i][1]] = i % 2 ? n + 1 : -1;
    (void)snprintf(cause, sizeof cause, "has %d at position %d", (int)starts[places[i][1]],
                   (int)places[i][1]);
    REFUSED(TENON_ERROR_DATA, cause, test_cells_reverse_i32, p, n, bins,
            place(narrowed(starts, bins + 1), (bins + 1) * 4), blank(bins * 4));
    CHECK(holds(p, input, n * sizeof *p));
  }
}

const test tests[] = {TEST(records_are_visited_once),
                      TEST(many_large_bins),
                      TEST(separate_arrays),
                      TEST(no_records),
                      TEST(bad_starts_write_nothing),
                      TEST(one_bad_start_among_many_is_found),
                      {0}};
