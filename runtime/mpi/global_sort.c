/* A stable sort across ranks: find exactly where each rank's share begins, exchange, and sort.
 *
 * Each rank orders its own keys. All boundaries are then searched for at once, a few bits of the
 * key in each round, by adding up how many records lie below trial values. Records that tie at a
 * boundary are dealt out in the order of their ranks. */
#include "core/views.h"
#include "mpi/exchange.h"
#include "mpi/local.h"
#include "operations/arguments.h"

enum { RECORDS, COMM, WIDEST_DIGIT = 8 };

static int digit_bits(const tenon_team *team) {
  int bits = WIDEST_DIGIT;
  while (bits > 1 && (int64_t)team->size * ((1 << bits) - 1) > TENON_ROUND_PROBES)
    bits--;
  return bits;
}

static bool is_found(const tenon_boundary *boundary) {
  return boundary->before == boundary->target;
}

static bool all_are_found(const tenon_team *team) {
  for (int r = 0; r < team->size; r++)
    if (!is_found(&team->boundaries[r]))
      return false;
  return true;
}

static bool set_targets(tenon_collective *job, tenon_call *call, int64_t n) {
  const tenon_team *team = job->team;
  if (!tenon_mpi_ok(job, call,
                    MPI_Allgather(&n, 1, MPI_INT64_T, team->totals, 1, MPI_INT64_T, team->comm)))
    return false;
  int64_t target = 0;
  for (int r = 0; r < team->size; target += team->totals[r++])
    team->boundaries[r] = (tenon_boundary){target, 0, {0, (uint32_t)n, 0}};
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
  const tenon_team *team = job->team;
  const int trials = (1 << bits) - 1;
  // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): no key is complex
  const uint64_t unit = UINT64_C(1) << shift;
  tenon_boundary *const end = team->boundaries + team->size;
  int count = 0;
  for (const tenon_boundary *b = team->boundaries; b < end; b++)
    for (uint64_t digit = 1; !is_found(b) && digit <= (uint64_t)trials; digit++)
      team->probes[count++] =
          (tenon_probe){b->range.begin, b->range.end, b->range.bits | digit * unit};
  tenon_answer_probes(call, field, team->probes, count, team->own);
  if (!tenon_mpi_ok(
          job, call,
          MPI_Allreduce(team->own, team->totals, count, MPI_INT64_T, MPI_SUM, team->comm)))
    return false;
  int at = 0;
  for (tenon_boundary *b = team->boundaries; b < end; b++)
    if (!is_found(b)) {
      choose_digit(b, team->probes + at, team->own + at, team->totals + at, trials);
      at += trials;
    }
  return true;
}

static bool search_field(tenon_collective *job, tenon_call *call,
                         const tenon_ordered_field *field) {
  const tenon_team *team = job->team;
  for (int r = 0; r < team->size; r++)
    team->boundaries[r].range.bits = 0;
  for (int shift = tenon_key_bits(field->values.type); shift > 0 && !all_are_found(team);) {
    const int bits = shift < digit_bits(team) ? shift : digit_bits(team);
    shift -= bits;
    if (!narrow(job, call, field, shift, bits))
      return false;
  }
  return true;
}

static void deal_ties(tenon_collective *job, tenon_call *call, int64_t n) {
  const tenon_team *team = job->team;
  for (int r = 0; r < team->size; r++)
    team->own[r] = team->boundaries[r].range.end - team->boundaries[r].range.begin;
  if (!tenon_mpi_ok(
          job, call,
          MPI_Scan(team->own, team->totals, team->size, MPI_INT64_T, MPI_SUM, team->comm)))
    return;
  for (int r = 0; r < team->size; r++) {
    const tenon_boundary *boundary = &team->boundaries[r];
    const int64_t ties = team->own[r];
    const int64_t wanted = boundary->target - boundary->before - (team->totals[r] - ties);
    team->cuts[r] = boundary->range.begin + (wanted < 0 ? 0 : wanted < ties ? wanted : ties);
  }
  team->cuts[team->size] = n;
}

static tenon_indices order_by_key(tenon_call *call) {
  return tenon_order_slot(call, RECORDS, call->request->key);
}

static void find_cuts(tenon_call *call) {
  tenon_collective *job = tenon_job_of_phase(call);
  const bool is_planning = !call->live;
  const tenon_key *key = call->request->key;
  const int64_t n = tenon_argument(call, RECORDS)->n;
  const tenon_indices order = job->team->size > 1 ? order_by_key(call) : (tenon_indices){0};
  call->path = "search";
  if (!is_planning && !(tenon_agree(job, call) && set_targets(job, call, n)))
    return;
  const size_t mark = call->scratch_used;
  for (const tenon_field *f = key->fields; f < key->fields + key->count; f++) {
    call->scratch_used = mark;
    const tenon_ordered_field field = {tenon_stored_field(call, f), f->descending, order};
    if (is_planning)
      tenon_answer_probes(call, &field, NULL, tenon_most_probes(job->team), NULL);
    else if (!search_field(job, call, &field))
      return;
  }
  if (!is_planning)
    deal_ties(job, call, n);
}

/* Arrivals stand by source rank, so a stable sort puts equal keys as the serial sort would. */
static void exchange_and_sort(tenon_call *call) {
  tenon_exchange(call, order_by_key);
  const char *transport = call->path;
  tenon_sort_records(call);
  call->path = transport;
}

void tenon_op_global_sort(tenon_call *call) {
  tenon_collective *job = tenon_collective_of(call);
  if (!tenon_join(job, COMM))
    return;
  const tenon_table records = tenon_slot(call, RECORDS);
  if (call->status == TENON_OK)
    tenon_check_length(call, records, records.columns);
  tenon_run_phase(job, find_cuts, records.columns->n, TENON_READ);
  if (!tenon_agree(job, call) || !tenon_share_counts(job))
    return;
  tenon_run_phase(job, exchange_and_sort, records.columns->n, TENON_UPDATE);
  tenon_agree(job, call);
}
