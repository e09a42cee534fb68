/* A spec's body, once for each element or bin. */
#include "core/views.h"
#include "device/device.h"
#include "device/report.h"
#include "formulas/operands.h"
#include "operations/arguments.h"
#include "primitives/loops.h"

/* A body may be slow, so threads share out a map sooner than other work. */
enum { PARALLEL_FROM = TENON_PARALLEL_FROM / 4 };
/* Bins differ in length, so each thread takes several pieces, as it becomes free. */
enum { PIECES_A_THREAD = 16 };
/* A bin is long from so many records, if it also has so many halves of the mean. The slowest bin
 * decides a call with few, and there the GPU has warps to spare for more long ones. */
enum { LONG_BIN = 32, LONG_HALVES = 8, LONG_HALVES_AMONG_FEW = 3 };
/* Copies of a map's sums let the CPU's threads work apart, and spread the GPU's atomic adds. Each
 * must be cleared and read, so it needs this many records, and so many for each of its entries. */
enum { MOST_COPIES = 64, RECORDS_A_COPY = 2048, RECORDS_AN_ENTRY = 2 };

typedef struct map_work {
  const tenon_formula *formula;
  const tenon_view *views;
  int64_t n;
  int pieces;
  int *taken;
  tenon_stray *strays; /* one for each piece, if the map accumulates */
} map_work;

static bool accumulates(const tenon_formula *formula, int k) {
  return formula->operands[k].role == TENON_ACCUMULATED;
}

static void run_piece(const map_work *m, int piece) {
  tenon_view views[TENON_MAX_OPERANDS];
  for (int k = 0; k < m->formula->count; k++) {
    views[k] = m->views[k];
    if (accumulates(m->formula, k)) {
      views[k].data += (int64_t)piece * views[k].length * m->formula->operands[k].size;
      views[k].stray = &m->strays[piece];
    }
  }
  m->formula->map(views, tenon_share_start(m->n, piece, m->pieces),
                  tenon_share_start(m->n, piece + 1, m->pieces));
}

static void map_task(const void *work, int share, int shares) {
  const map_work *m = work;
  for (int piece = share; piece < m->pieces;
       piece = shares + __atomic_fetch_add(m->taken, 1, __ATOMIC_RELAXED))
    run_piece(m, piece);
}

static int threads_for(int64_t records) {
  return records > PARALLEL_FROM ? tenon_most_threads() : 1;
}

static void map_on_cpu(tenon_call *call, const tenon_job *job, int threads, int pieces) {
  const tenon_formula *formula = tenon_formula_of(call);
  tenon_frame frame;
  tenon_stray strays[MOST_COPIES] = {0};
  int taken = 0;
  tenon_fill_frame(call, formula, &frame);
  tenon_run_shares(threads, map_task,
                   &(map_work){formula, frame.views, job->n, pieces, &taken, strays});
  for (const tenon_stray *s = strays; job->flag.raised && s < strays + job->copies; s++) {
    if (s->is_found) {
      *job->flag.raised = 1;
      *job->flag.report =
          (tenon_report){s->position + job->flag.origin, s->index, TENON_INDEX_OUT_OF_RANGE};
      break;
    }
  }
}

/* The first array with a role in this range, or null. The others must be as long. */
static const tenon_array *first_of(tenon_call *call, tenon_role least, tenon_role greatest) {
  const tenon_formula *formula = tenon_formula_of(call);
  const tenon_array *first = NULL;
  for (int k = 0; k < formula->count; k++) {
    if (formula->operands[k].role < least || formula->operands[k].role > greatest)
      continue;
    first = first ? first : &call->arrays[k];
    tenon_check_length(call, (tenon_columns){&call->arrays[k], 1}, first);
  }
  return first;
}

static int64_t binned_bytes(const tenon_call *call) {
  const tenon_formula *formula = tenon_formula_of(call);
  int64_t bytes = 0;
  for (int k = 0; k < formula->count; k++)
    if (formula->operands[k].role == TENON_BINNED)
      bytes += (int64_t)tenon_bytes_of(&call->arrays[k]);
  return bytes;
}

