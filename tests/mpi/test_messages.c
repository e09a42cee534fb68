/* What the calls ask of MPI, and what they do when it fails. These definitions of MPI's functions
 * take the place of the library's, which its profiling interface keeps as PMPI_. */
#include "../runtime/particles.h"
#include "ranks.h"
#include "test_records_mpi.h"

typedef enum use { SEND, RECEIVE, COLLECTIVE, USES } use;
static int uses[USES];
static int uses_until_fault; /* 0: there will be none */

static bool is_faulty(use kind) {
  uses[kind]++;
  return uses_until_fault > 0 && --uses_until_fault == 0;
}

#define SENDING(name)                                                                              \
  int name(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,    \
           MPI_Request *request) {                                                                 \
    return is_faulty(SEND) ? MPI_ERR_OTHER                                                         \
                           : P##name(buf, count, datatype, dest, tag, comm, request);              \
  }
SENDING(MPI_Isend)
SENDING(MPI_Issend)

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request *request) {
  return is_faulty(RECEIVE) ? MPI_ERR_OTHER
                            : PMPI_Irecv(buf, count, datatype, source, tag, comm, request);
}

#define REDUCING(name)                                                                             \
  int name(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,        \
           MPI_Comm comm, MPI_Request *request) {                                                  \
    return is_faulty(COLLECTIVE) ? MPI_ERR_OTHER                                                   \
                                 : P##name(sendbuf, recvbuf, count, datatype, op, comm, request);  \
  }
REDUCING(MPI_Iallreduce)
REDUCING(MPI_Iscan)

enum { EACH = 20000, LISTED = 1000, CAPACITY = EACH + LISTED };

/* The first LISTED records of each rank go to the next. */
typedef struct scene {
  particle *a;
  const particle *before;
  const int32_t *index, *destinations;
  int64_t n;
  MPI_Comm comm;
} scene;

static scene set_scene(void) {
  const shares s = share_out(EVEN, EACH);
  const particle *all = make_particles(CELLS, s.total);
  int32_t *index = host(LISTED * sizeof *index);
  int32_t *destinations = host(EACH * sizeof *destinations);
  for (int i = 0; i < EACH; i++) {
    index[i % LISTED] = i % LISTED;
    destinations[i] = (rank + (i < LISTED)) % ranks;
  }
  particle *a = place_share(all, sizeof *all, &s, CAPACITY);
  return (scene){a,
                 fetch(a, CAPACITY * sizeof *a),
                 place(index, LISTED * sizeof *index),
                 place(destinations, EACH * sizeof *destinations),
                 EACH,
                 MPI_COMM_WORLD};
}

static tenon_status migrate(scene *s) {
  return CALL(test_records_particle_migrate, s->a, s->destinations, &s->n, CAPACITY, NULL, s->comm);
}

static tenon_status halo(scene *s) {
  int64_t ghosts = 0;
  return CALL(test_records_particle_halo_i32, s->a, s->index, s->destinations, EACH, LISTED,
              CAPACITY, &ghosts, NULL, NULL, s->comm);
}

static tenon_status halo_sum(scene *s) {
  return CALL(tenon_halo_sum_u8_i32, (uint8_t *)s->a, s->index, s->destinations, EACH, LISTED,
              CAPACITY, s->comm);
}

static tenon_status sort(scene *s) {
  return CALL(test_records_particle_global_sort_by_loc, s->a, EACH, s->comm);
}

static tenon_status (*const calls[])(scene *) = {migrate, halo, halo_sum, sort};

/* A count, a piece, and a handshake with the neighbour on each side. */
static void messages_follow_the_neighbours(void) {
  for (size_t i = 0; calls[i] != sort; i++) {
    scene s = set_scene();
    const bool lands_in_place = calls[i] == migrate && on_device && ctx && ranks > 1;
    memset(uses, 0, sizeof uses);
    CHECK(calls[i](&s) == TENON_OK);
    CHECK(uses[COLLECTIVE] == 2 + lands_in_place && uses[SEND] == (ranks > 1 ? 4 : 0));
  }
}

/* Each use of MPI in turn is the one that fails, until the call has no more. */
static void fail_each_use(MPI_Errhandler handler, int64_t intact) {
  const int culprit = ranks / 2;
  for (size_t i = 0; i < COUNT(calls); i++, release()) {
    scene s = set_scene();
    tenon_status status = TENON_ERROR_MPI;
    int faults = 0;
    for (; status != TENON_OK && faults < (calls[i] == sort ? 8 : 100); faults++) {
      describe("rank %d, call %d, use %d", rank, (int)i, faults);
      MPI_Comm_dup(MPI_COMM_WORLD, &s.comm);
      MPI_Comm_set_errhandler(s.comm, handler);
      uses_until_fault = rank == culprit ? faults + 1 : 0;
      status = calls[i](&s);
      uses_until_fault = 0;
      if (status != TENON_OK) {
        CHECK(failed(status, TENON_ERROR_MPI, culprit, "MPI: "));
        CHECK(calls[i] == sort || (s.n == EACH && holds(s.a, s.before, intact * sizeof *s.a)));
        CHECK(calls[i](&s) == TENON_ERROR_MPI && strstr(tenon_last_error(), "an earlier call"));
      }
      MPI_Comm_free(&s.comm);
    }
    CHECK(faults > (ranks > 1 ? 7 : 2) && faults < 100);
  }
}

static void a_fault_in_mpi_ends_the_call_on_every_rank(void) {
  fail_each_use(MPI_ERRORS_RETURN, CAPACITY);
}

/* With this handler only a GPU can fail so late, which the pretended faults stand for. */
static void records_that_landed_in_place_are_taken_back(void) {
  fail_each_use(MPI_ERRORS_ARE_FATAL, EACH);
}

const test tests[] = {TEST(messages_follow_the_neighbours),
                      TEST(a_fault_in_mpi_ends_the_call_on_every_rank),
                      TEST(records_that_landed_in_place_are_taken_back),
                      {0}};
