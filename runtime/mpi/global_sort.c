/* A stable sort across ranks: find exactly where each rank's share begins, exchange, and sort.
 *
 * Each rank orders its own keys. All boundaries are then searched for at once, a few bits of the
 * key in each round, by adding up how many records lie below trial values. Records that tie at a
 * boundary are dealt out in the order of their ranks. */
#include "core/views.h"
#include "mpi/agreement.h"
#include "mpi/delivery.h"
#include "mpi/exchange.h"
#include "mpi/local.h"
#include "mpi/neighbours.h"
#include "operations/arguments.h"

enum { WIDEST_DIGIT = 8 };

static int digit_bits(const tenon_ranks *ranks) {
  int bits = WIDEST_DIGIT;
  while (bits > 1 && (int64_t)ranks->size * ((1 << bits) - 1) > TENON_ROUND_PROBES)
    bits--;
  return bits;
}

static bool is_found(const tenon_boundary *boundary) {
  return boundary->before == boundary->target;
}

static bool all_are_found(const tenon_ranks *ranks) {
  for (int r = 0; r < ranks->size; r++)
    if (!is_found(&ranks->boundaries[r]))
      return false;
  return true;
}

static bool set_targets(tenon_collective *job, tenon_call *call, int64_t n) {
  const tenon_ranks *ranks = job->ranks;
  ranks->own[0] = n;
  if (!tenon_complete(call, MPI_Iallgather(ranks->own, 1, MPI_INT64_T, ranks->totals, 1,
                                           MPI_INT64_T, ranks->comm, ranks->requests)))
    return false;
  int64_t target = 0;
  for (int r = 0; r < ranks->size; target += ranks->totals[r++])
    ranks->boundaries[r] = (tenon_boundary){target, 0, {0, (uint32_t)n, 0}};
  return true;
}

/* Keeps the last digit that does not put too many records before the boundary. */
static void choose_digit(tenon_boundary *boundary, const tenon_probe *probes, const int64_t *own,
                         const int64_t *totals, int trials) {
  int i = 0;
  for (; i < trials && totals[i] <= boundary->target; i++) {
    boundary->before = totals[i];
    boundary->range.begin = (uint32_t)own[i];
    boundary->range.bits = probes[i].bits;
  }
  if (i < trials)
    boundary->range.end = (uint32_t)own[i];
}

/* One round, which decides `bits` bits of the field from bit `shift` up. Its shape depends only on
 * totals, so the ranks stay in step even if one's GPU fails. */
static bool narrow(tenon_collective *job, tenon_call *call, const tenon_ordered_field *field,
                   int shift, int bits) {
  const tenon_ranks *ranks = job->ranks;
  const int trials = (1 << bits) - 1;
  // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): no key is complex
  const uint64_t unit = UINT64_C(1) << shift;
  tenon_boundary *const end = ranks->boundaries + ranks->size;
  int count = 0;
  for (const tenon_boundary *b = ranks->boundaries; b < end; b++)
    for (uint64_t digit = 1; !is_found(b) && digit <= (uint64_t)trials; digit++)
      ranks->probes[count++] =
          (tenon_probe){b->range.begin, b->range.end, b->range.bits | digit * unit};
  tenon_answer_probes(call, field, ranks->probes, count, ranks->own);
  if (!tenon_complete(call, MPI_Iallreduce(ranks->own, ranks->totals, count, MPI_INT64_T, MPI_SUM,
                                           ranks->comm, ranks->requests)))
    return false;
  int at = 0;
  for (tenon_boundary *b = ranks->boundaries; b < end; b++)
    if (!is_found(b)) {
      choose_digit(b, ranks->probes + at, ranks->own + at, ranks->totals + at, trials);
      at += trials;
    }
  return true;
}

static bool search_field(tenon_collective *job, tenon_call *call,
                         const tenon_ordered_field *field) {
  const tenon_ranks *ranks = job->ranks;
  for (int r = 0; r < ranks->size; r++)
    ranks->boundaries[r].range.bits = 0;
  for (int shift = tenon_key_bits(field->values.type); shift > 0 && !all_are_found(ranks);) {
    const int bits = shift < digit_bits(ranks) ? shift : digit_bits(ranks);
    shift -= bits;
    if (!narrow(job, call, field, shift, bits))
      return false;
  }
  return true;
}

