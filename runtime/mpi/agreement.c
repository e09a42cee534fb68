#include "mpi/agreement.h"

#include <stdio.h>
#include <string.h>

#include "core/views.h"
#include "operations/arguments.h"

static uint64_t mix(uint64_t hash, int64_t value) {
  return (hash ^ (uint64_t)value) * UINT64_C(0x100000001b3);
}

/* Equal on ranks whose calls, records and keys are alike. Not negative. */
static int64_t fingerprint(const tenon_collective *job) {
  const tenon_call *call = job->call;
  const tenon_columns records = tenon_slot(call, TENON_RECORDS);
  const tenon_key *key = call->request->key;
  uint64_t hash = mix(1, job->comm_slot); /* which no two operations share */
  for (const tenon_array *a = records.columns; a < records.columns + records.count; a++)
    hash = mix(mix(mix(hash, a->type), a->size), a->planes);
  for (int i = 0; key && i < key->count; i++) {
    const tenon_field *field = &key->fields[i];
    hash = mix(mix(mix(hash, field->column), tenon_offset_in(&call->arrays[field->column], field)),
               field->computed);
    hash = mix(mix(hash, field->type), field->descending);
  }
  return (int64_t)(hash & INT64_MAX);
}

static tenon_failure failure_of(const tenon_call *call, const tenon_ranks *ranks) {
  tenon_failure own = {ranks->calls, ranks->rank, (int32_t)call->status};
  const char *after_name = strstr(tenon_last_error(), ": ");
  if (call->status != TENON_OK && after_name)
    (void)snprintf(own.cause, sizeof own.cause, "%s", after_name + 2);
  return own;
}

/* All take the status of the first rank that failed. One that failed alike keeps its own cause. */
static void share_failure(tenon_call *call, tenon_ranks *ranks, int first) {
  const tenon_failure own = failure_of(call, ranks);
  ranks->failure = own;
  if (!tenon_complete(call, MPI_Ibcast(&ranks->failure, sizeof own, MPI_BYTE, first, ranks->comm,
                                       ranks->requests)))
    return;
  const tenon_failure *told = own.status == ranks->failure.status ? &own : &ranks->failure;
  call->status = TENON_OK;
  tenon_refuse(call, (tenon_status)told->status, "rank %d: %s", (int)told->rank, told->cause);
}

bool tenon_agree(tenon_call *call, tenon_poll *meanwhile) {
  tenon_collective *job = tenon_collective_of(call);
  if (job->has_ended)
    return false;
  tenon_ranks *ranks = job->ranks;
  int64_t *greatest = ranks->votes;
  /* A failure outvotes a wish to land in place, and the lowest rank's outvotes the others. */
  const int64_t failure_of_rank_0 = (int64_t)ranks->size + 1;
  greatest[0] = call->status == TENON_OK ? job->lands_in_place : failure_of_rank_0 - ranks->rank;
  greatest[1] = fingerprint(job);
  greatest[2] = -greatest[1];
  if (!tenon_mpi_ok(call, MPI_Iallreduce(MPI_IN_PLACE, greatest, 3, MPI_INT64_T, MPI_MAX,
                                         ranks->comm, ranks->requests)) ||
      !tenon_await(call, 1, meanwhile))
    return false;
  job->any_lands_in_place = greatest[0] == 1;
  if (greatest[0] > 1)
    share_failure(call, ranks, (int)(failure_of_rank_0 - greatest[0]));
  else if (greatest[1] != -greatest[2])
    tenon_refuse(call, TENON_ERROR_ARGUMENT,
                 "the ranks differ in their call, their key, or the values that a record has");
  job->has_ended = call->status != TENON_OK;
  return !job->has_ended;
}
