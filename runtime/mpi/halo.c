/* Copying listed records to other ranks as ghosts, and adding the ghosts' values to their owners.
 */
#include <inttypes.h>

#include "core/views.h"
#include "mpi/boxes.h"
#include "mpi/counts.h"
#include "mpi/delivery.h"
#include "mpi/exchange.h"
#include "mpi/local.h"
#include "mpi/mirror.h"
#include "mpi/routes.h"
#include "mpi/transport.h"
#include "operations/arguments.h"

_Static_assert((int)TENON_HALO_SUM_N == TENON_HALO_N &&
                   (int)TENON_HALO_SUM_INDEX == TENON_HALO_INDEX &&
                   (int)TENON_HALO_SUM_DESTINATION == TENON_HALO_DESTINATION,
               "both calls take the same lists");

/* The guess at how many ghosts a rank gets, from how many it lists. */
enum { GHOSTS_AN_ENTRY = 2, LEAST_GHOSTS = 1024 };
/* Fewer bytes of ghosts gain less by landing in place than the further agreement costs. */
enum { LEAST_IN_PLACE = 2 * TENON_LEAST_PIECE };

static tenon_routes find_routes(tenon_call *call) {
  const tenon_collective *job = tenon_collective_of(call);
  const tenon_array *index = tenon_argument(call, TENON_HALO_INDEX);
  return tenon_find_routes(call, (tenon_lists){tenon_argument(call, TENON_HALO_DESTINATION)->data,
                                               tenon_indices_of(call, index), index->n, job->n,
                                               job->ranks->size, -1});
}

static void copy_records(tenon_call *call) {
  const tenon_routes routes = find_routes(call);
  tenon_deliver(call, (tenon_delivery){tenon_as_indices(routes.records), &routes});
}

static void copy_phase(tenon_call *call) { tenon_run_mirrored(call, copy_records, true); }

/* `count` is the narrowest that must hold the result. Returns whether the counts are known. */
static bool begin(tenon_collective *job, tenon_phase_run *run, int sources_slot,
                  const tenon_array *count) {
  tenon_call *call = job->call;
  const tenon_array *index = tenon_argument(call, TENON_HALO_INDEX);
  tenon_room guess = {0};
  if (tenon_check_counts(job, TENON_HALO_N, sources_slot) &&
      tenon_check_length(call, tenon_slot(call, TENON_HALO_DESTINATION), index)) {
    guess.length =
        tenon_longest_guess(call, count, job->n + GHOSTS_AN_ENTRY * index->n + LEAST_GHOSTS);
    guess.leaving = job->n > 0 ? index->n : 0; /* with no records, no entry is in range */
    guess.arriving = guess.length - job->n;
    job->lands_in_place = run == copy_phase && job->ranks->faults_are_fatal &&
                          guess.leaving * tenon_record_bytes(call) > LEAST_IN_PLACE &&
                          tenon_has_whole_records_on_gpu(call);
  }
  job->kept = job->n;
  return tenon_begin_exchange(job, run, guess);
}

void tenon_op_halo(tenon_call *call) {
  tenon_collective *job = tenon_collective_of(call);
  const tenon_array *ghosts = tenon_argument(call, TENON_HALO_GHOSTS);
  if (!tenon_join(job, TENON_HALO_COMM) || !begin(job, copy_phase, TENON_HALO_SOURCES, ghosts))
    return;
  tenon_check_room(job, ghosts, tenon_argument(call, TENON_HALO_NEEDED));
  if (!tenon_finish_exchange(job, copy_phase, tenon_count_after(job)))
    return;
  tenon_tell(ghosts, job->ranks->arrivals.records);
  tenon_tell_sources(job, tenon_argument(call, TENON_HALO_SOURCES), job->n, 0);
}

