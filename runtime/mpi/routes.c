#include "mpi/routes.h"

#include <inttypes.h>

#include "memory/cache.h"
#include "mpi/local.h"
#include "primitives/loops.h"

// NOLINTNEXTLINE(readability-non-const-parameter): the job writes through them
const uint32_t *tenon_sort_words(tenon_call *call, uint32_t *keys, uint32_t *order, int64_t n,
                                 int bits) {
  const tenon_pairs_job job = {.n = n,
                               .key_size = 4,
                               .value_size = 4,
                               .keys = keys,
                               .sorted_keys = tenon_scratch(call, (size_t)n * sizeof *keys),
                               .sorted_values = order,
                               .bits = bits,
                               .is_scattered = true,
                               .prefers_one_pass = true};
  if (n > 0)
    call->engine->sort_pairs(call, &job);
  return job.sorted_keys;
}

tenon_routes tenon_find_routes(tenon_call *call, tenon_lists lists) {
  if (lists.count == 0)
    return (tenon_routes){lists};
  const int64_t kinds = (int64_t)lists.ranks + TENON_ODD_ROUTES;
  const size_t run_bytes = (size_t)(tenon_least(kinds, lists.count) + 1) * sizeof(tenon_route_run);
  const size_t list_bytes = (size_t)lists.count * sizeof(uint32_t);
  tenon_routes routes = {lists};
  /* The GPU writes them straight to the host, so that only the runs that there are travel. */
  routes.runs = call->on_gpu ? tenon_cache_pinned(call, run_bytes) : tenon_scratch(call, run_bytes);
  routes.entries = tenon_scratch(call, list_bytes);
  routes.records = lists.index.data ? tenon_scratch(call, list_bytes) : routes.entries;
#if TENON_HAS_CUDA
  if (call->on_gpu && tenon_gpu_route_few(call, &routes))
    return routes;
#endif
  TENON_SCRATCH_SCOPE(call);
  uint32_t *keys = tenon_scratch(call, list_bytes);
  TENON_MPI_STEP(call, route)(call, lists, keys);
  const uint32_t *sorted =
      tenon_sort_words(call, keys, routes.entries, lists.count, tenon_bits_below(kinds));
  TENON_MPI_STEP(call, list_runs)(call, sorted, lists.count, routes.runs);
  if (lists.index.data)
    TENON_MPI_STEP(call, pick)(call, lists, routes.entries, routes.records);
  return routes;
}

static int64_t fetch_integer(tenon_call *call, tenon_indices integers, int64_t i) {
  union {
    int32_t narrow;
    int64_t wide;
  } value = {0};
  tenon_carry(call, (const char *)integers.data + i * integers.size, &value, (size_t)integers.size);
  tenon_settle(call);
  return integers.size == 4 ? value.narrow : value.wide;
}

static void refuse_entry(tenon_call *call, const tenon_routes *routes, tenon_route_run run) {
  const tenon_lists *lists = &routes->lists;
  const int64_t origin = call->request->origin;
  const int64_t entry = (uint32_t)fetch_integer(call, tenon_as_indices(routes->entries), run.first);
  if (run.route - (uint32_t)lists->ranks == TENON_NO_RECORD)
    tenon_refuse(call, TENON_ERROR_DATA,
                 "index %" PRId64 " at position %" PRId64 " is not one of the rank's %" PRId64
                 " records",
                 fetch_integer(call, lists->index, entry), entry + origin, lists->records);
  else
    tenon_refuse(call, TENON_ERROR_DATA,
                 "destination %" PRId64 " at position %" PRId64 " is not a rank from 0 to %d",
                 fetch_integer(call, (tenon_indices){(void *)lists->destinations, 4}, entry),
                 entry + origin, lists->ranks - 1);
}

void tenon_read_routes(tenon_call *call, const tenon_routes *routes) {
  tenon_collective *job = tenon_collective_of(call);
  if (job->stage != TENON_COUNTING)
    return;
  tenon_clear_peers(&job->ranks->departures); /* a run that lacked memory may have left some */
  tenon_settle(call);
  for (const tenon_route_run *run = routes->runs;
       run && tenon_may_work(call) && run->first < routes->lists.count; run++) {
    const int64_t count = run[1].first - run->first;
    const int64_t odd = (int64_t)run->route - routes->lists.ranks;
    if (odd < 0)
      tenon_add_peer(&job->ranks->departures, (int)run->route, count);
    else if (odd == TENON_STAYS)
      job->kept = count;
    else if (odd == TENON_DROPPED)
      job->dropped = count;
    else
      refuse_entry(call, routes, *run);
  }
}
