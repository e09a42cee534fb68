/* Finding or making a communicator's team. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "mpi/collective.h"
#include "operations/arguments.h"

static int team_key = MPI_KEYVAL_INVALID;

static int free_team(MPI_Comm comm, int key, void *attribute, void *state) {
  (void)comm, (void)key, (void)state;
  tenon_team *team = attribute;
  const int code = MPI_Comm_free(&team->comm);
  free(team);
  return code;
}

static void create_team_key(void) {
  (void)MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_team, &team_key, NULL);
}

/* A copy with its tables behind it, or null. */
static tenon_team *with_tables(const tenon_team *bare) {
  const size_t posts = (size_t)bare->size + 1;
  const size_t probes = (size_t)tenon_most_probes(bare);
  tenon_team *team =
      calloc(1, sizeof *team + posts * (3 * sizeof(int64_t) + sizeof(tenon_boundary)) +
                    probes * (sizeof(tenon_probe) + 2 * sizeof(int64_t)));
  if (!team)
    return NULL;
  *team = *bare;
  team->cuts = (int64_t *)(team + 1);
  team->departures = team->cuts + posts;
  team->arrivals = team->departures + posts;
  team->boundaries = (tenon_boundary *)(team->arrivals + posts);
  team->probes = (tenon_probe *)(team->boundaries + posts);
  team->own = (int64_t *)(team->probes + probes);
  team->totals = team->own + probes;
  return team;
}

static bool found_team(tenon_collective *job, MPI_Comm comm) {
  tenon_call *call = &job->call;
  tenon_team bare = {0};
  if (!tenon_mpi_ok(job, call, MPI_Comm_rank(comm, &bare.rank)) ||
      !tenon_mpi_ok(job, call, MPI_Comm_size(comm, &bare.size)) ||
      !tenon_mpi_ok(job, call, MPI_Comm_dup(comm, &bare.comm)))
    return false;
  tenon_team *team = with_tables(&bare);
  if (!team)
    tenon_refuse(call, TENON_ERROR_MEMORY, "out of host memory for the tables of ranks");
  job->team = &bare;
  const bool founded =
      tenon_agree(job, call) && tenon_mpi_ok(job, call, MPI_Comm_set_attr(comm, team_key, team));
  job->team = founded ? team : NULL;
  if (!founded) {
    (void)MPI_Comm_free(&bare.comm);
    free(team);
  }
  return founded;
}

static bool mpi_is_running(void) {
  int started = 0;
  int finished = 0;
  (void)MPI_Initialized(&started);
  (void)MPI_Finalized(&finished);
  return started && !finished;
}

bool tenon_join(tenon_collective *job, int comm_slot) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  tenon_call *call = &job->call;
  job->comm_slot = comm_slot;
  if (!mpi_is_running())
    return tenon_refuse(call, TENON_ERROR_MPI, "call it between MPI_Init and MPI_Finalize");
  const tenon_array *given = tenon_argument(call, comm_slot);
  MPI_Comm comm = given->type == TENON_I32 ? MPI_Comm_f2c(*(const MPI_Fint *)given->data)
                                           : *(const MPI_Comm *)given->data;
  if (comm == MPI_COMM_NULL)
    return tenon_refuse(call, TENON_ERROR_ARGUMENT, "'comm' is MPI_COMM_NULL");
  int is_inter = 0;
  if (!tenon_mpi_ok(job, call, MPI_Comm_test_inter(comm, &is_inter)))
    return false;
  if (is_inter)
    return tenon_refuse(call, TENON_ERROR_ARGUMENT, "'comm' is an intercommunicator");

  (void)pthread_once(&once, create_team_key);
  int has_team = 0;
  return tenon_mpi_ok(job, call, MPI_Comm_get_attr(comm, team_key, &job->team, &has_team)) &&
         (has_team || found_team(job, comm));
}
