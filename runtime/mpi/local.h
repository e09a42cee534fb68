/* The work that a phase does on its own rank, by Tenon's ordinary operations. */
#ifndef TENON_LOCAL_H
#define TENON_LOCAL_H

#include "memory/staging.h"
#include "mpi/steps.h"

/* The stable order of the records by the call's key, in scratch. */
tenon_indices tenon_order_records(tenon_call *call);

/* Sorts the records by the call's key. */
void tenon_sort_records(tenon_call *call);

/* Answers probes in host memory, and waits. While planning, give the most that there will be. */
void tenon_answer_probes(tenon_call *call, const tenon_ordered_field *field,
                         const tenon_probe *probes, int64_t count, int64_t *found);

/* Returns when the engine is idle, unless the call has failed. */
void tenon_settle(tenon_call *call);

/* The same, even if it has. */
void tenon_drain(tenon_call *call);

#endif
