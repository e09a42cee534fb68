#include "mpi/delivery.h"

#include "core/views.h"
#include "device/device.h"
#include "mpi/boxes.h"
#include "mpi/exchange.h"
#include "mpi/local.h"
#include "mpi/transport.h"
#include "operations/arguments.h"
#include "primitives/loops.h"

/* Stayers move while the others travel, unless so many leave that the outbox is better given back
 * first. */
enum { EARLY_BELOW_ONE_IN = 4 };

/* Reorders the first so many records. Fewer take less scratch, so a plan for more covers it. */
static void reorder(tenon_call *call, tenon_indices order, int64_t length) {
  const tenon_columns records = tenon_slot(call, TENON_RECORDS);
  tenon_array columns[TENON_MAX_ARRAYS];
  for (int i = 0; i < records.count; i++) {
    columns[i] = records.columns[i];
    columns[i].n = length;
  }
  const tenon_columns front = {columns, records.count};
  call->engine->reorder(call, &(tenon_reorder_job){length, order, front, front});
}

static tenon_indices take_positions(tenon_call *call, int64_t count) {
  return tenon_as_indices(tenon_scratch(call, (size_t)count * sizeof(uint32_t)));
}

/* A permutation in scratch, and how many records it has; none if nothing moved. */
typedef struct move {
  tenon_indices order;
  int64_t length;
} move;

static move move_stayers(tenon_call *call, const tenon_delivery *delivery) {
  const tenon_collective *job = tenon_collective_of(call);
  const tenon_ranks *ranks = job->ranks;
  const tenon_stayers stayers = {job->n, ranks->departures.records - delivery->leavers_after,
                                 job->kept, tenon_start_in(&ranks->arrivals, ranks->rank)};
  const bool is_planning = tenon_is_planning(call);
  const bool are_in_place =
      stayers.count == 0 || (stayers.count == job->n && stayers.new_first == 0);
  if (!delivery->moves_stayers || job->n == 0 ||
      (are_in_place && !(is_planning && job->stage == TENON_COUNTING)))
    return (move){0};
  const int64_t length =
      is_planning ? job->room.length : tenon_most(job->n, tenon_count_after(job));
  const tenon_indices order = take_positions(call, length);
  TENON_MPI_STEP(call, make_room)(call, delivery->order, stayers, order.data, length);
  reorder(call, order, length);
  return (move){order, call->status == TENON_OK ? length : 0};
}

/* Puts every record back, for a call that has failed elsewhere: by reversing the move, or from an
 * outbox that holds them all, if one is given. */
static void undo(tenon_call *call, move done, tenon_indices order, char *outbox) {
  const tenon_collective *job = tenon_collective_of(call);
  const tenon_status status = call->status;
  call->status = TENON_OK;
  if (done.length > 0) {
    const tenon_indices inverse = take_positions(call, done.length);
    call->engine->invert(call, done.order, inverse, done.length);
    reorder(call, inverse, done.length);
  } else if (outbox) {
    const tenon_array *records = tenon_whole_records(call);
    const tenon_array all = tenon_packed_like(records, outbox);
    const tenon_array packed = tenon_section_of(&all, 0, job->n);
    call->engine->transfer(call, order, &packed, records, true);
  }
  tenon_settle(call);
  call->status = status != TENON_OK ? status : call->status;
}

static char *fill_outbox(tenon_call *call, const tenon_delivery *delivery, int64_t record_bytes) {
  const tenon_collective *job = tenon_collective_of(call);
  const int64_t before = job->room.leaving - delivery->leavers_after;
  char *outbox = tenon_scratch(call, (size_t)(job->room.leaving * record_bytes));
  tenon_pack(call, delivery->order, 0, before, outbox);
  if (delivery->leavers_after > 0)
    tenon_pack(call, delivery->order, before + job->kept, delivery->leavers_after,
               outbox + before * record_bytes);
  return outbox;
}

static void empty_inbox(tenon_call *call, const tenon_delivery *delivery,
                        const tenon_shipment *shipment) {
  const tenon_collective *job = tenon_collective_of(call);
  const tenon_ranks *ranks = job->ranks;
  const int64_t lower = delivery->moves_stayers ? tenon_start_in(&ranks->arrivals, ranks->rank) : 0;
  const char *box = tenon_whole_records(call) && shipment->in.passage == TENON_BY_IMAGE
                        ? shipment->in.pinned
                        : tenon_fill_inbox(call, shipment);
  tenon_unpack(call, box, 0, lower);
  if (ranks->arrivals.records > lower)
    tenon_unpack(call, box + lower * shipment->record_bytes, lower + job->kept,
                 ranks->arrivals.records - lower);
}

static bool overwrites_own(const tenon_collective *job) {
  return job->ships_stayers && job->lands_in_place;
}

/* Returns whether all ranks agree that every record has arrived. */
static bool send_off(tenon_call *call, const tenon_delivery *delivery, tenon_shipment *shipment,
                     char *inbox, bool moves_early) {
  if (!tenon_counts_fit(call) || !tenon_open_shipment(call, shipment, inbox))
    return false;
  const move early = moves_early ? move_stayers(call, delivery) : (move){0};
  const bool overwrites = tenon_ship(call, shipment) && overwrites_own(tenon_collective_of(call));
  const bool is_agreed = tenon_close_shipment(call);
  if (!is_agreed || tenon_is_planning(call))
    undo(call, early, delivery->order, overwrites ? shipment->out.box : NULL);
  return is_agreed;
}

void tenon_deliver(tenon_call *call, tenon_delivery delivery) {
  tenon_collective *job = tenon_collective_of(call);
  const int64_t bytes = tenon_record_bytes(call);
  const bool moves_early = delivery.moves_stayers && !call->low_memory &&
                           job->room.leaving < job->n / EARLY_BELOW_ONE_IN;
  TENON_SCRATCH_SCOPE(call);
  char *inbox = job->lands_in_place ? (char *)tenon_whole_records(call)->data + job->kept * bytes
                                    : tenon_scratch(call, (size_t)(job->room.arriving * bytes));
  tenon_shipment shipment;
  {
    TENON_SCRATCH_SCOPE(call);
    char *outbox = fill_outbox(call, &delivery, bytes);
    /* Pieces are not to wait for the stayers. Making a stream takes 25 us, so the GPU packs
     * meanwhile. */
    const bool goes_apart = job->ranks->size > 1 && (moves_early || overwrites_own(job));
    void *stream = goes_apart && call->on_gpu && tenon_may_work(call)
                       ? tenon_device_create_stream(call)
                       : NULL;
    tenon_read_routes(call, delivery.routes);
    shipment = tenon_load_shipment(call, outbox, false);
    shipment.stream = stream;
    const bool is_agreed = send_off(call, &delivery, &shipment, inbox, moves_early);
    if (stream)
      tenon_device_free_stream(stream);
    if (!is_agreed)
      return;
  }
  if (!moves_early)
    move_stayers(call, &delivery);
  if (job->lands_in_place)
    tenon_fill_inbox(call, &shipment);
  else
    empty_inbox(call, &delivery, &shipment);
}
