/* Running the phase in which records change ranks.
 *
 * Its scratch depends on counts that only that phase finds, and each phase waits for the GPU. So it
 * first runs with room for a guess. Only where that is too small does it stop at the counts, and
 * run again with room for those. */
#ifndef TENON_EXCHANGE_H
#define TENON_EXCHANGE_H

#include "mpi/collective.h"

typedef void tenon_phase_run(tenon_call *call);

/* Returns whether the counts are known. They may have led to a failure. */
bool tenon_begin_exchange(tenon_collective *job, tenon_phase_run *run, tenon_room guess);

/* Does what is left, with an array of this length. Returns whether the call is good. */
bool tenon_finish_exchange(tenon_collective *job, tenon_phase_run *run, int64_t length);

/* For the phase: shares the counts, if that is still to do. Returns whether it may go on. */
bool tenon_counts_fit(tenon_call *call);

#endif
