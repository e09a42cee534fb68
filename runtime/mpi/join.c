/* Finding or making what Tenon keeps with a communicator. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "mpi/faults.h"
#include "operations/arguments.h"

static int ranks_key = MPI_KEYVAL_INVALID;

static int free_ranks(MPI_Comm comm, int key, void *attribute, void *state) {
  (void)comm, (void)key, (void)state;
  tenon_ranks *ranks = attribute;
  /* A collective that was given up cannot be cancelled, so MPI keeps what it was given. */
  if (ranks->revocation.call != 0)
    return MPI_SUCCESS;
  const int code = MPI_Comm_free(&ranks->comm);
  free(ranks);
  return code;
}

static void create_ranks_key(void) {
  (void)MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_ranks, &ranks_key, NULL);
}

/* A copy with its tables behind it, or null. */
static tenon_ranks *with_tables(const tenon_ranks *bare) {
  const size_t size = (size_t)bare->size;
  const size_t probes = (size_t)tenon_most_probes(bare);
  const size_t each_rank =
      2 * sizeof(tenon_peer) + sizeof(tenon_boundary) + 4 * sizeof(MPI_Request);
  tenon_ranks *ranks = calloc(1, sizeof *ranks + size * each_rank +
                                     probes * (sizeof(tenon_probe) + 2 * sizeof(int64_t)));
  if (!ranks)
    return NULL;
  *ranks = *bare;
  ranks->departures.list = (tenon_peer *)(ranks + 1);
  ranks->arrivals.list = ranks->departures.list + size;
  ranks->boundaries = (tenon_boundary *)(ranks->arrivals.list + size);
  ranks->probes = (tenon_probe *)(ranks->boundaries + size);
  ranks->own = (int64_t *)(ranks->probes + probes);
  ranks->totals = ranks->own + probes;
  ranks->requests = (MPI_Request *)(ranks->totals + probes);
  return ranks;
}

static bool may_return_faults(MPI_Comm comm) {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  tenon_mpi_or_abort(comm, MPI_Comm_get_errhandler(comm, &handler));
  const bool may_return = handler != MPI_ERRORS_ARE_FATAL;
  tenon_mpi_or_abort(comm, MPI_Errhandler_free(&handler));
  return may_return;
}

/* Until this is done, there is no communicator on which to tell the others of a fault. */
static tenon_ranks *make_ranks(tenon_call *call, MPI_Comm comm) {
  tenon_ranks bare = {0};
  tenon_mpi_or_abort(comm, MPI_Comm_rank(comm, &bare.rank));
  tenon_mpi_or_abort(comm, MPI_Comm_size(comm, &bare.size));
  tenon_mpi_or_abort(comm, MPI_Comm_dup(comm, &bare.comm));
  tenon_ranks *ranks = with_tables(&bare);
  int greatest[] = {ranks ? -1 : bare.rank, may_return_faults(bare.comm)};
  tenon_mpi_or_abort(comm, MPI_Allreduce(MPI_IN_PLACE, greatest, 2, MPI_INT, MPI_MAX, bare.comm));
  const int lacking = greatest[0];
  if (ranks && lacking < 0) {
    ranks->faults_are_fatal = !greatest[1];
    tenon_mpi_or_abort(comm, MPI_Comm_set_attr(comm, ranks_key, ranks));
    return ranks;
  }
  (void)MPI_Comm_free(&bare.comm);
  free(ranks);
  call->status = TENON_OK;
  tenon_refuse(call, TENON_ERROR_MEMORY, "rank %d: out of host memory for the tables of ranks",
               lacking);
  return NULL;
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
  tenon_call *call = job->call;
  if (!mpi_is_running())
    return tenon_refuse(call, TENON_ERROR_MPI, "call it between MPI_Init and MPI_Finalize");
  const tenon_array *given = tenon_argument(call, comm_slot);
  MPI_Comm comm = given->type == TENON_I32 ? MPI_Comm_f2c(*(const MPI_Fint *)given->data)
                                           : *(const MPI_Comm *)given->data;
  if (comm == MPI_COMM_NULL)
    return tenon_refuse(call, TENON_ERROR_ARGUMENT, "'comm' is MPI_COMM_NULL");
  int is_inter = 0;
  if (!tenon_mpi_ok(call, MPI_Comm_test_inter(comm, &is_inter)))
    return false;
  if (is_inter)
    return tenon_refuse(call, TENON_ERROR_ARGUMENT, "'comm' is an intercommunicator");

  (void)pthread_once(&once, create_ranks_key);
  tenon_ranks *ranks = NULL;
  int has_ranks = 0;
  tenon_mpi_or_abort(comm, MPI_Comm_get_attr(comm, ranks_key, (void *)&ranks, &has_ranks));
  job->ranks = has_ranks ? ranks : make_ranks(call, comm);
  if (!job->ranks)
    return false;
  job->comm_slot = comm_slot;
  job->ranks->calls++;
  tenon_clear_peers(&job->ranks->departures);
  tenon_clear_peers(&job->ranks->arrivals);
  return !tenon_is_revoked(call);
}