/* Where rank r's share begins in this rank's order, once the ties of the ranks below are known. */
static int64_t cut_of(const tenon_ranks *ranks, int r) {
  const tenon_boundary *boundary = &ranks->boundaries[r];
  const int64_t ties = ranks->own[r];
  const int64_t wanted = boundary->target - boundary->before - (ranks->totals[r] - ties);
  return boundary->range.begin + (wanted < 0 ? 0 : wanted < ties ? wanted : ties);
}

static void deal_ties(tenon_collective *job, tenon_call *call, int64_t n) {
  tenon_ranks *ranks = job->ranks;
  for (int r = 0; r < ranks->size; r++)
    ranks->own[r] = ranks->boundaries[r].range.end - ranks->boundaries[r].range.begin;
  if (!tenon_complete(call, MPI_Iscan(ranks->own, ranks->totals, ranks->size, MPI_INT64_T, MPI_SUM,
                                      ranks->comm, ranks->requests)))
    return;
  for (int r = 0; r < ranks->size; r++) {
    const int64_t count = (r + 1 < ranks->size ? cut_of(ranks, r + 1) : n) - cut_of(ranks, r);
    if (r == ranks->rank)
      job->kept = count;
    else if (count > 0)
      tenon_add_peer(&ranks->departures, r, count);
  }
}

static void find_cuts(tenon_call *call) {
  tenon_collective *job = tenon_collective_of(call);
  const bool is_planning = tenon_is_planning(call);
  const tenon_key *key = call->request->key;
  const int64_t n = tenon_argument(call, TENON_RECORDS)->n;
  const tenon_indices order = job->ranks->size > 1 ? tenon_order_records(call) : (tenon_indices){0};
  call->path = "search";
  if (!is_planning && !(tenon_agree(call, tenon_receive_count) && set_targets(job, call, n)))
    return;
  for (const tenon_field *f = key->fields; f < key->fields + key->count; f++) {
    TENON_SCRATCH_SCOPE(call);
    const tenon_ordered_field field = {tenon_stored_field(call, f), f->descending, order};
    if (is_planning)
      tenon_answer_probes(call, &field, NULL, tenon_most_probes(job->ranks), NULL);
    else if (!search_field(job, call, &field))
      return;
  }
  if (!is_planning)
    deal_ties(job, call, n);
}

/* Arrivals stand by source rank, so a stable sort puts equal keys as the serial sort would. */
static void exchange_and_sort(tenon_call *call) {
  const tenon_collective *job = tenon_collective_of(call);
  const tenon_peers *departures = &job->ranks->departures;
  {
    TENON_SCRATCH_SCOPE(call);
    /* As many arrive as leave. */
    const bool any_move = departures->records > 0;
    const int64_t higher = departures->records - tenon_start_in(departures, job->ranks->rank);
    tenon_deliver(
        call, (tenon_delivery){.order = any_move ? tenon_order_records(call) : (tenon_indices){0},
                               .moves_stayers = any_move,
                               .leavers_after = higher});
  }
  const char *transport = call->path;
  tenon_sort_records(call);
  call->path = transport;
}

void tenon_op_global_sort(tenon_call *call) {
  tenon_collective *job = tenon_collective_of(call);
  if (!tenon_join(job, TENON_GLOBAL_SORT_COMM))
    return;
  const tenon_columns records = tenon_slot(call, TENON_RECORDS);
  if (call->status == TENON_OK)
    tenon_check_length(call, records, records.columns);
  job->n = records.columns->n;
  tenon_run_phase(job, find_cuts, job->n, TENON_READ);
  if (!tenon_share_counts(call))
    return;
  tenon_finish_exchange(job, exchange_and_sort, job->n);
  /* A rank's GPU may fail in the sort that follows the exchange. */
  tenon_agree(call, NULL);
}
