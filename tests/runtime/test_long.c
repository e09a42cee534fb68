/* The paths that only arrays of millions take. */
#include <complex.h>

#include "particles.h"

/* These take long, so only cached calls on the engine's own memory run them. */
static bool is_wanted(void) { return ctx && on_gpu == on_device; }

/* The stable order of keys below 256. */
static int64_t *order_of_bytes(const uint8_t *keys, int64_t stride, int64_t n) {
  int64_t next[257] = {0};
  int64_t *order = host(n * sizeof *order);
  for (int64_t i = 0; i < n; i++)
    next[keys[i * stride] + 1]++;
  for (int key = 0; key < 256; key++)
    next[key + 1] += next[key];
  for (int64_t i = 0; i < n; i++)
    order[next[keys[i * stride]]++] = i;
  return order;
}

/* Past what the GPU moves in one round, or the CPU keeps in its cache. */
static int64_t records_with_a_head(int64_t size) {
  return (on_device ? 36 << 20 : 24 << 20) / size | 1;
}

/* Scattered keys come before and after nearly sorted ones, so a stale head would show. */
static void records_are_saved_as_their_keys_are_read(void) {
  const key_shape shapes[] = {CELLS, DRIFT, REVERSED, ROTATED, SHUFFLED_BLOCKS, INFLOW, SPECIES};
  const int64_t n = records_with_a_head(sizeof(particle));
  for (size_t s = 0; is_wanted() && s < COUNT(shapes); s++, release()) {
    describe("shape %d", (int)shapes[s]);
    particle *input = random_bytes(n * sizeof *input);
    for (int64_t i = 0; i < n; i++)
      input[i].loc = shaped_key(shapes[s], i, n);
    const int64_t *order = reference_order(input, sizeof *input, n, by_loc);
    particle *a = place_skewed(input, n * sizeof *a, shapes[s] == ROTATED ? 8 : 0);
    int32_t *starts = blank(2 * sizeof *starts);
    REFUSED(TENON_ERROR_DATA, "outside", test_records_particle_bin_by_loc_i32, a, n, 0, 1, starts,
            NULL, NULL);
    CHECK(holds(a, input, n * sizeof *a));
    OK(test_records_particle_sort_by_loc, a, n);
    CHECK(holds(a, gathered(input, sizeof *a, order, n), n * sizeof *a));
  }
}

