/* Collective failure, communicators and the cache. */
#include <stdio.h>
#include <stdlib.h>

#include "../runtime/particles.h"
#include "mpi/cuda_aware.h"
#include "ranks.h"
#include "test_records_mpi.h"

enum { EACH = 4000 };

typedef struct scene {
  particle *a;
  int32_t *destinations; /* on the host, for a test to spoil */
  int64_t n, capacity, needed;
  MPI_Comm comm;
  const void *before;
} scene;

static scene set_scene(traffic how) {
  const shares s = share_out(EVEN, EACH);
  const particle *all = make_particles(CELLS, s.total);
  return (scene){place_share(all, sizeof *all, &s, s.total),
                 make_destinations(how, &s) + s.first,
                 s.n,
                 s.total,
                 -1,
                 MPI_COMM_WORLD,
                 all + s.first};
}

static tenon_status migrate(scene *s) {
  const int32_t *destinations = place(s->destinations, EACH * sizeof *destinations);
  return CALL(test_records_particle_migrate, s->a, destinations, &s->n, s->capacity, &s->needed,
              s->comm);
}

static tenon_status sort(scene *s) {
  return CALL(test_records_particle_global_sort_by_loc, s->a, s->n, s->comm);
}

static bool is_intact(const scene *s) {
  return s->n == EACH && holds(s->a, s->before, EACH * sizeof *s->a);
}

static void one_rank_lacks_capacity(void) {
  if (ranks == 1)
    return;
  const int crowded = ranks / 2;
  scene s = set_scene(ALL_TO_ONE);
  char cause[100];
  (void)snprintf(cause, sizeof cause, "needs a capacity of %d records, and has %d", ranks * EACH,
                 ranks * EACH - 1);
  s.capacity--;
  CHECK(failed(migrate(&s), TENON_ERROR_CAPACITY, crowded, cause));
  CHECK(is_intact(&s) && s.needed == (rank == crowded ? ranks * EACH : 0));
  s.capacity++;
  CHECK(migrate(&s) == TENON_OK && s.n == s.needed);
}

/* The other ranks have moved their stayers by the time that they learn of it. */
static void a_late_failure_is_undone(void) {
  const shares all = share_out(EVEN, 30000);
  const int32_t *destinations = make_destinations(NEIGHBOURS, &all);
  const particle *records = make_particles(CELLS, all.total);
  int32_t *own = memcpy(host(all.n * sizeof *own), destinations + all.first, all.n * sizeof *own);
  for (int64_t i = 0; i < 1000; i++)
    own[i] = 0;
  const int64_t capacity = rank == 0 ? all.n : 2 * all.n;
  particle *a = place_share(records, sizeof *a, &all, capacity);
  const particle *before = fetch(a, capacity * sizeof *a);
  int64_t n = all.n;
  const tenon_status status = CALL(test_records_particle_migrate, a, place(own, n * sizeof *own),
                                   &n, capacity, NULL, MPI_COMM_WORLD);
  CHECK(ranks == 1 || failed(status, TENON_ERROR_CAPACITY, 0, "needs a capacity"));
  CHECK(n == all.n && holds(a, before, capacity * sizeof *a));
}

static void one_rank_names_no_rank(void) {
  const int32_t wrong[] = {-1, ranks, INT32_MIN, INT32_MAX};
  for (size_t i = 0; i < COUNT(wrong); i++) {
    const int culprit = (int)i % ranks;
    scene s = set_scene(ANYWHERE);
    if (rank == culprit)
      s.destinations[77] = wrong[i];
    char cause[100];
    (void)snprintf(cause, sizeof cause, "destination %d at position 77 is not a rank from 0 to %d",
                   wrong[i], ranks - 1);
    CHECK(failed(migrate(&s), TENON_ERROR_DATA, culprit, cause) && is_intact(&s));
  }
}

/* As the limit grows, each allocation in turn is the one that fails. */
static void one_rank_lacks_memory(void) {
  tenon_status (*const calls[])(scene *) = {migrate, sort};
  for (size_t i = 0; ctx && i < COUNT(calls); i++) {
    scene s = set_scene(ANYWHERE);
    int refusals = 0;
    for (int64_t limit = 200; limit < 1 << 30; limit += limit / 4, refusals++) {
      CHECK(tenon_context_trim(ctx) == TENON_OK);
      CHECK(tenon_context_set_limit(ctx, rank == ranks - 1 ? limit : 0) == TENON_OK);
      const tenon_status status = calls[i](&s);
      if (status == TENON_OK)
        break;
      CHECK(failed(status, TENON_ERROR_MEMORY, ranks - 1, "needs") && is_intact(&s));
    }
    CHECK(refusals > 5 && refusals < 60 && tenon_context_set_limit(ctx, 0) == TENON_OK);
  }
}

