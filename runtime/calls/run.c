/* The life of a call: check, place, plan, allocate, run, wait. */
#include <fenv.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "calls/context.h"
#include "calls/placement.h"
#include "core/steps.h"
#include "core/views.h"
#include "device/report.h"
#include "formulas/operands.h"

/* A plain call on the GPU keeps both in its scratch, since pinning memory takes too long. */
typedef struct plain_state {
  tenon_report report;
  tenon_control control;
} plain_state;

static void run_operation(tenon_call *call, const tenon_placement *placement) {
  if (!call->on_gpu && placement->uses_cuda)
    tenon_device_wait(call);
  tenon_bring_arrays(call, placement);
  call->request->operation.run(call);
  tenon_return_arrays(call, placement, TENON_PACKED, NULL);
}

static void check_capture(tenon_call *call) {
  const tenon_context *ctx = call->ctx;
  if (call->waits)
    tenon_refuse(call, TENON_ERROR_CAPTURE,
                 "a call that touches host memory must wait, so a graph cannot capture it");
  else if (!ctx->report || call->scratch.capacity > ctx->cache.device.size)
    tenon_refuse(call, TENON_ERROR_CAPTURE,
                 "the call would allocate while a graph is being captured; make it once before");
}

static void plan(tenon_call *call, const tenon_placement *placement, bool low_memory) {
  call->phase = TENON_PLANNING;
  call->low_memory = low_memory;
  call->scratch = tenon_measuring_arena();
  run_operation(call, placement);
  call->phase = TENON_RUNNING;
}

static bool keeps_state_in_scratch(const tenon_call *call) {
  return call->on_gpu && call->is_plain && call->needs_control;
}

static size_t total_need(const tenon_call *call) {
  return call->scratch.capacity + (keeps_state_in_scratch(call) ? sizeof(plain_state) : 0);
}

static char *take_scratch(tenon_call *call, const tenon_placement *placement) {
  tenon_context *ctx = call->ctx;
  if (!call->low_memory && !tenon_cache_try(call, total_need(call), !ctx->plain))
    plan(call, placement, true);
  if (call->scratch.capacity > ctx->cache.largest_need)
    ctx->cache.largest_need = call->scratch.capacity;
  return tenon_may_work(call) ? tenon_cache_provide(call, total_need(call), !ctx->plain) : NULL;
}

/* Gives the call its scratch, control block and report. `local` serves a call on the CPU. */
static void provide(tenon_call *call, const tenon_placement *placement, plain_state *local) {
  tenon_context *ctx = call->ctx;
  char *memory = take_scratch(call, placement);
  if (!tenon_may_work(call))
    return;
  tenon_freeze_arena(&call->scratch, memory);
  const bool state_in_scratch = keeps_state_in_scratch(call);
  plain_state *state = state_in_scratch ? (plain_state *)(memory + call->scratch.capacity) : local;
  const bool attached = call->on_gpu && !ctx->plain;
  call->control = attached ? &ctx->control->control : &state->control;
  call->report = attached ? ctx->report : &state->report;
  call->report_on_host = attached ? ctx->report : &local->report;
  if (state_in_scratch)
    tenon_device_zero(call, state, sizeof *state);
}

/* Runs a call that waits. A fault that an enqueued call left stays for tenon_context_wait. */
static void run_to_completion(tenon_call *call, const tenon_placement *placement) {
  tenon_report earlier = {0};
  const bool shares_report = call->on_gpu && call->has_stream;
  if (shares_report) {
    tenon_device_wait(call);
    call->ctx->in_flight = false;
    earlier = *call->report;
    call->report->fault = TENON_NO_FAULT;
  }
  /* With no stream set, the arrays may be coming from any. */
  if (placement->uses_cuda && !call->has_stream)
    tenon_device_wait_for_all(call);
  run_operation(call, placement);
  tenon_report *report = call->report_on_host;
  if (report != call->report)
    tenon_await_report(call);
  else if (call->on_gpu)
    tenon_device_wait(call);
  tenon_refuse_fault(call, report);
  call->method = tenon_method_in(call->method, report);
  tenon_return_arrays(call, placement, TENON_REPORTED, report);
  tenon_return_arrays(call, placement, TENON_STAGED, NULL);
  if (shares_report)
    *call->report = earlier;
}

/* A call that stopped on the way may have left something there. */
static void clear_control(const tenon_call *failed) {
  char message[TENON_MESSAGE_SIZE];
  (void)snprintf(message, sizeof message, "%s", tenon_last_error());
  tenon_call call = *failed;
  call.status = TENON_OK;
  tenon_device_zero(&call, call.ctx->control, sizeof *call.ctx->control);
  tenon_device_wait(&call);
  (void)tenon_fail(failed->status, "%s", message); /* the first cause stands */
}

