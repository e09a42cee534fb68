#include "calls/context.h"

#include <stdlib.h>
#include <string.h>

#include "core/steps.h"
#include "device/report.h"
#include "memory/host.h"

/* Begins a context function: refuses a null context, and declares `call`. */
#define BEGIN_CALL(ctx)                                                                            \
  const tenon_request request = {.signature = __func__};                                           \
  tenon_context_check_home((tenon_context *)(ctx));                                                \
  tenon_call call = tenon_bare_call((tenon_context *)(ctx), &request);                             \
  if (!(ctx))                                                                                      \
  return tenon_fail(TENON_ERROR_ARGUMENT, "%s: the context is null, destroyed or not yet created", \
                    __func__)

tenon_context *tenon_plain(void) {
  static const tenon_context plain = {.plain = true};
  return (tenon_context *)&plain;
}

tenon_status tenon_context_init(tenon_context *ctx) {
  *ctx = (tenon_context){.home.device = -1};
  return tenon_read_settings(&ctx->settings);
}

tenon_call tenon_bare_call(tenon_context *ctx, const tenon_request *request) {
  if (!ctx)
    return (tenon_call){.request = request, .device = -1};
  return (tenon_call){.request = request,
                      .ctx = ctx,
                      .cache = &ctx->cache,
                      .kernel_notes = ctx->kernel_notes,
                      .is_plain = ctx->plain,
                      .has_stream = ctx->has_stream,
                      .stream = ctx->stream,
                      .forced_path = ctx->settings.forced_path,
                      .device = ctx->home.device,
                      .owner = ctx->home.owner};
}

bool tenon_context_affords(const tenon_context *ctx, int64_t bytes) {
  const tenon_cache *cache = &ctx->cache;
  return !ctx->plain && (!cache->limit || (size_t)bytes <= cache->limit) && !cache->device.denied &&
         !cache->pinned.denied;
}

void tenon_refuse_no_gpu(tenon_call *call) {
  tenon_refuse(call, TENON_ERROR_ENGINE, "the GPU engine was chosen, but %s",
               tenon_gpu_engine() ? "no GPU was found" : "this Tenon was built without CUDA");
}

void tenon_prefer_gpu(tenon_call *call) {
  const tenon_engine engine = call->ctx->settings.engine;
  call->on_gpu = engine != TENON_ENGINE_CPU && tenon_device_present(call, true);
  if (!call->on_gpu && engine >= TENON_ENGINE_GPU)
    tenon_refuse_no_gpu(call);
}

void tenon_context_check_home(tenon_context *ctx) {
  if (!ctx || !ctx->control || tenon_device_locate(ctx->control).id == ctx->home.id)
    return;
  tenon_cache_forget_device(&ctx->cache);
  ctx->home = (tenon_location){.device = -1};
  ctx->control = NULL;
  ctx->report = NULL;
  ctx->marker = NULL;
  ctx->in_flight = false;
  ctx->stream_is_gone = !tenon_device_is_default_stream(ctx->stream);
}

void tenon_check_stream(tenon_call *call) {
  if (call->ctx->stream_is_gone)
    tenon_refuse(call, TENON_ERROR_ARGUMENT,
                 "the GPU was reset, which ended the context's stream; call set_stream again");
}

void tenon_context_attach(tenon_call *call) {
  tenon_context *ctx = call->ctx;
  tenon_check_stream(call);
  if (ctx->plain || ctx->report || !tenon_may_work(call))
    return;
  tenon_kept_control *control = tenon_device_allocate(call, TENON_DEVICE, sizeof *control);
  tenon_report *report = tenon_device_allocate(call, TENON_PINNED, sizeof *report);
  if (!control || !report)
    tenon_refuse(call, TENON_ERROR_MEMORY, "out of memory for the context's own state");
  tenon_device_zero(call, control, sizeof *control);
  /* Made now, since by the time a call needs it, that call has written. */
  if (tenon_may_work(call))
    tenon_device_mark(call, &ctx->marker);
  tenon_device_wait(call);
  if (!control || !report || call->status != TENON_OK) {
    tenon_device_release(control, TENON_FREE);
    tenon_device_release(report, TENON_FREE);
    tenon_device_free_marker(ctx->marker);
    ctx->marker = NULL;
    return;
  }
  *report = (tenon_report){0};
  memset(ctx->kernel_notes, 0, sizeof ctx->kernel_notes);
  ctx->home = tenon_device_locate(control);
  ctx->control = control;
  ctx->report = report;
}

/* Waits for the work in flight, and then does `then`, if that is given. */
static void after_work_in_flight(tenon_call *call, void (*then)(tenon_context *ctx)) {
  tenon_context *ctx = call->ctx;
  const bool has_gpu = ctx->control != NULL;
  void *previous = has_gpu ? tenon_device_enter(call) : NULL;
  if (ctx->in_flight)
    tenon_device_await_marker(call, ctx->marker);
  ctx->in_flight = false;
  if (then)
    then(ctx);
  if (has_gpu)
    tenon_device_leave(previous);
}

static void trim(tenon_context *ctx) { tenon_cache_trim(&ctx->cache); }

static void release_everything(tenon_context *ctx) {
  tenon_cache_destroy(&ctx->cache);
  tenon_device_release(ctx->control, TENON_FREE);
  tenon_device_release(ctx->report, TENON_FREE);
  tenon_device_free_marker(ctx->marker);
}

