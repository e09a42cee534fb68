/* Running out of memory, at each allocation of each operation. */
#include "core/call.h"
#include "particles.h"
#include "stand_ins.h"
#include "test_formulas.h"

enum { N = 17003, BINS = N / 20 + 1 };

/* Every argument of every operation, so that one comparison covers them all. */
typedef struct arena {
  particle parts[N], other_parts[N];
  double x[3 * N], y[N];
  int64_t kept, total;
  int32_t keys[N], sorted[N], order[N], found[N], starts[BINS + 1], found_starts[BINS + 1];
  float small[N], table[200];
  int8_t kinds[N];
  bool mask[N], truth;
} arena;

static const arena *make_arena(void) {
  arena *a = random_bytes(sizeof *a);
  memcpy(a->parts, make_particles(CELLS, N), sizeof a->parts);
  for (int32_t i = 0; i < N; i++) {
    a->parts[i].pos.x = a->x[i] = (double)random_below(1000);
    a->keys[i] = a->parts[i].loc;
    a->sorted[i] = i / 20;
    a->order[i] = (int32_t)(i * INT64_C(7919) % N);
    a->small[i] = a->table[i % 200] = (float)(i % 100);
    a->mask[i] = random_below(2);
  }
  for (int32_t b = 0; b <= BINS; b++)
    a->starts[b] = b < BINS ? 20 * b : N;
  return a;
}

#define CLOUD a->keys, a->x, a->y, N, 1, a->small, 1, a->parts, a->kinds
#define ATOMS (atom *)a->parts

/* clang-format off */
#define OPERATIONS(X) \
  X(tenon_sort_i32, a->keys, N) \
  X(tenon_sort_f64, a->x, N) \
  X(tenon_sort_by_key_i32_f64, a->keys, a->x, N) \
  X(tenon_order_i32_i32, a->keys, a->found, N) \
  X(tenon_bin_i32_i32, a->keys, N, 0, BINS, a->found_starts, a->found, NULL) \
  X(tenon_offsets_i32_i32, a->sorted, N, 0, BINS, a->found_starts, NULL) \
  X(tenon_lower_bound_i32_i32, a->sorted, a->keys, a->found, N, N) \
  X(tenon_upper_bound_i32_i32, a->sorted, a->keys, a->found, N, N) \
  X(tenon_is_sorted_i32, a->keys, N, &a->truth) \
  X(tenon_invert_i32, a->order, a->found, N) \
  X(tenon_remove_i32, a->keys, N, 7, &a->kept) \
  X(tenon_unique_i32, a->sorted, N, &a->kept) \
  X(tenon_where_b8_i32, a->mask, a->found, N, N, &a->kept) \
  X(tenon_exclusive_scan_i32, a->keys, a->keys, N, 0) \
  X(tenon_inclusive_scan_f64, a->x, a->y, N, 0) \
  X(tenon_sum_i32, a->keys, N, &a->total) \
  X(tenon_count_b8, a->mask, N, &a->total) \
  X(tenon_minval_f64, a->x, N, a->y) \
  X(tenon_maxval_f64, a->x, N, a->y) \
  X(tenon_minloc_f64, a->x, N, &a->total) \
  X(tenon_maxloc_f64, a->x, N, &a->total) \
  X(tenon_sum_bins_f64_i32, a->x, N, BINS, a->starts, a->y) \
  X(tenon_sum_by_key_i32_f64, a->sorted, a->x, a->found, a->y, N, N, &a->kept) \
  X(test_records_particle_sort_by_loc, a->parts, N) \
  X(test_records_particle_sort_by_wide, a->parts, 900) \
  X(test_records_particle_sort_by_fastest_into, a->parts, a->other_parts, N) \
  X(test_records_particle_sort_by_key_i32, a->keys, a->parts, N) \
  X(test_records_particle_bin_by_loc_i32, a->parts, N, 3, BINS, a->found_starts, a->found, &a->kept) \
  X(test_records_particle_permute_i32, a->order, a->parts, N) \
  X(test_records_particle_gather_i32, a->order, a->parts, a->other_parts, N, N) \
  X(test_records_particle_scatter_i32, a->order, a->parts, a->other_parts, N, N) \
  X(test_records_particle_compact_b8, a->mask, a->parts, N, &a->kept) \
  X(test_records_cloud_sort_by_cell, CLOUD, N) \
  X(test_formulas_atom_sort_by_slab, ATOMS, N, 2.5) \
  X(test_formulas_atom_count_of_heavy, ATOMS, N, &a->total) \
  X(test_formulas_square, a->small, (float *)a->found, N) \
  X(test_formulas_look_texture, (uint32_t *)a->order, a->small, N, (pair *)a->table, (odd *)a->kinds, 50)
