/* One collective call in flight, on one rank.
 *
 * The call is made of phases, each an ordinary operation, and of these steps among the ranks:
 *
 *   1. Each tells its peers how many records it has for them, and all agree that they are well.
 *   2. Peers tell each other whether they have room, and those that do ship their records.
 *   3. All agree again. Only then does any rank write what has arrived.
 *
 * That takes a copy from scratch. Where a rank would rather have its arrivals land in its array,
 * all also agree before step 2, and so only a failing GPU can then stop the call.
 *
 * A rank that fails still takes each step, with nothing to send, up to the next agreement. */
#ifndef TENON_COLLECTIVE_H
#define TENON_COLLECTIVE_H

#include "detail/tenon_mpi_glue.h"
#include "mpi/ranks.h"

/* Every collective operation takes the records first. */
enum { TENON_RECORDS = TENON_MIGRATE_A };
_Static_assert((int)TENON_GLOBAL_SORT_A == TENON_RECORDS && (int)TENON_HALO_A == TENON_RECORDS &&
                   (int)TENON_HALO_SUM_A == TENON_RECORDS,
               "the records come first");

typedef enum tenon_stage_of_call {
  TENON_COUNTING,
  TENON_SHIPPING,
  TENON_SHIPPED
} tenon_stage_of_call;

/* The records that a phase is planned for. */
typedef struct tenon_room {
  int64_t leaving;
  int64_t arriving;
  int64_t length; /* of the array, before or after */
  bool only_counts;
} tenon_room;

typedef struct tenon_collective {
  tenon_call *call; /* the caller's arguments, and this rank's status so far */
  tenon_context *ctx;
  tenon_ranks *ranks;
  int comm_slot;
  tenon_stage_of_call stage;
  bool has_ended; /* every rank knows of a failure */

  tenon_room room;
  int64_t n;       /* the rank's records before the call */
  int64_t kept;    /* those that it keeps without shipping them */
  int64_t dropped; /* those that go nowhere */
  bool ships_stayers;
  bool lands_in_place;     /* only where a fault in MPI would end the job */
  bool any_lands_in_place; /* of all ranks, once the counts are shared */
} tenon_collective;

/* For a collective operation, and for each of its phases. */
static inline tenon_collective *tenon_collective_of(const tenon_call *call) {
  return call->request->state;
}

/* How many records this rank will have, once the counts are shared. */
static inline int64_t tenon_count_after(const tenon_collective *job) {
  return job->kept + job->ranks->arrivals.records;
}

/* Finds the ranks of the communicator in this slot. Returns false if the call has ended. */
bool tenon_join(tenon_collective *job, int comm_slot);

/* Runs an operation, unless this rank has failed. It sees the call's arguments, but only the first
 * `n` records, with this access. It always waits, and runs even on a rank with no records. */
void tenon_run_phase(tenon_collective *job, void (*run)(tenon_call *call), int64_t n,
                     tenon_access access);

#endif
