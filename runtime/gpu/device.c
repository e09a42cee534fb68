#include "core/device.h"

#include <cuda_runtime_api.h>
#include <nvtx3/nvToolsExt.h>

#include "core/engine.h"

const tenon_engine_table *tenon_gpu_engine(void) {
#define GPU_STEP(name) .name = tenon_gpu_##name,
  static const tenon_engine_table table = {
    .sort_small = tenon_gpu_sort_small,
    .small_limit = TENON_GPU_SMALL_SORT,
    .raw_keys = true,
    TENON_STEPS(GPU_STEP)
  };
  return &table;
}

static const char *advice(cudaError_t error) {
  switch (error) {
  case cudaErrorInsufficientDriver:
  case cudaErrorUnsupportedPtxVersion:
    return "; update the NVIDIA driver, build Tenon with an older CUDA, or set TENON_ENGINE=cpu";
  case cudaErrorNoKernelImageForDevice:
  case cudaErrorInvalidDeviceFunction:
    return "; build Tenon for this GPU, with -Dgpu_arch=native";
  default:
    return "";
  }
}

bool tenon_cuda_ok(tenon_call *call, int error) {
  if (error == cudaSuccess)
    return true;
  (void)cudaGetLastError(); /* the status reports it, so it is not left for the caller to find */
  return tenon_refuse(call, TENON_ERROR_CUDA, "CUDA: %s%s", cudaGetErrorString(error),
                      advice(error));
}

bool tenon_device_present(tenon_call *call, bool wanted) {
  int count = 0;
  const cudaError_t error = cudaGetDeviceCount(&count);
  if (error == cudaSuccess)
    return count > 0;
  int driver = 0;
  (void)cudaDriverGetVersion(&driver);
  if (wanted && driver != 0 && error != cudaErrorNoDevice && error != cudaErrorStubLibrary)
    return tenon_cuda_ok(call, error);
  (void)cudaGetLastError();
  return false;
}

tenon_place tenon_device_locate(tenon_call *call, const void *memory, int *device) {
  struct cudaPointerAttributes attributes;
  if (!tenon_cuda_ok(call, cudaPointerGetAttributes(&attributes, memory)))
    return TENON_HOST;
  switch (attributes.type) {
  case cudaMemoryTypeDevice:
    *device = attributes.device;
    return TENON_DEVICE;
  case cudaMemoryTypeManaged:
    return TENON_MANAGED;
  case cudaMemoryTypeHost:
    return attributes.devicePointer == memory ? TENON_PINNED : TENON_HOST;
  default:
    return TENON_HOST;
  }
}

int tenon_device_enter(tenon_call *call) {
  int previous = 0;
  tenon_cuda_ok(call, cudaGetDevice(&previous));
  if (call->device < 0)
    call->device = previous;
  if (call->device != previous)
    tenon_cuda_ok(call, cudaSetDevice(call->device));
  tenon_cuda_ok(call, cudaDeviceGetAttribute(&call->multiprocessors, cudaDevAttrMultiProcessorCount,
                                             call->device));
  return previous;
}

void tenon_device_leave(const tenon_call *call, int previous) {
  if (call->device != previous)
    (void)cudaSetDevice(previous);
}

void tenon_device_refuse_pending(tenon_call *call) {
  const cudaError_t error = cudaPeekAtLastError();
  if (error != cudaSuccess)
    tenon_refuse(call, TENON_ERROR_PENDING, "an earlier CUDA error is pending: %s",
                 cudaGetErrorString(error));
}

void *tenon_device_allocate(tenon_call *call, tenon_place place, size_t bytes) {
  void *memory = NULL;
  const cudaError_t error =
      place == TENON_PINNED ? cudaMallocHost(&memory, bytes) : cudaMalloc(&memory, bytes);
  if (error == cudaErrorMemoryAllocation)
    (void)cudaGetLastError();
  else
    tenon_cuda_ok(call, error);
  return error == cudaSuccess ? memory : NULL;
}

void tenon_device_free(tenon_place place, void *memory) {
  if (memory)
    (void)(place == TENON_PINNED ? cudaFreeHost(memory) : cudaFree(memory));
}

void tenon_device_zero(tenon_call *call, void *memory, size_t bytes) {
  if (call->live)
    tenon_cuda_ok(call, cudaMemsetAsync(memory, 0, bytes, call->stream));
}

void tenon_device_copy(tenon_call *call, const tenon_array *from, const tenon_array *to) {
  const bool contiguous = from->stride == from->size && to->stride == to->size;
  for (int64_t plane = 0; call->live && plane < from->planes; plane++) {
    const char *source = (const char *)from->data + plane * from->plane_stride;
    char *target = (char *)to->data + plane * to->plane_stride;
    if (contiguous)
      tenon_cuda_ok(call, cudaMemcpyAsync(target, source, from->n * from->size, cudaMemcpyDefault,
                                          call->stream));
    else
      tenon_cuda_ok(call, cudaMemcpy2DAsync(target, to->stride, source, from->stride, from->size,
                                            from->n, cudaMemcpyDefault, call->stream));
  }
}

void tenon_device_wait(tenon_call *call) {
  if (call->live)
    tenon_cuda_ok(call, cudaStreamSynchronize(call->stream));
}

void tenon_device_wait_until(tenon_call *call, const uint32_t *flag) {
  cudaError_t state = cudaErrorNotReady;
  while (call->live && state == cudaErrorNotReady && !__atomic_load_n(flag, __ATOMIC_ACQUIRE))
    state = cudaStreamQuery(call->stream);
  if (state != cudaErrorNotReady)
    tenon_cuda_ok(call, state);
}

bool tenon_device_capturing(tenon_call *call) {
  enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  tenon_cuda_ok(call, cudaStreamIsCapturing(call->stream, &capture));
  return capture != cudaStreamCaptureStatusNone;
}

void tenon_device_mark(tenon_call *call, void **marker) {
  cudaEvent_t event = *marker;
  if (event || tenon_cuda_ok(call, cudaEventCreateWithFlags(&event, cudaEventDisableTiming)))
    tenon_cuda_ok(call, cudaEventRecord(event, call->stream));
  *marker = event;
}

void tenon_device_await_marker(tenon_call *call, void *marker) {
  tenon_cuda_ok(call, cudaEventSynchronize(marker));
}

void tenon_device_free_marker(void *marker) {
  if (marker)
    (void)cudaEventDestroy(marker);
}

void tenon_device_range_begin(const char *name) { nvtxRangePushA(name); }

void tenon_device_range_end(void) { nvtxRangePop(); }
