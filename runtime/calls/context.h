/* A context's insides. A plain call has one too, which lasts for that call. */
#ifndef TENON_CONTEXT_H
#define TENON_CONTEXT_H

#include "calls/settings.h"
#include "device/kernels.h"
#include "memory/cache.h"

struct tenon_context {
  bool plain;
  tenon_settings settings;
  /* That of `control`, once a call has used a GPU. Until then its device is -1. */
  tenon_location home;

  bool has_stream;
  void *stream;
  bool stream_is_gone;
  bool in_flight;
  void *marker;

  tenon_cache cache;
  tenon_kernel_note kernel_notes[1 << TENON_KERNEL_NOTE_BITS];
  tenon_kept_control *control; /* device memory */
  tenon_report *report;        /* pinned, so that a result needs no copy */
  tenon_engine latest_engine;
  tenon_method latest_method;
};

tenon_status tenon_context_init(tenon_context *ctx);

/* Forgets what the context had on a GPU, if a reset or a fork has ended that. Its addresses may now
 * be the program's. */
void tenon_context_check_home(tenon_context *ctx);

/* Fails the call if it would use a stream that went the same way. */
void tenon_check_stream(tenon_call *call);

/* Ties a cached context to the call's GPU, and allocates its control block and report. */
void tenon_context_attach(tenon_call *call);

/* Whether a way that is quicker for so many more bytes pays: the context keeps them, its limit
 * allows them, and the system has refused it none. */
bool tenon_context_affords(const tenon_context *ctx, int64_t bytes);

/* A running call with no arrays, for work outside an operation. The context may be null. */
tenon_call tenon_bare_call(tenon_context *ctx, const tenon_request *request);

/* For memory that no argument places: the GPU if there is one, unless the context says otherwise.
 */
void tenon_prefer_gpu(tenon_call *call);

/* Fails the call because the GPU that it asks for is missing. */
void tenon_refuse_no_gpu(tenon_call *call);

#endif