static tenon_contributions sort_by_owner(tenon_call *call, const tenon_routes *routes) {
  const tenon_lists *lists = &routes->lists;
  const size_t bytes = (size_t)lists->count * sizeof(uint32_t);
  uint32_t *owners = tenon_scratch(call, bytes);
  uint32_t *entries = tenon_scratch(call, bytes);
  uint32_t *places = tenon_scratch(call, bytes);
  TENON_MPI_STEP(call, pick)(call, *lists, NULL, owners);
  const uint32_t *sorted =
      tenon_sort_words(call, owners, entries, lists->count, tenon_bits_below(lists->records));
  call->engine->invert(call, tenon_as_indices(routes->entries), tenon_as_indices(places),
                       lists->count);
  return (tenon_contributions){sorted, entries, places, lists->count};
}

/* A GPU sends them from where they are. On the CPU, MPI could still read that after a fault. */
static char *box_ghosts(tenon_call *call) {
  const tenon_collective *job = tenon_collective_of(call);
  const tenon_array *whole = tenon_whole_records(call);
  if (whole && call->on_gpu)
    return (char *)whole->data + job->n * whole->size;
  char *box = tenon_scratch(call, (size_t)(job->room.arriving * tenon_record_bytes(call)));
  tenon_pack(call, (tenon_indices){0}, job->n, job->room.arriving, box);
  return box;
}

static void check_sums(tenon_call *call, tenon_contributions ghosts) {
  int64_t owner = 0;
  int64_t *found = tenon_scratch(call, sizeof owner);
  TENON_MPI_STEP(call, add_ghosts)(call, ghosts, tenon_argument(call, TENON_RECORDS), found);
  tenon_carry(call, found, &owner, sizeof owner);
  tenon_settle(call);
  if (owner > 0)
    tenon_refuse(call, TENON_ERROR_DATA,
                 "the sum at position %" PRId64 " overflows its type; use wider integers",
                 owner - 1 + call->request->origin);
}

/* Otherwise the inbox holds rubbish, whose sums would hide why a peer failed. */
static bool all_came_home(const tenon_ranks *ranks) {
  const tenon_peers *peers = &ranks->departures;
  for (const tenon_peer *p = peers->list; p < peers->list + peers->count; p++)
    if (p->rank != ranks->rank && p->longest_piece == 0)
      return false;
  return true;
}

static void add_values(tenon_call *call) {
  const tenon_array *values = tenon_argument(call, TENON_RECORDS);
  const tenon_routes routes = find_routes(call);
  tenon_contributions ghosts = sort_by_owner(call, &routes);
  char *outbox = box_ghosts(call);
  char *inbox = tenon_scratch(
      call, (size_t)(tenon_collective_of(call)->room.leaving * tenon_record_bytes(call)));
  tenon_read_routes(call, &routes);
  if (!tenon_counts_fit(call))
    return;
  tenon_shipment shipment = tenon_load_shipment(call, outbox, true);
  if (!tenon_open_shipment(call, &shipment, inbox))
    return;
  tenon_ship(call, &shipment);
  ghosts.box = tenon_fill_inbox(call, &shipment);
  if (tenon_is_signed(values->type) &&
      (tenon_is_planning(call) || all_came_home(tenon_collective_of(call)->ranks)))
    check_sums(call, ghosts);
  if (tenon_close_shipment(call))
    TENON_MPI_STEP(call, add_ghosts)(call, ghosts, values, NULL);
  else
    tenon_drain(call);
}

static void add_phase(tenon_call *call) { tenon_run_mirrored(call, add_values, false); }

void tenon_op_halo_sum(tenon_call *call) {
  tenon_collective *job = tenon_collective_of(call);
  if (!tenon_join(job, TENON_HALO_SUM_COMM) ||
      !begin(job, add_phase, TENON_NO_SLOT, tenon_argument(call, TENON_HALO_N)))
    return;
  tenon_check_room(job, NULL, NULL);
  tenon_finish_exchange(job, add_phase, tenon_count_after(job));
}