static void a_larger_limit_never_refuses(void) {
  if (!ctx)
    return;
  scene s = set_scene(NEIGHBOURS);
  bool has_sufficed = false;
  for (int64_t limit = 100000; limit < 4000000; limit += limit / 8) {
    CHECK(tenon_context_trim(ctx) == TENON_OK && tenon_context_set_limit(ctx, limit) == TENON_OK);
    s.n = EACH;
    const tenon_status status = migrate(&s);
    CHECK(status == TENON_OK || (status == TENON_ERROR_MEMORY && !has_sufficed));
    has_sufficed = status == TENON_OK;
  }
  CHECK(has_sufficed && tenon_context_set_limit(ctx, 0) == TENON_OK);
}

/* The quickest ways on a GPU would copy the whole array, which these limits have no room for. */
static void a_limit_is_kept_without_allocating_again(void) {
  if (!ctx || on_gpu != on_device)
    return;
  enum { FEW = 10, SMALL = 10000, LARGE = 200000 };
  particle *a = blank(LARGE * sizeof *a);
  int32_t *own = host(LARGE * sizeof *own);
  for (int i = 0; i < LARGE; i++)
    own[i] = (rank + (i < FEW)) % ranks;
  const int32_t *destinations = place(own, LARGE * sizeof *own);
  int64_t count = 0;
  CHECK(tenon_context_set_limit(ctx, SMALL * sizeof *a / 2) == TENON_OK);
  OK(test_records_particle_halo_i32, a, place((int32_t[FEW]){0}, FEW * 4), destinations, SMALL, FEW,
     LARGE, &count, NULL, NULL, MPI_COMM_WORLD);
  CHECK(count == FEW && tenon_context_set_limit(ctx, LARGE * sizeof *a) == TENON_OK);
  tenon_stats stats[3];
  for (size_t round = 0; round < COUNT(stats); round++) {
    count = LARGE;
    OK(test_records_particle_migrate, a, destinations, &count, LARGE, NULL, MPI_COMM_WORLD);
    CHECK(tenon_context_stats(ctx, &stats[round]) == TENON_OK);
  }
  CHECK(stats[2].allocations == stats[1].allocations &&
        tenon_context_set_limit(ctx, 0) == TENON_OK);
}

static void one_rank_has_bad_arguments(void) {
  const tenon_status refused = TENON_ERROR_ARGUMENT;
  const int last = ranks - 1;
  const bool errs = rank == last;
  const scene good = set_scene(ANYWHERE);
  scene s = good;
  s.a = errs ? NULL : s.a;
  CHECK(failed(migrate(&s), refused, last, "'a' is null"));
  CHECK(failed(sort(&s), refused, last, "'a' is null"));
  s = good;
  s.n = errs ? -1 : s.n;
  CHECK(failed(migrate(&s), refused, last, "'n' is -1"));
  CHECK(failed(sort(&s), refused, last, "'a' has a negative count"));
  s = good;
  s.capacity = errs ? EACH - 1 : s.capacity;
  CHECK(failed(migrate(&s), refused, last, "'n' is 4000, and the capacity 3999"));
  s = good;
  const int32_t *own = place(s.destinations, EACH * sizeof *own);
  CHECK(failed(
      CALL(test_records_particle_migrate, s.a, own, errs ? NULL : &s.n, s.capacity, NULL, s.comm),
      refused, last, "'n' is null"));
  CHECK(failed(
      CALL(test_records_particle_migrate, s.a, errs ? NULL : own, &s.n, s.capacity, NULL, s.comm),
      refused, last, "'destination' is null"));
  if (ctx)
    CHECK(
        failed(test_records_particle_global_sort_by_loc_cached(errs ? NULL : ctx, s.a, s.n, s.comm),
               refused, last, "the context is null"));
  if (on_device)
    CHECK(failed(CALL(test_records_particle_migrate, s.a, own, errs ? place(&s.n, 8) : &s.n,
                      s.capacity, NULL, s.comm),
                 refused, last, "'n' must be in host memory"));
  CHECK(is_intact(&s));
}

static void one_rank_misspells_the_transport(void) {
  scene s = set_scene(ANYWHERE);
  if (getenv("TENON_MPI_TRANSPORT"))
    return;
  if (rank == 0)
    setenv("TENON_MPI_TRANSPORT", "pined", 1);
  CHECK(failed(migrate(&s), TENON_ERROR_ENGINE, 0, "TENON_MPI_TRANSPORT is 'pined'") &&
        is_intact(&s));
  unsetenv("TENON_MPI_TRANSPORT");
}

static void ranks_differ(void) {
  if (ranks == 1)
    return;
  scene s = set_scene(ANYWHERE);
  const tenon_status status =
      rank == 0 ? CALL(test_records_particle_global_sort_by_fastest, s.a, s.n, s.comm) : sort(&s);
  CHECK(status == TENON_ERROR_ARGUMENT && strstr(tenon_last_error(), "the ranks differ"));
  CHECK((rank == 0 ? sort(&s) : migrate(&s)) == TENON_ERROR_ARGUMENT &&
        strstr(tenon_last_error(), "the ranks differ"));
  int64_t none = 0;
  REFUSED(TENON_ERROR_ARGUMENT, "the ranks differ", test_records_cloud_migrate, NULL, NULL, NULL, 0,
          rank, NULL, 1, NULL, NULL, NULL, &none, 0, NULL, s.comm);
  CHECK(is_intact(&s));
}

