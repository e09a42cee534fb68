// Debian's flang checks and compiles CUDA Fortran, but comes without its CUDA runtime. This is the
// little of it that whole-array allocation and assignment need, so that the tests can run.
#include <cstdio>
#include <cstdlib>

#include <ISO_Fortran_binding.h>

namespace {

void must(cudaError_t error) {
  if (error != cudaSuccess) {
    std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
    std::exit(EXIT_FAILURE);
  }
}

// flang keeps which allocator an array has in these bits of its descriptor.
bool is_managed(const CFI_cdesc_t *array) { return (array->extra >> 1 & 7) == 3; }

size_t bytes_of(const CFI_cdesc_t *array) {
  size_t bytes = array->elem_len;
  for (int d = 0; d < array->rank; d++)
    bytes *= array->dim[d].extent;
  return bytes;
}

} // namespace

extern "C" {

void _FortranACUFInit() {}

void *_FortranACUFAllocDescriptor(size_t bytes) { return std::calloc(bytes, 1); }

void _FortranACUFFreeDescriptor(void *descriptor) { std::free(descriptor); }

int _FortranACUFAllocatableAllocate(CFI_cdesc_t *array) {
  for (int d = 0; d < array->rank; d++)
    array->dim[d].sm =
        d == 0 ? CFI_index_t(array->elem_len) : array->dim[d - 1].sm * array->dim[d - 1].extent;
  const size_t bytes = bytes_of(array) + 1;
  must(is_managed(array) ? cudaMallocManaged(&array->base_addr, bytes)
                         : cudaMalloc(&array->base_addr, bytes));
  return 0;
}

int _FortranACUFAllocatableDeallocate(CFI_cdesc_t *array) {
  must(cudaFree(array->base_addr));
  array->base_addr = nullptr;
  return 0;
}

void _FortranACUFDataTransferDescDesc(CFI_cdesc_t *to, const CFI_cdesc_t *from) {
  must(cudaMemcpy(to->base_addr, from->base_addr, bytes_of(from), cudaMemcpyDefault));
}

void _FortranACUFDataTransferGlobalDescDesc(CFI_cdesc_t *to, const CFI_cdesc_t *from) {
  _FortranACUFDataTransferDescDesc(to, from);
}
}
