/* Sorting structs by their declared keys. */
#include "particles.h"

static void every_shape_of_key(void) {
  for (key_shape shape = 0; shape < KEY_SHAPES; shape++)
    EACH_SIZE (n) {
      describe("shape %d, n = %d", (int)shape, (int)n);
      CHECK_KEY(loc, shape, n);
    }
}

static void keys_of_several_members(void) {
  EACH_SIZE (n) {
    CHECK_KEY(fastest, CELLS, n);
    CHECK_KEY(fastest, SORTED, n);
    CHECK_KEY(wide, FULL_RANGE, n);
  }
}

/* More records than the GPU moves in one round, and more keys than it sorts in one launch. */
static void millions_of_records(void) {
  const key_shape shapes[] = {DRIFT, CELLS, ROTATED};
  for (size_t s = 0; s < COUNT(shapes); s++, release()) {
    const int64_t n = on_device && s < 2 ? PAST_SHARED_MEMORY : 450001;
    CHECK_KEY(loc, shapes[s], n);
  }
  CHECK_KEY(fastest, CELLS, on_device ? PAST_SHARED_MEMORY : 0);
}

static int by_first_byte(const void *a, const void *b) {
  return COMPARE(*(const uint8_t *)a, *(const uint8_t *)b);
}

#define CHECK_SIZE(size)                                                                           \
  for (size_t trial = 0; trial < 6; trial++, release()) {                                          \
    const int64_t counts[] = {9, 700, (on_device ? 30000000 : 3000000) / ((size) + 12)};           \
    const int64_t n = counts[trial / 2];                                                           \
    const size_t skew = trial % 2 * ((size) % 4 ? 1 : 4);                                          \
    describe("%d bytes, %d off alignment, n = %d", size, (int)skew, (int)n);                       \
    const void *input = random_bytes(n * (size));                                                  \
    const void *sorted = gathered(input, size, reference_order(input, size, n, by_first_byte), n); \
    void *a = place_skewed(input, n * (size), skew);                                               \
    void *out = blank(n * (size));                                                                 \
    OK(test_records_bytes##size##_sort_by_k_into, a, out, n);                                      \
    OK(test_records_bytes##size##_sort_by_k, a, n);                                                \
    CHECK(holds(a, sorted, n *(size)) && holds(out, sorted, n * (size)));                          \
  }

static void any_size_and_alignment(void) {
  CHECK_SIZE(1)
  CHECK_SIZE(3)
  CHECK_SIZE(13)
  CHECK_SIZE(20)
  CHECK_SIZE(200)
  CHECK_SIZE(384)
  CHECK_SIZE(4096)
  CHECK_SIZE(5000)
}

static void by_a_separate_key_array(void) {
  EACH_SIZE (n) {
    const particle *input = make_particles(CELLS, n);
    int32_t *keys = host(n * 4);
    for (int64_t i = 0; i < n; i++)
      keys[i] = shaped_key(DRIFT, i, n);
    const int64_t *order = reference_order(keys, 4, n, by_int32);
    int32_t *placed_keys = place(keys, n * 4);
    particle *a = place_skewed(input, n * sizeof *a, 8);
    OK(test_records_particle_sort_by_key_i32, placed_keys, a, n);
    CHECK(holds(placed_keys, gathered(keys, 4, order, n), n * 4));
    CHECK(holds(a, gathered(input, sizeof *a, order, n), n * sizeof *a));
  }
}

const test tests[] = {TEST(every_shape_of_key),      TEST(keys_of_several_members),
                      TEST(millions_of_records),     TEST(any_size_and_alignment),
                      TEST(by_a_separate_key_array), {0}};