static void other_communicators(void) {
  scene s = set_scene(STAY);
  s.comm = MPI_COMM_NULL;
  CHECK(migrate(&s) == TENON_ERROR_ARGUMENT && strstr(tenon_last_error(), "MPI_COMM_NULL"));

  /* Pairs of ranks, numbered backwards, whose first call on the communicator fails. */
  MPI_Comm_split(MPI_COMM_WORLD, rank / 2, -rank, &s.comm);
  const bool is_paired = (rank ^ 1) < ranks;
  s.destinations[0] = 2;
  CHECK(migrate(&s) == TENON_ERROR_DATA && is_intact(&s));
  memset(s.destinations, 0, EACH * sizeof *s.destinations);
  CHECK(migrate(&s) == TENON_OK && s.n == (!is_paired ? EACH : rank % 2 ? 2 * EACH : 0));
  if (is_paired && rank % 2)
    CHECK(holds(s.a, s.before, EACH * sizeof *s.a) &&
          holds(s.a + EACH, (const particle *)s.before - EACH, EACH * sizeof *s.a));
  CHECK(MPI_Comm_free(&s.comm) == MPI_SUCCESS);
}

static void leaves_the_programs_messages_alone(void) {
  scene s = set_scene(ANYWHERE);
  int message = -1;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&message, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, s.comm, &request);
  CHECK(migrate(&s) == TENON_OK);
  MPI_Send(&rank, 1, MPI_INT, rank, 0, s.comm);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(message == rank);
}

static void allocates_nothing_once_warm(void) {
  tenon_stats warm = {0};
  tenon_stats later = {0};
  /* An earlier test's limit left the scratch without headroom. */
  CHECK(!ctx || tenon_context_trim(ctx) == TENON_OK);
  for (int round = 0; ctx && round < 6; round++, release()) {
    scene s = set_scene(ANYWHERE);
    CHECK(migrate(&s) == TENON_OK && sort(&s) == TENON_OK);
    CHECK(tenon_context_stats(ctx, round < 2 ? &warm : &later) == TENON_OK);
  }
  CHECK(later.allocations == warm.allocations);
}

static void works_on_pinned_arrays(void) {
  const shares s = share_out(EVEN, EACH);
  const particle *all = make_particles(CELLS, s.total);
  const int64_t *order = reference_order(all, sizeof *all, s.total, by_loc);
  const int64_t bytes = EACH * sizeof *all;
  particle *a = memcpy(host(bytes), all + s.first, bytes);
  CHECK(tenon_pin(a, bytes) == TENON_OK);
  OK(test_records_particle_global_sort_by_loc, a, EACH, MPI_COMM_WORLD);
  CHECK(holds(a, gathered(all, sizeof *all, order + s.first, EACH), bytes));
  CHECK(tenon_unpin(a, bytes) == TENON_OK);
}

/* A rank's engine and transport are its own affair. */
static void ranks_mix_engines(void) {
  scene s = set_scene(NEXT_RANK);
  const particle *expected =
      (const particle *)s.before + ((rank + ranks - 1) % ranks - rank) * EACH;
  if (ctx && rank % 2)
    CHECK(tenon_context_set_engine(ctx, TENON_ENGINE_CPU) == TENON_OK);
  CHECK(migrate(&s) == TENON_OK && holds(s.a, expected, EACH * sizeof *s.a));
}

static void only_an_mpi_that_knows_is_asked_about_cuda(void) {
  CHECK(!tenon_mpi_knows_its_support("Open MPI v4.1.6, package: Open MPI") &&
        !tenon_mpi_knows_its_support("MPICH Version:\t3.4.3") &&
        !tenon_mpi_knows_its_support("MVAPICH2 Version      :\t2.3.7"));
  CHECK(tenon_mpi_knows_its_support("Open MPI v5.0.3, package: Open MPI") &&
        tenon_mpi_knows_its_support("MPICH Version:      4.2.1"));
}

/* The last changes the context's engine. */
const test tests[] = {TEST(only_an_mpi_that_knows_is_asked_about_cuda),
                      TEST(one_rank_lacks_capacity),
                      TEST(a_late_failure_is_undone),
                      TEST(one_rank_names_no_rank),
                      TEST(one_rank_lacks_memory),
                      TEST(a_larger_limit_never_refuses),
                      TEST(a_limit_is_kept_without_allocating_again),
                      TEST(one_rank_has_bad_arguments),
                      TEST(one_rank_misspells_the_transport),
                      TEST(ranks_differ),
                      TEST(other_communicators),
                      TEST(leaves_the_programs_messages_alone),
                      TEST(allocates_nothing_once_warm),
                      TEST(works_on_pinned_arrays),
                      TEST(ranks_mix_engines),
                      {0}};