/* clang-format on */

#define DEFINE(function, ...)                                                                      \
  static tenon_status run_##function(arena *a) { return CALL(function, __VA_ARGS__); }
OPERATIONS(DEFINE)

#define LIST(function, ...) {#function, run_##function},
static const struct operation {
  const char *name;
  tenon_status (*run)(arena *a);
} operations[] = {OPERATIONS(LIST)};

/* Returns whether the operation got as far as that allocation. */
static bool survives(const struct operation *operation, const arena *input, const arena *expected,
                     int successes, bool for_good) {
  describe("%s, failing after %d%s", operation->name, successes, for_good ? " for good" : "");
  arena *a = place(input, sizeof *a);
  renew_context();
  const int live = live_allocations();
  fail_after(successes, for_good);
  const tenon_status status = operation->run(a);
  const bool failed = stop_failing();
  /* A call may also find a way to do with less. */
  if (status != TENON_OK) {
    CHECK(failed && status == TENON_ERROR_MEMORY && strstr(tenon_last_error(), "memory"));
    CHECK(holds(a, input, sizeof *a));
    CHECK(operation->run(a) == TENON_OK);
  }
  CHECK(holds(a, expected, sizeof *a));
  renew_context();
  CHECK(live_allocations() == live);
  return failed;
}

static void each_allocation_fails_in_turn(void) {
  int failures = 0;
  for (size_t o = 0; o < COUNT(operations); o++, release()) {
    const arena *input = make_arena();
    arena *a = place(input, sizeof *a);
    describe("%s", operations[o].name);
    CHECK(operations[o].run(a) == TENON_OK);
    const arena *expected = fetch(a, sizeof *a);
    for (int for_good = 0; for_good < 2; for_good++)
      for (int successes = 0; survives(&operations[o], input, expected, successes, for_good);)
        successes++, failures++;
  }
  CHECK(failures > (int)COUNT(operations));
}

static void contexts_arrays_and_pins_fail_cleanly(void) {
  char *own = host(1 << 16);
  tenon_context *made = NULL;
  void *memory = own;
  const int live = live_allocations();
  fail_after(0, true);
  CHECK(tenon_context_create(&made) == TENON_ERROR_MEMORY && !made);
  CHECK(tenon_allocate(&memory, 100) == TENON_ERROR_MEMORY && !memory);
  CHECK(stop_failing());
  /* The middle is pinned already, so the whole takes two ranges. */
  for (int successes = 0, failed = on_gpu; failed; successes++) {
    CHECK(tenon_pin(own + 20000, 20000) == TENON_OK);
    const int before = live_allocations();
    fail_after(successes, true);
    const tenon_status status = tenon_pin(own, 1 << 16);
    failed = stop_failing();
    CHECK(failed ? status == TENON_ERROR_MEMORY && live_allocations() == before
                 : status == TENON_OK);
    CHECK(tenon_unpin(own, 1 << 16) == TENON_OK);
  }
  CHECK(live_allocations() == live);
}

