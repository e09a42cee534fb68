/* Moving records on the CPU. */
#include <string.h>

#include "core/engine.h"
#include "core/views.h"
#include "cpu/threads.h"

/* How far ahead to ask for a record: enough misses in flight to hide memory's latency. */
enum { LOOKAHEAD = 24, BATCH = 4096, CACHE_LINE = 64 };

typedef struct transfer {
  tenon_indices index;
  const char *from;
  char *to;
  bool scatter;
} transfer;

/* `size` is a constant at most calls, so memcpy becomes a few moves. */
static inline __attribute__((always_inline)) void move_batch(transfer t, int64_t begin, int64_t end,
                                                             int64_t size) {
  const char *indexed = t.scatter ? t.to : t.from;
  for (int64_t i = begin; i < end; i++) {
    if (i + LOOKAHEAD < end) {
      const char *ahead = indexed + tenon_position(t.index, i + LOOKAHEAD) * size;
      __builtin_prefetch(ahead);
      if (size > 8)
        __builtin_prefetch(ahead + (size < 2 * CACHE_LINE ? size - 1 : CACHE_LINE));
    }
    const int64_t other = tenon_position(t.index, i);
    memcpy(t.to + (t.scatter ? other : i) * size, t.from + (t.scatter ? i : other) * size,
           (size_t)size);
  }
}

static void move_plane(transfer t, int64_t n, int64_t size) {
#pragma omp parallel for schedule(static) if (n >= TENON_PARALLEL_FROM)
  for (int64_t begin = 0; begin < n; begin += BATCH) {
    const int64_t end = begin + BATCH < n ? begin + BATCH : n;
    switch (size) {
#define FIXED_SIZE(bytes)                                                                          \
  case bytes:                                                                                      \
    move_batch(t, begin, end, bytes);                                                              \
    break;
      FIXED_SIZE(4)
      FIXED_SIZE(8)
      FIXED_SIZE(16)
      FIXED_SIZE(24)
      FIXED_SIZE(32)
      FIXED_SIZE(64)
    default:
      move_batch(t, begin, end, size);
    }
  }
}

void tenon_cpu_transfer(tenon_call *call, tenon_indices index, const tenon_array *from,
                        const tenon_array *to, bool scatter) {
  for (int64_t plane = 0; tenon_cpu_may_run(call) && plane < from->planes; plane++) {
    const transfer t = {index, (const char *)from->data + plane * from->plane_stride,
                        (char *)to->data + plane * to->plane_stride, scatter};
    move_plane(t, scatter ? from->n : to->n, from->size);
  }
}

static void copy_in_parallel(const char *from, char *to, int64_t bytes) {
  const int64_t share = 1 << 20;
#pragma omp parallel for schedule(static) if (bytes > share)
  for (int64_t at = 0; at < bytes; at += share)
    memcpy(to + at, from + at, (size_t)(bytes - at < share ? bytes - at : share));
}

/* The staged path: copy a plane to scratch, and gather it straight back. */
static void reorder_in_place(tenon_call *call, const tenon_reorder_job *job, const tenon_array *a) {
  const size_t mark = call->scratch_used;
  char *staged = tenon_scratch(call, (size_t)(a->n * a->size));
  call->scratch_used = mark;
  if (!tenon_cpu_may_run(call) || (job->is_identity && *job->is_identity))
    return;
  for (int64_t plane = 0; plane < a->planes; plane++) {
    char *records = (char *)a->data + plane * a->plane_stride;
    copy_in_parallel(records, staged, a->n * a->size);
    move_plane((transfer){job->order, staged, records, false}, a->n, a->size);
  }
}

void tenon_cpu_reorder(tenon_call *call, const tenon_reorder_job *job) {
  for (int i = 0; i < job->from.count; i++) {
    const tenon_array *from = &job->from.columns[i];
    const tenon_array *to = &job->to.columns[i];
    if (!tenon_has_bytes(from))
      continue;
    if (from != to)
      tenon_cpu_transfer(call, job->order, from, to, false);
    else if (call->frugal && from->size > TENON_FRUGAL_ELEMENT)
      for (int64_t plane = 0; plane < to->planes; plane++)
        tenon_cpu_reorder_in_parts(call, job->order, (char *)to->data + plane * to->plane_stride,
                                   to->n, to->size);
    else
      reorder_in_place(call, job, from);
  }
}

/* The CPU stages only the records that need it, so copying ahead would gain nothing. */
bool tenon_cpu_extract_and_copy(tenon_call *call, const tenon_word *word, void *keys,
                                tenon_reorder_job *job, bool refuse_outsiders) {
  (void)call, (void)word, (void)keys, (void)job, (void)refuse_outsiders;
  return false;
}