#define CHECK_BYTES(size, skew)                                                                    \
  for (int once = is_wanted(); once; once = 0, release()) {                                        \
    const int64_t n = records_with_a_head(size);                                                   \
    describe("%d bytes, skewed by %d", size, skew);                                                \
    const uint8_t *input = random_bytes(n * (size));                                               \
    void *a = place_skewed(input, n * (size), skew);                                               \
    OK(test_records_bytes##size##_sort_by_k, a, n);                                                \
    CHECK(holds(a, gathered(input, size, order_of_bytes(input, size, n), n), n *(size)));          \
  }

static void so_are_records_of_awkward_sizes(void) {
  CHECK_BYTES(13, 0)
  CHECK_BYTES(20, 0)
  CHECK_BYTES(20, 1)
  CHECK_BYTES(37, 0)
  CHECK_BYTES(200, 0)
}

/* On the GPU one pass over four bits sorts these, or just fails to. */
static void keys_of_very_few_bits(void) {
  static const struct {
    int32_t count, apart;
  } cases[] = {{2, 1}, {15, 1}, {16, 1}, {4, 4}, {17, 1}};
  const int64_t n = 3200003;
  for (size_t c = 0; is_wanted() && on_device && c < COUNT(cases); c++, release()) {
    describe("%d keys, %d apart", cases[c].count, cases[c].apart);
    int32_t *keys = host(n * sizeof *keys);
    token *tokens = host(n * sizeof *tokens);
    for (int64_t i = 0; i < n; i++) {
      keys[i] = (int32_t)random_below(cases[c].count) * cases[c].apart;
      tokens[i] = (token){keys[i], (int32_t)i};
    }
    const int64_t *order = order_of_bytes((const uint8_t *)keys, sizeof *keys, n);
    const void *sorted_keys = gathered(keys, sizeof *keys, order, n);
    const void *sorted_tokens = gathered(tokens, sizeof *tokens, order, n);
    int32_t *alone = place(keys, n * 4), *paired = place(keys, n * 4), *found = blank(n * 4);
    void *values = place(tokens, n * 8);
    OK(tenon_order_i32_i32, alone, found, n);
    CHECK(holds(alone, keys, n * 4) && holds(found, narrowed(order, n), n * 4));
    OK(tenon_sort_i32, alone, n);
    OK(tenon_sort_by_key_i32_f64, paired, values, n);
    CHECK(holds(alone, sorted_keys, n * 4) && holds(paired, sorted_keys, n * 4));
    CHECK(holds(values, sorted_tokens, n * 8));

    token *a = place(tokens, n * 8), *out = blank(n * 8);
    const int64_t bins = (int64_t)cases[c].count * cases[c].apart;
    OK(test_records_token_sort_by_loc_into, a, out, n);
    CHECK(holds(a, tokens, n * 8) && holds(out, sorted_tokens, n * 8));
    int32_t *starts = blank((bins + 1) * 4);
    OK(test_records_token_bin_by_loc_i32, a, n, 0, bins, starts, NULL, blank(8));
    CHECK(holds(a, sorted_tokens, n * 8) && holds(starts + bins, &(int32_t){(int32_t)n}, 4));
  }
}

/* The short cut gives up late on these, and hands them to a sort of its choice. */
static void drifting_keys_that_crowd_a_tile(void) {
  const int64_t n = 2600001;
  if (!is_wanted() || !on_device)
    return;
  int32_t *keys = host(n * sizeof *keys);
  for (int64_t i = 0; i < n; i++)
    keys[i] = i % 100 ? shaped_key(DRIFT, i, n) + 900 : 7777;
  int32_t *found = blank(n * sizeof *found);
  OK(tenon_order_i32_i32, place(keys, n * sizeof *keys), found, n);
  CHECK(holds(found, narrowed(reference_order(keys, sizeof *keys, n, by_int32), n), n * 4));
}

/* Terms are whole numbers, so that every order of adding gives the exact answer. */
#define CHECK_SCANS(suffix, T, Sum, n, term)                                                       \
  for (size_t skew = 0; is_wanted() && skew <= sizeof(T); skew += sizeof(T), release()) {          \
    describe(#suffix ", skewed by %d", (int)skew);                                                 \
    T *input = host((n) * sizeof(T));                                                              \
    T *running = host(((n) + 1) * sizeof(T));                                                      \
    Sum sum = running[0] = 7;                                                                      \
    for (int64_t i = 0; i < (n); i++)                                                              \
      running[i + 1] = (T)(sum += input[i] = (T)(term));                                           \
    T *a = place_skewed(input, (n) * sizeof(T), skew);                                             \
    T *out = blank((n) * sizeof(T));                                                               \
    OK(tenon_exclusive_scan_##suffix, a, out, n, 7);                                               \
    OK(tenon_inclusive_scan_##suffix, a, a, n, 7);                                                 \
    CHECK(holds(out, running, (n) * sizeof(T)) && holds(a, running + 1, (n) * sizeof(T)));         \
  }

static void scans_that_read_once(void) {
  if (!on_device)
    return;
  CHECK_SCANS(u8, uint8_t, uint64_t, 6100003, random_below(256))
  CHECK_SCANS(f32, float, double, 6100002, random_below(1000))
  CHECK_SCANS(f64, double, double, 9000001, random_below(1000))
  CHECK_SCANS(c128, tenon_complex128, tenon_complex128, 1600001, (double)random_below(9) + I)
}

/* Runs from one element to many tiles long, in more than 32 x 32 tiles. */
static void sums_of_long_runs(void) {
  const int64_t n = on_device ? 9000001 : 300001;
  if (!is_wanted())
    return;
  int32_t *keys = host(n * 4), *unique = host(n * 4), *values = random_bytes(n * 4);
  int64_t *sums = host(n * 8), runs = 0;
  for (int64_t i = 0; i < n; runs++)
    for (uint64_t left = random_below(UINT64_C(1) << random_below(19)) + 1; left > 0 && i < n;
         left--, i++) {
      keys[i] = unique[runs] = (int32_t)(runs % 3);
      sums[runs] += values[i];
    }
  void *found = blank(n * 4), *found_sums = blank(n * 8);
  int64_t kept = -1;
  OK(tenon_sum_by_key_i32_i32, place(keys, n * 4), place(values, n * 4), found, found_sums, n, n,
     &kept);
  CHECK(kept == runs && holds(found, unique, runs * 4) && holds(found_sums, sums, runs * 8));
}

const test tests[] = {TEST(records_are_saved_as_their_keys_are_read),
                      TEST(so_are_records_of_awkward_sizes),
                      TEST(keys_of_very_few_bits),
                      TEST(drifting_keys_that_crowd_a_tile),
                      TEST(scans_that_read_once),
                      TEST(sums_of_long_runs),
                      {0}};
