/* Machines whose driver or GPU does not suit the build. */
#include <cuda_runtime_api.h>

#include "particles.h"
#include "stand_ins.h"

static const int32_t input[] = {3, 1, 2};
static const int32_t sorted[] = {1, 2, 3};

/* The last pass on a GPU insists on that engine. */
static bool may_choose_engine(void) { return on_gpu == on_device; }

static void with_no_driver_or_no_gpu_calls_run_on_the_cpu(void) {
  const struct pretence machines[] = {{cudaErrorInsufficientDriver, 0}, {cudaErrorNoDevice, 13000}};
  for (size_t m = 0; m < COUNT(machines); m++) {
    int32_t a[] = {3, 1, 2};
    pretence = machines[m];
    CHECK(!tenon_has_gpu());
    renew_context();
    if (may_choose_engine())
      CHECK(CALL(tenon_sort_i32, a, 3) == TENON_OK && memcmp(a, sorted, sizeof a) == 0);
    else
      REFUSED(TENON_ERROR_ENGINE, "no GPU was found", tenon_sort_i32, a, 3);
    pretence = (struct pretence){0};
  }
}

static void an_old_driver_is_an_error_that_says_what_to_do(void) {
  int32_t a[] = {3, 1, 2};
  void *memory = NULL;
  pretence = (struct pretence){cudaErrorInsufficientDriver, 11040};
  renew_context();
  REFUSED(TENON_ERROR_CUDA, "update the NVIDIA driver", tenon_sort_i32, a, 3);
  CHECK(strstr(tenon_last_error(), "TENON_ENGINE=cpu") && memcmp(a, input, sizeof a) == 0);
  CHECK(tenon_allocate(&memory, 8) == TENON_ERROR_CUDA && !memory);
  if (ctx) {
    CHECK(tenon_context_set_engine(ctx, TENON_ENGINE_CPU) == TENON_OK);
    CHECK(CALL(tenon_sort_i32, a, 3) == TENON_OK && memcmp(a, sorted, sizeof a) == 0);
  }
  pretence = (struct pretence){0};
  renew_context();
}

static void a_build_for_another_gpu_is_an_error_that_says_what_to_do(void) {
  const int64_t n = on_gpu ? 50000 : 0;
  const particle *records = make_particles(CELLS, n);
  particle *a = place(records, n * sizeof *a);
  pretence.launch_error = cudaErrorNoKernelImageForDevice;
  if (on_gpu)
    REFUSED(TENON_ERROR_CUDA, "-Dgpu_arch=native", test_records_particle_sort_by_loc, a, n);
  pretence = (struct pretence){0};
  CHECK(holds(a, records, n * sizeof *a));
  OK(test_records_particle_sort_by_loc, a, n);
}

static void memory_on_another_gpu_is_refused(void) {
  if (!on_device)
    return;
  int32_t *here = place(input, sizeof input);
  int32_t *there = place(input, sizeof input);
  int64_t sum = 0;
  OK(tenon_sum_i32, here, 3, &sum);
  pretence.on_next_gpu = there;
  REFUSED(TENON_ERROR_ENGINE, "'a' is on GPU 1", tenon_sort_by_key_i32_i32, here, there, 3);
  if (ctx)
    REFUSED(TENON_ERROR_ENGINE, "but the context is on GPU 0", tenon_sort_i32, there, 3);
  pretence = (struct pretence){0};
  CHECK(holds(here, input, sizeof input) && holds(there, input, sizeof input));
}

/* With the multiprocessors and shared memory of a GTX 1650, and then of an RTX 3050. */
static void a_small_gpu_sorts_too(void) {
  const struct pretence cards[] = {{.multiprocessors = 14, .shared_bytes = 64 << 10},
                                   {.multiprocessors = 20, .shared_bytes = 99 << 10}};
  const int64_t counts[] = {3000, 9001, 100003, 800011};
  for (size_t trial = 0; ctx && on_device && trial < 2 * COUNT(counts); trial++, release()) {
    const int64_t n = counts[trial / 2];
    describe("card %d, n = %d", (int)trial % 2, (int)n);
    pretence = cards[trial % 2];
    CHECK_KEY(loc, is_streamed ? DRIFT : CELLS, n);
    CHECK_KEY(fastest, is_streamed ? CELLS : DRIFT, n / 4);
  }
  pretence = (struct pretence){0};
}

const test tests[] = {TEST(a_small_gpu_sorts_too),
                      TEST(with_no_driver_or_no_gpu_calls_run_on_the_cpu),
                      TEST(an_old_driver_is_an_error_that_says_what_to_do),
                      TEST(a_build_for_another_gpu_is_an_error_that_says_what_to_do),
                      TEST(memory_on_another_gpu_is_refused),
                      {0}};
