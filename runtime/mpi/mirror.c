#include "mpi/mirror.h"

#include "calls/context.h"
#include "core/views.h"
#include "memory/cache.h"
#include "mpi/boxes.h"
#include "mpi/local.h"
#include "mpi/transport.h"
#include "operations/arguments.h"

/* The host routes and packs so many entries nearly as fast as a GPU with no other rank on it. */
enum { MOST_ENTRIES = 2048 };
/* For the copies, two boxes and the lists. */
enum { MOST_PINNED = 3 * TENON_SMALL_BOX };

static bool is_worth_mirroring(const tenon_call *call) {
  const tenon_room room = tenon_collective_of(call)->room;
  return call->on_gpu && tenon_context_affords(call->ctx, MOST_PINNED) &&
         call->forced_path == TENON_PATH_AUTO &&
         tenon_argument(call, TENON_HALO_INDEX)->n <= MOST_ENTRIES &&
         (room.length + room.leaving) * tenon_record_bytes(call) <= TENON_SMALL_BOX;
}

static void run_on_copies(tenon_call *call, tenon_call *host, tenon_phase_run *run) {
  for (int i = 0; i < call->request->count; i++) {
    const tenon_array *a = &call->arrays[i];
    host->arrays[i] =
        tenon_has_bytes(a) ? tenon_packed_like(a, tenon_scratch(host, tenon_bytes_of(a))) : *a;
    if (tenon_has_bytes(a) && tenon_may_work(host))
      tenon_device_copy(call, a, &host->arrays[i]);
  }
  if (tenon_may_work(host))
    tenon_settle(call);
  host->status = call->status;
  run(host);
  call->status = host->status;
}

static void copy_back(tenon_call *call, const tenon_call *host, int64_t first, int64_t count) {
  for (int i = 0; i < tenon_slot(call, TENON_RECORDS).count; i++) {
    const tenon_array from = tenon_section_of(&host->arrays[i], first, count);
    const tenon_array to = tenon_section_of(&call->arrays[i], first, count);
    if (tenon_has_bytes(&to))
      tenon_device_copy(call, &from, &to);
  }
}

void tenon_run_mirrored(tenon_call *call, tenon_phase_run *run, bool writes_ghosts) {
  if (!is_worth_mirroring(call)) {
    run(call);
    return;
  }
  const tenon_collective *job = tenon_collective_of(call);
  tenon_array copies[TENON_MAX_ARRAYS];
  tenon_call host = {.request = call->request,
                     .arrays = copies,
                     .engine = tenon_cpu_engine(),
                     .phase = TENON_PLANNING,
                     .cache = call->cache,
                     .scratch = tenon_measuring_arena()};
  run_on_copies(call, &host, run);
  /* All its scratch is pinned memory. */
  void *memory = tenon_cache_pinned(call, host.scratch.capacity);
  if (!tenon_may_work(call))
    return;
  tenon_freeze_arena(&host.scratch, memory);
  host.phase = TENON_RUNNING;
  run_on_copies(call, &host, run);
  call->path = "host";
  if (job->stage == TENON_SHIPPED)
    copy_back(call, &host, writes_ghosts ? job->n : 0,
              writes_ghosts ? job->ranks->arrivals.records : job->n);
}
