/* Counts past 2^31 and arrays past 4 GiB. They need 64 GiB of the engine's memory. */
#include "particles.h"

/* These take long, so only the cached form runs them. */
static bool is_main_pass(void) { return ctx && !is_streamed && on_gpu == on_device; }

/* First, while CUDA has loaded no kernel: it needs memory for those too. */
static void a_full_gpu_loses_nothing(void) {
  enum { N = 50000, MOST_BLOCKS = 256 };
  if (!on_device || ctx)
    return;
  const particle *input = make_particles(CELLS, N);
  const int32_t *keys = random_bytes(N * sizeof *keys);
  const int64_t *order = reference_order(keys, sizeof *keys, N, by_int32);
  particle *a = place(input, N * sizeof *a);
  int32_t *placed_keys = place(keys, N * sizeof *keys);
  tenon_context *own = NULL;
  CHECK(tenon_context_create(&own) == TENON_OK && tenon_context_reserve(own, 8 << 20) == TENON_OK);
  void *blocks[MOST_BLOCKS];
  int count = 0;
  for (int64_t size = INT64_C(1) << 36; size >= 1 << 16 && count < MOST_BLOCKS;)
    if (tenon_allocate(&blocks[count], size) == TENON_OK)
      count++;
    else
      size /= 2;
  tenon_status status;
  while ((status = test_records_particle_sort_by_key_i32_cached(own, placed_keys, a, N)) ==
             TENON_ERROR_MEMORY &&
         count > 0) {
    CHECK(holds(a, input, N * sizeof *a) && holds(placed_keys, keys, N * sizeof *keys));
    CHECK(tenon_free(blocks[--count]) == TENON_OK);
  }
  CHECK(status == TENON_OK && holds(a, gathered(input, sizeof *a, order, N), N * sizeof *a));
  while (count > 0)
    CHECK(tenon_free(blocks[--count]) == TENON_OK);
  tenon_context_destroy(own);
}

static void more_keys_than_an_int_holds(void) {
  const int64_t n = (INT64_C(1) << 31) + 12345;
  if (!is_main_pass())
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
  uint64_t *sums = blank(256 * sizeof *sums), expected_sums[256];
  for (int value = 0; value < 256; value++)
    expected_sums[value] = value * counts[value];
  OK(tenon_sum_by_key_u8_u8, a, a, blank(256), sums, n, 256, &kept);
  CHECK(kept == 256 && holds(sums, expected_sums, sizeof expected_sums));
  OK(tenon_remove_u8, a, n, 0, &kept);
  CHECK(kept == n - counts[0] && holds(a, input + counts[0], kept));
  CHECK(tenon_context_trim(ctx) == TENON_OK);
}

/* Whether the records are the input's, in stable order. Each one's tag is its place in the input.
 */
static bool are_sorted(const particle *placed, const particle *input, int64_t n) {
  const particle *a = fetch(placed, n * sizeof *a);
  int64_t wrong = 0;
  for (int64_t i = 0; i < n; i++) {
    const bool follows = i == 0 || by_loc(&a[i - 1], &a[i]) < 0 ||
                         (a[i - 1].loc == a[i].loc && a[i - 1].tag < a[i].tag);
    wrong += !follows || a[i].tag < 0 || a[i].tag >= n ||
             memcmp((const char *)&a[i], (const char *)&input[a[i].tag], sizeof *a) != 0;
  }
  return wrong == 0;
}

/* Returns the scratch that the sort needed. */
static int64_t check_sort(key_shape shape, int64_t n, int64_t limit) {
  describe("shape %d, n = %d, limit %lld", (int)shape, (int)n, (long long)limit);
  particle *input = random_bytes(n * sizeof *input);
  for (int64_t i = 0; i < n; i++) {
    input[i].loc = shaped_key(shape, i, n);
    input[i].tag = (int32_t)i;
  }
  particle *a = place(input, n * sizeof *a);
  tenon_stats stats = {0};
  renew_context();
  CHECK(tenon_context_set_limit(ctx, limit) == TENON_OK);
  OK(test_records_particle_sort_by_loc, a, n);
  CHECK(are_sorted(a, input, n) && tenon_context_stats(ctx, &stats) == TENON_OK);
  release();
  renew_context();
  return stats.largest_need;
}

static void more_than_4_gib_of_records(void) {
  const int64_t n = 70000001;
  if (is_main_pass()) {
    check_sort(REVERSED, n, 0);
    check_sort(INFLOW, n, 24 * n);
  }
}

static void memory_grows_with_the_count(void) {
  if (is_main_pass())
    CHECK(check_sort(DRIFT, 100000000, 0) <= check_sort(CELLS, 10000000, 0) * 21 / 2);
}

const test tests[] = {TEST(a_full_gpu_loses_nothing),
                      TEST(more_keys_than_an_int_holds),
                      TEST(more_than_4_gib_of_records),
                      TEST(memory_grows_with_the_count),
                      {0}};
