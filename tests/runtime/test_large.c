/* Counts past 2^31 and arrays past 4 GiB. They need a GPU with 64 GiB, and as much host memory. */
#include "particles.h"

static void more_keys_than_an_int_holds(void) {
  const int64_t n = (INT64_C(1) << 31) + 12345;
  if (!ctx || !on_device)
    return;
  uint8_t *input = random_bytes(n);
  int64_t counts[256] = {0};
  uint64_t expected = 0, sum = 0;
  for (int64_t i = 0; i < n; i++) {
    counts[input[i]]++;
    expected += input[i];
  }
  uint8_t *a = place(input, n);
  int64_t *starts = blank(257 * sizeof *starts);
  int64_t kept = 0, top = 0;
  OK(tenon_sum_u8, a, n, &sum);
  OK(tenon_bin_u8_i64, a, n, 0, 256, starts, NULL, NULL);
  OK(tenon_maxloc_u8, a, n, &top);
  CHECK(sum == expected && top == n - counts[255]);

  const int64_t *found = fetch(starts, 257 * sizeof *starts);
  for (int64_t value = 0, at = 0; value < 256; at += counts[value++]) {
    memset(input + at, (int)value, counts[value]);
    CHECK(found[value] == at && found[value + 1] == at + counts[value]);
  }
  CHECK(holds(a, input, n));
  OK(tenon_remove_u8, a, n, 0, &kept);
  CHECK(kept == n - counts[0] && holds(a, input + counts[0], kept));
  CHECK(tenon_context_trim(ctx) == TENON_OK);
}

static void more_than_4_gib_of_records(void) {
  const int64_t n = 70000001;
  if (!ctx || !on_device)
    return;
  const particle *input = make_particles(REVERSED, n);
  particle *a = place(input, n * sizeof *a);
  OK(test_records_particle_sort_by_loc, a, n);
  const unsigned char *sorted = fetch(a, n * sizeof *a);
  int64_t wrong = 0;
  for (int64_t i = 0; i < n; i++)
    wrong +=
        memcmp(sorted + i * sizeof *a, (const unsigned char *)&input[n - 1 - i], sizeof *a) != 0;
  CHECK(wrong == 0);
}

const test tests[] = {TEST(more_keys_than_an_int_holds), TEST(more_than_4_gib_of_records), {0}};
