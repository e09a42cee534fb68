/* Running a small phase on the host, on a copy of the GPU's arrays. It then launches no kernel, for
 * which ranks that share a GPU would have to take turns. */
#ifndef TENON_MIRROR_H
#define TENON_MIRROR_H

#include "mpi/exchange.h"

/* Does `run`, there if that pays. It may write only the ghosts, or else only the rank's own. */
void tenon_run_mirrored(tenon_call *call, tenon_phase_run *run, bool writes_ghosts);

#endif
