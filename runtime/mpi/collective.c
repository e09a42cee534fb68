/* The life of a collective call: its entry points and its phases. */
#include "mpi/collective.h"

#include <string.h>

#include "core/context.h"
#include "core/fortran.h"

typedef struct phase {
  tenon_request request;
  tenon_collective *job;
} phase;

tenon_status tenon_mpi_run_fortran(tenon_context *ctx, tenon_operation *operation,
                                   const char *signature, const tenon_key *key, int32_t count,
                                   const struct tenon_fortran_array *given);

tenon_collective *tenon_job_of_phase(const tenon_call *call) {
  return ((const phase *)call->request)->job;
}

void tenon_run_phase(tenon_collective *job, tenon_operation *operation, int64_t n,
                     tenon_access access) {
  if (job->call.status != TENON_OK)
    return;
  tenon_array arrays[TENON_MAX_ARRAYS];
  phase current = {*job->call.request, job};
  current.request.operation = operation;
  current.request.arrays = arrays;
  int32_t unread = 0;
  for (int i = 0; i < current.request.count; i++) {
    tenon_array *a = &arrays[i];
    *a = job->call.arrays[i];
    if (a->slot == 0) {
      a->n = n;
      a->access = access;
    } else if (a->slot == job->comm_slot) {
      /* A result in host memory is what makes a call wait, and gives an empty one work. */
      *a = tenon_vector(a->slot, TENON_RESULT, TENON_I32, &unread, sizeof unread, 1);
    } else if (a->access == TENON_RESULT) {
      a->access = TENON_ABSENT;
    }
  }
  job->call.status = tenon_run(job->ctx, &current.request);
}

static tenon_collective begin(tenon_context *ctx, const tenon_request *request,
                              tenon_array *views) {
  tenon_collective job = {.call = tenon_bare_call(NULL, request), .ctx = ctx};
  job.call.arrays = views;
  return job;
}

tenon_status tenon_mpi_run(tenon_context *ctx, tenon_operation *operation, const char *signature,
                           const tenon_key *key, int32_t count, const tenon_array *arrays) {
  tenon_array views[TENON_MAX_ARRAYS];
  const tenon_request request = {operation, signature, key, 0, count, views};
  tenon_collective job = begin(ctx, &request, memcpy(views, arrays, (size_t)count * sizeof *views));
  operation(&job.call);
  return job.call.status;
}

tenon_status tenon_mpi_run_fortran(tenon_context *ctx, tenon_operation *operation,
                                   const char *signature, const tenon_key *key, int32_t count,
                                   const struct tenon_fortran_array *given) {
  tenon_array views[TENON_MAX_ARRAYS];
  const tenon_request request = {operation, signature, key, 1, count, views};
  tenon_collective job = begin(ctx, &request, views);
  /* A rank whose arguments are refused must still tell the others. */
  for (int i = 0; i < count; i++)
    tenon_view_from_fortran(&job.call, given, i);
  operation(&job.call);
  return job.call.status;
}