tenon_status tenon_context_create(tenon_context **ctx) {
  if (!ctx)
    return tenon_fail(TENON_ERROR_ARGUMENT, "tenon_context_create: 'ctx' is null");
  *ctx = NULL;
  tenon_context fresh;
  const tenon_status status = tenon_context_init(&fresh);
  if (status != TENON_OK)
    return status;
  *ctx = tenon_host_allocate(sizeof fresh);
  if (!*ctx)
    return tenon_fail(TENON_ERROR_MEMORY, "tenon_context_create: out of host memory");
  **ctx = fresh;
  return TENON_OK;
}

tenon_status tenon_context_destroy(tenon_context *ctx) {
  if (!ctx)
    return TENON_OK;
  const tenon_request request = {.signature = __func__};
  tenon_context_check_home(ctx);
  tenon_call call = tenon_bare_call(ctx, &request);
  after_work_in_flight(&call, NULL);
  if (ctx->report && tenon_may_work(&call))
    tenon_refuse_fault(&call, ctx->report);
  after_work_in_flight(&call, release_everything);
  free(ctx);
  return call.status;
}

tenon_status tenon_context_set_stream(tenon_context *ctx, void *stream) {
  BEGIN_CALL(ctx);
  /* Work on the old stream is still using the scratch that the new one is about to. */
  if (stream != ctx->stream)
    after_work_in_flight(&call, NULL);
  ctx->stream_is_gone = false;
  ctx->has_stream = true;
  ctx->stream = stream;
  return call.status;
}

tenon_status tenon_context_set_engine(tenon_context *ctx, tenon_engine engine) {
  BEGIN_CALL(ctx);
  if ((unsigned)engine > TENON_ENGINE_DEVICE)
    tenon_refuse(&call, TENON_ERROR_ARGUMENT, "%d is not an engine", (int)engine);
  else
    ctx->settings.engine = engine;
  return call.status;
}

tenon_status tenon_context_set_limit(tenon_context *ctx, int64_t bytes) {
  BEGIN_CALL(ctx);
  if (bytes < 0) {
    tenon_refuse(&call, TENON_ERROR_ARGUMENT, "the limit is negative");
    return call.status;
  }
  ctx->cache.limit = (size_t)bytes;
  return bytes && tenon_cache_held(&ctx->cache) > (size_t)bytes ? tenon_context_trim(ctx)
                                                                : TENON_OK;
}

tenon_status tenon_context_reserve(tenon_context *ctx, int64_t bytes) {
  BEGIN_CALL(ctx);
  if (bytes < 0) {
    tenon_refuse(&call, TENON_ERROR_ARGUMENT, "the size is negative");
    return call.status;
  }
  /* Under `auto`, only a call's arrays tell whose memory it needs, so until the first this guesses.
   */
  const bool guesses =
      ctx->settings.engine == TENON_ENGINE_AUTO && ctx->latest_engine == TENON_ENGINE_AUTO;
  if (ctx->settings.engine != TENON_ENGINE_AUTO)
    tenon_prefer_gpu(&call);
  else
    call.on_gpu = guesses ? tenon_device_current() >= 0 : ctx->latest_engine == TENON_ENGINE_GPU;
  const bool uses_cuda = call.on_gpu || ctx->control;
  void *previous = uses_cuda ? tenon_device_enter(&call) : NULL;
  if (call.on_gpu)
    tenon_context_attach(&call);
  if (call.status == TENON_OK)
    tenon_cache_provide(&call, (size_t)bytes, false);
  ctx->cache.reserved = guesses && call.status == TENON_OK ? (size_t)bytes : 0;
  if (uses_cuda)
    tenon_device_leave(previous);
  return call.status;
}

tenon_status tenon_context_trim(tenon_context *ctx) {
  BEGIN_CALL(ctx);
  after_work_in_flight(&call, trim);
  return call.status;
}

tenon_status tenon_context_wait(tenon_context *ctx) {
  BEGIN_CALL(ctx);
  if (!ctx->report)
    return TENON_OK;
  void *previous = tenon_device_enter(&call);
  if (ctx->has_stream && tenon_device_capturing(&call))
    tenon_refuse(&call, TENON_ERROR_CAPTURE, "cannot wait while a graph is being captured");
  /* The stream itself, not the marker: a replayed graph leaves none. */
  tenon_device_wait(&call);
  if (tenon_may_work(&call)) {
    ctx->in_flight = false;
    tenon_refuse_fault(&call, ctx->report);
  }
  tenon_device_leave(previous);
  return call.status;
}

tenon_status tenon_context_stats(const tenon_context *ctx, tenon_stats *stats) {
  BEGIN_CALL(ctx);
  if (!stats)
    tenon_refuse(&call, TENON_ERROR_ARGUMENT, "'stats' is null");
  else
    *stats = (tenon_stats){.allocations = ctx->cache.allocations,
                           .bytes_held = (int64_t)tenon_cache_held(&ctx->cache),
                           .largest_need = (int64_t)ctx->cache.largest_need,
                           .engine = (int32_t)ctx->latest_engine,
                           .method = (int32_t)tenon_method_in(ctx->latest_method, ctx->report)};
  return call.status;
}