static void enqueue(tenon_call *call, const tenon_placement *placement, bool capturing) {
  tenon_context *ctx = call->ctx;
  run_operation(call, placement);
  if (capturing) {
    ctx->cache.device.captured = true;
  } else {
    tenon_device_mark(call, &ctx->marker);
    ctx->in_flight = true;
  }
}

static void plan_and_run(tenon_call *call, const tenon_placement *placement) {
  tenon_context *ctx = call->ctx;
  call->waits =
      !ctx->has_stream || placement->touches_host || tenon_has_trait(call, TENON_ALWAYS_WAITS);
  const bool capturing = placement->uses_cuda && ctx->has_stream && tenon_device_capturing(call);
  if (call->on_gpu && !capturing)
    tenon_context_attach(call);
  call->kept_sums = call->on_gpu && ctx->control ? (char *)ctx->control->sums : NULL;
  plan(call, placement, call->forced_path == TENON_PATH_LOW_MEMORY);
  if (tenon_may_work(call) && tenon_cache_lacks(call, total_need(call)))
    plan(call, placement, true);
  if (capturing)
    check_capture(call);
  plain_state local = {0};
  if (tenon_may_work(call))
    provide(call, placement, &local);
  if (!tenon_may_work(call))
    return;
  call->method = TENON_METHOD_NONE;
  ctx->latest_engine = call->on_gpu ? TENON_ENGINE_GPU : TENON_ENGINE_CPU;
  if (call->waits)
    run_to_completion(call, placement);
  else
    enqueue(call, placement, capturing);
  if (call->status != TENON_OK && call->status != TENON_ERROR_CAPTURE && call->kept_sums &&
      !capturing)
    clear_control(call);
}

static void trace(const tenon_call *call) {
  static const char *const methods[] = {"none",   "all-pairs", "nearly-sorted",
                                        "sample", "radix",     "merge"};
  const char *signature = call->request->signature;
  (void)fprintf(stderr,
                "tenon: %.*s engine=%s path=%s method=%s n=%" PRId64 " scratch=%zu status=%d\n",
                (int)strcspn(signature, "("), signature, call->on_gpu ? "gpu" : "cpu",
                call->path ? call->path : "general",
                call->method == TENON_METHOD_IN_REPORT ? "pending" : methods[call->method],
                call->arrays[0].n, call->scratch.capacity, (int)call->status);
}

static bool has_work(const tenon_call *call) {
  for (int i = 0; i < call->request->count; i++)
    if (tenon_has_bytes(&call->arrays[i]))
      return true;
  return tenon_has_trait(call, TENON_ALWAYS_WAITS);
}

static void place_and_run(tenon_call *call) {
  if (tenon_has_trait(call, TENON_NEEDS_NO_ENGINE)) {
    if (tenon_has_trait(call, TENON_PREFERS_GPU))
      tenon_prefer_gpu(call);
    call->request->operation.run(call);
    return;
  }
  tenon_placement placement;
  if (!tenon_place_call(call, &placement))
    return;
  if (!has_work(call)) {
    /* Nothing says where empty arrays live, so only their sizes are checked. */
    call->phase = TENON_PLANNING;
    call->scratch = tenon_measuring_arena();
    call->on_gpu = false;
    call->engine = tenon_cpu_engine();
    call->request->operation.run(call);
    return;
  }
  const bool enters = placement.uses_cuda || call->ctx->control;
  void *previous = enters ? tenon_device_enter(call) : NULL;
  if (placement.uses_cuda)
    tenon_check_stream(call);
  if (call->status == TENON_OK)
    plan_and_run(call, &placement);
  if (call->is_plain)
    tenon_cache_destroy(&call->ctx->cache);
  if (enters)
    tenon_device_leave(previous);
}

tenon_status tenon_run(tenon_context *ctx, const tenon_request *request) {
  tenon_array arrays[TENON_MAX_ARRAYS];
  tenon_context transient;
  if (ctx && ctx->plain) {
    const tenon_status status = tenon_context_init(&transient);
    if (status != TENON_OK)
      return status;
    transient.plain = true;
    ctx = &transient;
  }
  tenon_context_check_home(ctx);
  tenon_call call = tenon_bare_call(ctx, request);
  if (!ctx) {
    tenon_refuse(&call, TENON_ERROR_ARGUMENT, "the context is null, destroyed or not yet created");
    return call.status;
  }
  call.arrays = memcpy(arrays, request->arrays, (size_t)request->count * sizeof *arrays);

  tenon_device_range_begin(request->signature);
  /* The program's traps, rounding and flushing to zero are not for Tenon, nor Tenon's flags for it.
   */
  fenv_t programs;
  (void)fegetenv(&programs);
  (void)fesetenv(FE_DFL_ENV);
  if (tenon_check_views(&call) && tenon_check_operands(&call))
    place_and_run(&call);
  (void)fesetenv(&programs);
  tenon_device_range_end();
  ctx->latest_method = call.method;
  if (ctx->settings.tracing)
    trace(&call);
  return call.status;
}
