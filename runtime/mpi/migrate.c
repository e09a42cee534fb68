/* Sending each record to the rank that an array names. */
#include <inttypes.h>

#include "calls/context.h"
#include "mpi/boxes.h"
#include "mpi/counts.h"
#include "mpi/delivery.h"
#include "mpi/exchange.h"
#include "mpi/transport.h"
#include "operations/arguments.h"
#include "primitives/loops.h"

/* The guess at how many records leave a rank, and at how many arrive. */
enum { MOVERS_ONE_IN = 8, LEAST_MOVERS = 256 };

/* Past so many bytes, moving the stayers in one sweep is clearly quicker than out and back. */
enum { MOST_SHIPPED_WHOLE = 128 << 20 };

/* Also cuts the destinations to `n`. */
static bool check_arguments(tenon_collective *job) {
  tenon_call *call = job->call;
  tenon_array *destination = (tenon_array *)tenon_argument(call, TENON_MIGRATE_DESTINATION);
  const int64_t destinations = destination->n;
  destination->n = 0;
  if (!tenon_check_counts(job, TENON_MIGRATE_N, TENON_MIGRATE_SOURCES))
    return false;
  destination->n = job->n;
  return job->n <= destinations ||
         tenon_refuse(call, TENON_ERROR_ARGUMENT,
                      "'n' is %" PRId64 ", but 'destination' has %" PRId64 " elements", job->n,
                      destinations);
}

/* On a GPU, stayers may travel with the others, and so move once the rest is packed. A small array
 * goes to the host whole and comes back in one copy, and a larger one lands in place. No kernel
 * then follows the messages, which spares ranks that share a GPU a turn on it. */
static void choose_way_of_stayers(tenon_collective *job) {
  const int64_t bytes = job->n * tenon_record_bytes(job->call);
  if (job->ranks->size == 1 || bytes == 0 || !tenon_has_whole_records_on_gpu(job->call))
    return;
  const int64_t need = bytes + 16 * job->n + 2 * (int64_t)TENON_PINNED_BYTES; /* at most */
  job->lands_in_place = bytes > TENON_SMALL_BOX && bytes <= MOST_SHIPPED_WHOLE &&
                        job->ranks->faults_are_fatal && tenon_context_affords(job->ctx, need);
  job->ships_stayers = bytes <= TENON_SMALL_BOX || job->lands_in_place;
}

static tenon_room guess_room(const tenon_collective *job) {
  const int64_t movers = job->n / MOVERS_ONE_IN + LEAST_MOVERS;
  const int64_t length =
      tenon_longest_guess(job->call, tenon_argument(job->call, TENON_MIGRATE_N), job->n + movers);
  return job->ships_stayers
             ? (tenon_room){job->n, length, length}
             : (tenon_room){tenon_least(movers, job->n), tenon_least(movers, length), length};
}

static void move_records(tenon_call *call) {
  const tenon_collective *job = tenon_collective_of(call);
  const tenon_routes routes = tenon_find_routes(
      call, (tenon_lists){.destinations = tenon_argument(call, TENON_MIGRATE_DESTINATION)->data,
                          .count = job->n,
                          .ranks = job->ranks->size,
                          .stays_at = job->ships_stayers ? -1 : job->ranks->rank,
                          .may_drop = tenon_argument(job->call, TENON_MIGRATE_DROPPED)->access !=
                                      TENON_ABSENT});
  tenon_deliver(call,
                (tenon_delivery){tenon_as_indices(routes.records), &routes, !job->ships_stayers});
}

void tenon_op_migrate(tenon_call *call) {
  tenon_collective *job = tenon_collective_of(call);
  if (!tenon_join(job, TENON_MIGRATE_COMM))
    return;
  if (check_arguments(job))
    choose_way_of_stayers(job);
  if (!tenon_begin_exchange(job, move_records, guess_room(job)))
    return;
  const tenon_array *n = tenon_argument(call, TENON_MIGRATE_N);
  tenon_check_room(job, n, tenon_argument(call, TENON_MIGRATE_NEEDED));
  if (!tenon_finish_exchange(job, move_records, tenon_most(job->n, tenon_count_after(job))))
    return;
  tenon_tell(n, tenon_count_after(job));
  tenon_tell(tenon_argument(call, TENON_MIGRATE_DROPPED), job->dropped);
  tenon_tell_sources(job, tenon_argument(call, TENON_MIGRATE_SOURCES), 0, job->kept);
}
