/* One call in flight, as operations and engines see it.
 *
 * An operation is carried out twice. The first phase only plans: it checks the arguments and adds
 * up its scratch, and engines do no work. The second runs. So a refused call, out of memory
 * included, has written nothing. Nor do engines work once a call has failed, so operations need not
 * test each step. */
#ifndef TENON_CALL_H
#define TENON_CALL_H

#include "core/arena.h"
#include "detail/tenon_shared.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { TENON_MAX_ARRAYS = 148 }; /* two groups of 64 columns, a key's 16 arguments, and the rest */

typedef enum tenon_phase { TENON_RUNNING, TENON_PLANNING } tenon_phase;

/* A sort picks its method from the data. Tests and benchmarks force one through TENON_PATH. */
typedef enum tenon_path {
  TENON_PATH_AUTO,
  TENON_PATH_GENERAL,       /* no short cut, whatever the keys */
  TENON_PATH_RESAMPLE,      /* the same, with a sample that is as bad as can be */
  TENON_PATH_NEARLY_SORTED, /* that short cut, wherever it gives the right order */
  TENON_PATH_LOW_MEMORY
} tenon_path;

enum { TENON_CONTROL_BUCKETS = 256 };

/* State that the kernels of a call share. It is all zero when a call begins. */
typedef struct tenon_control {
  uint32_t raised;   /* a check failed, so every later write is skipped */
  uint32_t finished; /* blocks that are done with their part */
  uint32_t bucket_sizes[TENON_CONTROL_BUCKETS + 1]; /* of a short sample sort, then its spill */
} tenon_control;

/* A cached context also keeps zeroed room for a map's sums, which spares a short call a launch. It
 * has enough of them to keep the GPU's atomic units busy; more would only fill its cache. */
enum { TENON_KEPT_SUMS_BYTES = 512 << 10 };

typedef struct tenon_kept_control {
  tenon_control control;
  int64_t sums[TENON_KEPT_SUMS_BYTES / 8];
} tenon_kept_control;

struct tenon_call {
  const tenon_request *request;
  tenon_array *arrays; /* the request's, or their staged copies */
  const struct tenon_steps *engine;
  tenon_phase phase;
  tenon_status status;
  const char *path;    /* for the trace */
  tenon_method method; /* of its latest sort */

  tenon_context *ctx; /* only calls/ looks inside; the layers below it have what follows */
  struct tenon_cache *cache;
  struct tenon_kernel_note *kernel_notes;
  bool is_plain; /* its cache ends with it */
  bool has_stream;
  void *stream;
  tenon_path forced_path;

  bool on_gpu;
  bool waits;       /* it returns only when its work is done, so it may also wait on the way */
  bool low_memory;  /* steps give up speed for less scratch */
  bool crosses_bus; /* the engine works on an array in pinned memory */
  int table_plan;   /* which of its places each lookup table takes */
  int device;       /* -1 until an array or the thread settles it */
  void *owner;      /* the CUDA context of the call's memory, if that is known */
  int multiprocessors;
  int planned_kernels;
  bool launches_early; /* a kernel may start while the one before it ends */

  tenon_arena scratch;
  size_t pinned_need; /* bytes of the cache that the scratch must leave it */
  bool needs_control;
  tenon_control *control;
  char *kept_sums; /* null in a plain call, and on the CPU */
  tenon_report *report;
  tenon_report *report_on_host; /* the same, or where a plain call copies it to */
  const uint32_t *raised;       /* null until a check is under way */
  const uint32_t *is_done;      /* null unless a short cut on the GPU may have done the rest */
};

static inline bool tenon_is_planning(const tenon_call *call) {
  return call->phase == TENON_PLANNING;
}

static inline bool tenon_may_work(const tenon_call *call) {
  return call->phase == TENON_RUNNING && call->status == TENON_OK;
}

static inline bool tenon_has_trait(const tenon_call *call, uint32_t trait) {
  return (call->request->operation.traits & trait) != 0;
}

/* The arrays in one slot. */
typedef struct tenon_columns {
  const tenon_array *columns;
  int count;
} tenon_columns;

enum { TENON_MESSAGE_SIZE = 512 };

/* Fails the call, unless it already has, with its name before the message. Returns false. */
__attribute__((format(printf, 3, 4))) bool tenon_refuse(tenon_call *call, tenon_status status,
                                                        const char *format, ...);

/* Records a failure outside any call for tenon_last_error, and returns the status. */
__attribute__((format(printf, 2, 3))) tenon_status tenon_fail(tenon_status status,
                                                              const char *format, ...);

typedef struct tenon_name {
  char text[72];
} tenon_name;

/* What the caller knows one of the call's arrays as. */
tenon_name tenon_name_of(const tenon_call *call, const tenon_array *array);

/* Scratch for this call. Taking more than the plan did fails it, before anything can be written
 * there. */
void *tenon_scratch(tenon_call *call, size_t bytes);

/* Gives back, at the end of the block, the scratch that is taken from here on. */
#define TENON_SCRATCH_SCOPE(call) TENON_ARENA_SCOPE(&(call)->scratch)

#ifdef __cplusplus
}
#endif
#endif