static void the_cache_gives_memory_back_before_it_fails(void) {
  const int64_t n = 200000;
  if (!ctx)
    return;
  const particle *input = make_particles(CELLS, n);
  const void *sorted =
      gathered(input, sizeof *input, reference_order(input, sizeof *input, n, by_loc), n);
  particle *a = place(input, n * sizeof *a);
  particle *small = place(input, n * sizeof *a);
  tenon_stats full, now;
  renew_context();
  OK(test_records_particle_sort_by_loc, small, n);
  CHECK(tenon_context_stats(ctx, &full) == TENON_OK && tenon_context_trim(ctx) == TENON_OK);

  /* Room for the larger call only once the smaller one's scratch is gone, and for no headroom. */
  allow_more_bytes((size_t)full.largest_need + 4096);
  OK(test_records_particle_sort_by_loc, small, n / 2);
  OK(test_records_particle_sort_by_loc, a, n);
  CHECK(stop_failing() && holds(a, sorted, n * sizeof *a));
  CHECK(tenon_context_stats(ctx, &now) == TENON_OK && now.bytes_held >= full.largest_need);

  /* With less, the sort is frugal, and does not ask again. */
  CHECK(tenon_context_trim(ctx) == TENON_OK && tenon_copy(input, a, n * sizeof *a) == TENON_OK);
  allow_more_bytes((size_t)n * (24 + (on_gpu == on_device ? 0 : sizeof *a)));
  OK(test_records_particle_sort_by_loc, a, n);
  CHECK(tenon_context_stats(ctx, &full) == TENON_OK && holds(a, sorted, n * sizeof *a));
  OK(test_records_particle_sort_by_loc, a, n - 1000);
  CHECK(stop_failing() && tenon_context_stats(ctx, &now) == TENON_OK &&
        now.allocations == full.allocations);
}

static void a_long_run_holds_little_more_than_it_needs(void) {
  const int calls = 100000;
  if (!ctx || on_gpu != on_device)
    return;
  arena *a = place(make_arena(), sizeof *a);
  renew_context();
  tenon_stats stats = {0};
  int wrong = 0;
  for (int call = 0; call < calls; call++) {
    /* Most calls are small, so that the test is quick, and the largest grow to the arrays' size. */
    const int64_t reach = 20 + (int64_t)(N - 20) * call / calls;
    const int64_t n = 1 + (int64_t)random_below(call % 100 ? 20 + reach / 100 : reach);
    const tenon_status status =
        call % 3 == 0
            ? test_records_particle_sort_by_loc_into_cached(ctx, a->parts, a->other_parts, n)
        : call % 3 == 1
            ? test_records_particle_compact_b8_cached(ctx, a->mask, a->parts, n, &a->kept)
            : tenon_order_i32_i32_cached(ctx, a->keys, a->found, n);
    wrong += status != TENON_OK || tenon_context_stats(ctx, &stats) != TENON_OK ||
             2 * stats.bytes_held > 3 * stats.largest_need;
  }
  CHECK(settle(TENON_OK) == TENON_OK && wrong == 0);
  CHECK(stats.largest_need > 8 * (int64_t)N && stats.allocations < 40);
}

static void take_more_than_planned(tenon_call *call) {
  {
    TENON_SCRATCH_SCOPE(call);
    tenon_scratch(call, 1000);
  }
  tenon_scratch(call, *(const size_t *)call->request->state * (tenon_is_planning(call) ? 0 : 1));
}

/* The cache's headroom would hide it. */
static void a_run_may_not_take_more_than_its_plan(void) {
  const tenon_array a = tenon_vector(0, TENON_READ, TENON_U8, blank(1), 1, 1);
  size_t bytes = 1024;
  const tenon_request request = {{take_more_than_planned}, "greedy(a)", NULL, 0, 1, &a, &bytes};
  CHECK(tenon_run(ctx ? ctx : tenon_plain(), &request) == TENON_OK);
  bytes++;
  CHECK(tenon_run(ctx ? ctx : tenon_plain(), &request) == TENON_ERROR_INTERNAL);
}

/* CUDA takes memory to load a kernel, which must not fail once a call has written. */
static void the_plan_loads_every_later_kernel(void) {
  for (size_t o = 0; o < COUNT(operations); o++, release()) {
    arena *a = place(make_arena(), sizeof *a);
    describe("%s", operations[o].name);
    renew_context();
    forget_kernels();
    CHECK(operations[o].run(a) == TENON_OK && kernels_loaded_late() == 0);
  }
}

const test tests[] = {TEST(a_run_may_not_take_more_than_its_plan),
                      TEST(the_plan_loads_every_later_kernel),
                      TEST(each_allocation_fails_in_turn),
                      TEST(contexts_arrays_and_pins_fail_cleanly),
                      TEST(the_cache_gives_memory_back_before_it_fails),
                      TEST(a_long_run_holds_little_more_than_it_needs),
                      {0}};
