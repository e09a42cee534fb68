#include "mpi/exchange.h"

#include "mpi/agreement.h"
#include "mpi/local.h"
#include "mpi/neighbours.h"

static void run_with(tenon_collective *job, tenon_phase_run *run, tenon_room room) {
  job->room = room;
  tenon_run_phase(job, run, room.length, TENON_UPDATE);
}

bool tenon_begin_exchange(tenon_collective *job, tenon_phase_run *run, tenon_room guess) {
  tenon_call *call = job->call;
  run_with(job, run, guess);
  /* The counts may need less memory than the guess. */
  if (call->status == TENON_ERROR_MEMORY && job->stage != TENON_SHIPPED && !job->has_ended) {
    call->status = TENON_OK;
    /* One record is enough to choose the engine, and costs nothing to stage. */
    if (job->stage == TENON_COUNTING) {
      job->lands_in_place &= !job->ships_stayers;
      job->ships_stayers = false;
      run_with(job, run, (tenon_room){.length = guess.length > 0, .only_counts = true});
    }
  }
  return job->stage != TENON_COUNTING || tenon_share_counts(call);
}

bool tenon_finish_exchange(tenon_collective *job, tenon_phase_run *run, int64_t length) {
  const tenon_ranks *ranks = job->ranks;
  /* With the dropped records too, the outbox can restore the array. */
  const int64_t leaving = job->ships_stayers ? job->n : ranks->departures.records;
  if (job->stage == TENON_SHIPPING)
    run_with(job, run, (tenon_room){leaving, ranks->arrivals.records, length});
  if (job->stage == TENON_SHIPPING && tenon_shake_hands(job->call, 0))
    tenon_agree(job->call, NULL);
  return job->call->status == TENON_OK;
}

bool tenon_counts_fit(tenon_call *call) {
  const tenon_collective *job = tenon_collective_of(call);
  const tenon_ranks *ranks = job->ranks;
  if (tenon_is_planning(call))
    return !job->room.only_counts;
  if (job->stage == TENON_COUNTING && (!tenon_may_work(call) || !tenon_share_counts(call))) {
    tenon_drain(call);
    return false;
  }
  return !job->room.only_counts && ranks->departures.records <= job->room.leaving &&
         ranks->arrivals.records <= job->room.arriving &&
         tenon_count_after(job) <= job->room.length;
}
