/* Formulas and pins beside a program's own CUDA calls. These make their own contexts. */
#include <cuda_runtime_api.h>
#include <pthread.h>

#include "atoms.h"

#define CUDA(call) CHECK((call) == cudaSuccess)

enum { N = 200000 };

static bool cuda_has_pinned(const void *memory) {
  struct cudaPointerAttributes attributes;
  CUDA(cudaPointerGetAttributes(&attributes, memory));
  return attributes.type == cudaMemoryTypeHost;
}

static void the_programs_pins_stay(void) {
  float *x = make_floats(N);
  float *y = NULL;
  CUDA(cudaMallocHost((void **)&y, N * sizeof *y));
  CUDA(cudaHostRegister(x + 777, 1001 * sizeof *x, cudaHostRegisterDefault));
  OK(tenon_pin_f32, x, N);
  OK(tenon_pin_f32, y, N);
  CHECK(cuda_has_pinned(x) && cuda_has_pinned(x + 776) && cuda_has_pinned(x + N - 1));
  OK(test_formulas_square, x, y, N);
  CHECK(holds(y, squares_of(x, N), N * sizeof *y));
  OK(tenon_unpin_f32, x, N);
  OK(tenon_unpin_f32, y, N);
  CHECK(!cuda_has_pinned(x + 776) && !cuda_has_pinned(x + 1778) && cuda_has_pinned(y));
  CUDA(cudaHostUnregister(x + 777));
  CUDA(cudaFreeHost(y));
}

static void constants_are_not_pinned(void) {
  static const char constant[10000] = "read-only";
  CHECK(tenon_pin((void *)constant, sizeof constant) == TENON_ERROR_ARGUMENT);
  CHECK(strstr(tenon_last_error(), "read-only") && !cuda_has_pinned(constant));
}

typedef struct job {
  tenon_context *context;
  cudaStream_t stream;
  const uint32_t *at;
  float *found;
} job;

static job begin_job(void) {
  job j = {.at = place(random_bytes(N * sizeof *j.at), N * sizeof *j.at),
           .found = blank(N * sizeof *j.found)};
  CUDA(cudaStreamCreateWithFlags(&j.stream, cudaStreamNonBlocking));
  CHECK(tenon_context_create(&j.context) == TENON_OK);
  CHECK(tenon_context_set_stream(j.context, j.stream) == TENON_OK);
  return j;
}

static void end_job(job j) {
  tenon_context_destroy(j.context);
  CUDA(cudaStreamDestroy(j.stream));
}

static void *filled_with(float value, int64_t n) {
  float *values = host(n * sizeof *values);
  for (int64_t i = 0; i < n; i++)
    values[i] = value;
  return values;
}

static bool finds(job j, float value) {
  return tenon_context_wait(j.context) == TENON_OK &&
         holds(j.found, filled_with(value, N), N * sizeof value);
}

static void *look_up_own_constant(void *argument) {
  const job *j = argument;
  pair table[100];
  bool ok = true;
  for (int round = 0; ok && round < 200; round++) {
    const float own = (float)((uintptr_t)argument % 4096 * 1000 + round);
    float ends[2] = {0};
    for (int i = 0; i < 100; i++)
      table[i].b = own;
    ok = test_formulas_look_constant_cached(j->context, j->at, j->found, N, table, NULL, 0) == 0 &&
         tenon_copy(j->found, ends, 4) == 0 && tenon_copy(j->found + N - 1, ends + 1, 4) == 0 &&
         ends[0] == own && ends[1] == own;
  }
  return ok ? argument : NULL;
}

static void two_contexts_with_different_constants(void) {
  if (ctx)
    return;
  job jobs[] = {begin_job(), begin_job()};
  pthread_t other = 0;
  void *result = NULL;
  CHECK(pthread_create(&other, NULL, look_up_own_constant, &jobs[1]) == 0);
  CHECK(look_up_own_constant(&jobs[0]));
  CHECK(pthread_join(other, &result) == 0 && result);
  end_job(jobs[0]);
  end_job(jobs[1]);
}

static void a_graph_reads_new_tables(void) {
  if (ctx)
    return;
  const job j = begin_job();
  pair *table = place(filled_with(1, 200), 100 * sizeof *table);
  for (int textured = 0; textured < 2; textured++) {
    __typeof__(&test_formulas_look_chosen_cached) look =
        textured ? test_formulas_look_texture_cached : test_formulas_look_chosen_cached;
    cudaGraph_t graph = NULL;
    cudaGraphExec_t replay = NULL;
    CHECK(look(j.context, j.at, j.found, N, table, NULL, 0) == TENON_OK);
    CUDA(cudaStreamBeginCapture(j.stream, cudaStreamCaptureModeGlobal));
    CHECK(look(j.context, j.at, j.found, N, table, NULL, 0) == TENON_OK);
    CHECK(test_formulas_look_constant_cached(j.context, j.at, j.found, N, table, NULL, 0) ==
          TENON_ERROR_CAPTURE);
    CUDA(cudaStreamEndCapture(j.stream, &graph));
    CUDA(cudaGraphInstantiate(&replay, graph, 0));
    CHECK(tenon_context_trim(j.context) == TENON_OK);
    CHECK(tenon_copy(filled_with(7.0F + (float)textured, 200), table, 800) == TENON_OK);
    CUDA(cudaGraphLaunch(replay, j.stream));
    CHECK(finds(j, 7.0F + (float)textured));
    CUDA(cudaGraphExecDestroy(replay));
    CUDA(cudaGraphDestroy(graph));
  }
  end_job(j);
}

static void very_many_textures(void) {
  if (ctx)
    return;
  const job j = begin_job();
  const pair *tables = place(filled_with(5, 2000), 1000 * sizeof *tables);
  for (int i = 0; i < 600; i++)
    CHECK(test_formulas_look_texture_cached(j.context, j.at, j.found, N, tables + i, NULL, 0) == 0);
  CHECK(finds(j, 5));
  end_job(j);
}

const test tests[] = {TEST(the_programs_pins_stay),
                      TEST(constants_are_not_pinned),
                      TEST(two_contexts_with_different_constants),
                      TEST(a_graph_reads_new_tables),
                      TEST(very_many_textures),
                      {0}};