/* `each` is an array with an element for each bin, or null. */
static tenon_job job_over_bins(tenon_call *call, const tenon_array *starts, int64_t records,
                               const tenon_array *each) {
  const int64_t bins = starts->n - 1;
  if (each && !tenon_check_fenceposts(call, starts, each))
    return (tenon_job){0};
  if (bins < 0) {
    tenon_refuse(call, TENON_ERROR_ARGUMENT, "%s is empty, but needs one entry more than the bins",
                 tenon_name_of(call, starts).text);
    return (tenon_job){0};
  }
  const int64_t halves = bins <= TENON_FEW_BINS ? LONG_HALVES_AMONG_FEW : LONG_HALVES;
  const int64_t long_from =
      tenon_least(tenon_most(LONG_BIN, halves * records / tenon_most(2 * bins, 1)), records + 1);
  const int64_t entries = records / long_from + 1;
  uint32_t *long_bins = tenon_scratch(call, (size_t)entries * sizeof *long_bins);
  const bool lists_first = !call->on_gpu || bins == 0 || bins > TENON_FEW_BINS;
  if (lists_first)
    call->engine->list_bins(call, tenon_indices_of(call, starts), bins, records, long_from,
                            long_bins);
  return (tenon_job){.n = bins,
                     .bins = {long_bins, (uint32_t)entries, (uint32_t)long_from, (uint32_t)records,
                              lists_first, call->control ? &call->control->finished : NULL,
                              binned_bytes(call)}};
}

/* What a map accumulates. */
typedef struct sums {
  uint32_t copies; /* 0: nothing */
  bool are_kept;   /* in the context's zeroed room, and not in scratch */
  void *tables[TENON_MAX_OPERANDS];
} sums;

/* The threads have no say in the copies, so the CPU's sums do not depend on them. */
static sums plan_sums(const tenon_call *call, int64_t records) {
  const tenon_formula *formula = tenon_formula_of(call);
  int64_t entries = 0;
  int64_t bytes = 0;
  uint32_t copies = 0;
  for (int k = 0; k < formula->count; k++) {
    const int64_t own = accumulates(formula, k) ? call->arrays[k].n : 0;
    entries += own;
    bytes += own * formula->operands[k].size;
    copies |= accumulates(formula, k);
  }
  const int64_t each = tenon_most(RECORDS_A_COPY, entries * RECORDS_AN_ENTRY);
  while (copies > 0 && copies < MOST_COPIES && each * copies * 2 <= records &&
         !(call->on_gpu && bytes * copies * 2 > TENON_KEPT_SUMS_BYTES))
    copies *= 2;
  return (sums){copies, call->kept_sums && bytes <= TENON_KEPT_SUMS_BYTES};
}

/* Puts zeroed sums in the place of each table that accumulates. */
static void begin_sums(tenon_call *call, sums *s) {
  const tenon_formula *formula = tenon_formula_of(call);
  size_t used = 0;
  for (int k = 0; k < formula->count; k++) {
    tenon_array *a = &call->arrays[k];
    s->tables[k] = a->data;
    if (!accumulates(formula, k))
      continue;
    const size_t bytes = (size_t)(a->n * s->copies * formula->operands[k].size);
    a->data = s->are_kept ? call->kept_sums + used : tenon_scratch(call, bytes);
    used += bytes;
    if (s->are_kept || !tenon_may_work(call) || bytes == 0)
      continue;
    if (call->on_gpu)
      tenon_device_zero(call, a->data, bytes);
    else
      memset(a->data, 0, bytes);
  }
}

static void add_to_tables(tenon_call *call, const sums *s, tenon_adding adding) {
  const tenon_formula *formula = tenon_formula_of(call);
  for (int k = 0; k < formula->count; k++) {
    tenon_array table = call->arrays[k];
    table.data = s->tables[k];
    if (accumulates(formula, k) && table.n > 0)
      call->engine->add_copies(call, call->arrays[k].data, (int)s->copies, &table, adding);
    if (adding != TENON_CHECK_SUMS)
      call->arrays[k] = table;
  }
}

void tenon_op_map(tenon_call *call) {
  const tenon_array *each = first_of(call, TENON_INPUT, TENON_UPDATED);
  const tenon_array *binned = first_of(call, TENON_BINNED, TENON_BINNED);
  const tenon_array *starts = first_of(call, TENON_STARTS, TENON_STARTS);
  const tenon_array *leading = binned ? binned : each;
  const int64_t records = leading ? leading->n : 0;
  tenon_job job = starts ? job_over_bins(call, starts, records, each) : (tenon_job){.n = records};
  sums s = plan_sums(call, records);
  job.copies = s.copies;
  if (starts || job.copies > 0)
    job.flag = tenon_use_error_flag(call);
  if (job.copies > 0)
    begin_sums(call, &s);
  if (call->on_gpu) {
    tenon_launch_formula(call, tenon_formula_of(call), &job);
  } else if (tenon_cpu_may_run(call)) {
    const int threads = threads_for(tenon_most(records, job.n));
    const int pieces = job.copies > 0 ? (int)job.copies
                       : starts       ? threads * PIECES_A_THREAD
                                      : threads;
    map_on_cpu(call, &job, (int)tenon_least(threads, pieces), pieces);
  }
  /* No table changes unless every sum fits. */
  if (job.copies > 0) {
    add_to_tables(call, &s, TENON_CHECK_SUMS);
    add_to_tables(call, &s, s.are_kept ? TENON_ADD_AND_CLEAR : TENON_ADD_SUMS);
  }
}
