/* The engine steps that only the MPI part has. */
#ifndef TENON_MPI_STEPS_H
#define TENON_MPI_STEPS_H

#include "mpi/lists.h"
#include "tenon_config.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Asks for the first place, from `begin` up to `end`, whose field sorts at or after `bits`. */
typedef struct tenon_probe {
  uint32_t begin;
  uint32_t end;
  uint64_t bits;
} tenon_probe;

/* One field of a key, and an order that sorts it within the range of each probe. */
typedef struct tenon_ordered_field {
  tenon_scalars values;
  bool descending;
  tenon_indices order;
} tenon_ordered_field;

/* The records that stay on their rank: `count` of an order over `n`, from its place `first`. */
typedef struct tenon_stayers {
  int64_t n;
  int64_t first;
  int64_t count;
  int64_t new_first; /* where they go, after the arrivals from lower ranks */
} tenon_stayers;

/* The entries with one route, once they are sorted. A list of runs ends with one at their count. */
typedef struct tenon_route_run {
  uint32_t route;
  uint32_t first;
} tenon_route_run;

/* The lists in the order of their routes: leavers by rank, then stayers, then the rest. */
typedef struct tenon_routes {
  tenon_lists lists;
  uint32_t *entries;
  uint32_t *records;     /* that those name; with no index, the same array */
  tenon_route_run *runs; /* on the host, once the engine is idle */
} tenon_routes;

/* The values that ghosts send home, by their owners, and for each owner as it was listed. */
typedef struct tenon_contributions {
  const uint32_t *owners;
  const uint32_t *entries; /* of the lists */
  const uint32_t *places;  /* of each entry in the box */
  int64_t count;
  const char *box;
} tenon_contributions;

typedef void tenon_route_step(tenon_call *call, tenon_lists lists, uint32_t *routes);
typedef void tenon_list_runs_step(tenon_call *call, const uint32_t *sorted, int64_t n,
                                  tenon_route_run *runs);
/* The record of each of these entries, or if that is null, of each as it is listed. */
typedef void tenon_pick_step(tenon_call *call, tenon_lists lists, const uint32_t *entries,
                             uint32_t *records);
/* With `overflow`, it writes only that: an owner, from 1, whose sum does not fit, or 0. */
typedef void tenon_add_ghosts_step(tenon_call *call, tenon_contributions ghosts,
                                   const tenon_array *values, int64_t *overflow);
typedef void tenon_probe_step(tenon_call *call, const tenon_ordered_field *field,
                              const tenon_probe *probes, int64_t count, int64_t *found);
/* A permutation of `length` records, `n` or more, that takes the stayers to their new places. */
typedef void tenon_make_room_step(tenon_call *call, tenon_indices order, tenon_stayers stayers,
                                  uint32_t *permutation, int64_t length);

tenon_route_step tenon_cpu_route, tenon_gpu_route;
tenon_list_runs_step tenon_cpu_list_runs, tenon_gpu_list_runs;
tenon_pick_step tenon_cpu_pick, tenon_gpu_pick;
tenon_add_ghosts_step tenon_cpu_add_ghosts, tenon_gpu_add_ghosts;
tenon_probe_step tenon_cpu_probe, tenon_gpu_probe;
tenon_make_room_step tenon_cpu_make_room, tenon_gpu_make_room;

/* Fills in the routes, unless there are too many ranks for that. */
bool tenon_gpu_route_few(tenon_call *call, const tenon_routes *routes);

#if TENON_HAS_CUDA
#define TENON_MPI_STEP(call, name) ((call)->on_gpu ? tenon_gpu_##name : tenon_cpu_##name)
#else
#define TENON_MPI_STEP(call, name) tenon_cpu_##name
#endif

#ifdef __cplusplus
}
#endif
#endif
