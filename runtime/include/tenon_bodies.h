/* What a spec's formulas are written in, for the CPU. tenon_bodies.cuh has the same for the GPU.
 * Not for programs. */
#ifndef TENON_BODIES_H
#define TENON_BODIES_H

/* A fused multiply-add rounds differently, and both engines must find the same keys. */
#if defined(__GNUC__) && !defined(__clang__) && !defined(__NVCOMPILER)
#pragma GCC optimize("fp-contract=off")
#else
#pragma STDC FP_CONTRACT OFF
#endif
/* A misspelt function would otherwise pass until the link, which knows no line. */
#pragma GCC diagnostic error "-Wimplicit-function-declaration"

/* As in C++, sqrt of a float is then a float. */
#include <tgmath.h>
#undef I
#undef complex

#include "tenon_config.h"
#include "tenon_helpers.h"

#define tenon_complex(re, im)                                                                      \
  _Generic((re) + (im), float                                                                      \
           : __builtin_complex((float)(re), (float)(im)), default                                  \
           : __builtin_complex((double)(re), (double)(im)))

#define TENON_BODY(result, name)                                                                   \
  static inline result name(const tenon_view *tenon_in, int64_t tenon_i)
#define TENON_ELEMENT(k, size) ((void *)(tenon_in[k].data + tenon_i * (size)))
#define TENON_VALUE_AT(k) ((const void *)tenon_in[k].data)
#define TENON_TABLE(type, name, k) TENON_UNUSED const type *const name = TENON_VALUE_AT(k)
#define TENON_LENGTH(k) ((int64_t)tenon_in[k].length)
/* C has no references, so it copies what C++ leaves in place. */
#define TENON_IN_PLACE
#define TENON_PUT_BACK(place, copy) __builtin_memcpy(place, &(copy), sizeof(copy))
#define TENON_CLEAR(place, size) __builtin_memset(place, 0, size)
#define TENON_AUTO __auto_type
/* clang-format off */
#define TENON_FIT_INTEGER(x, least, greatest) _Generic((x) + 0,                                    \
    float: tenon_fit_real, double: tenon_fit_real, unsigned long: tenon_fit_unsigned,              \
    unsigned long long: tenon_fit_unsigned, default: tenon_fit_signed)(x, least, greatest)
/* clang-format on */

/* The views are copied, so that the compiler sees that the body does not change them. */
#define TENON_MAP_LOOP(name, body, count)                                                          \
  static void name(const tenon_view *tenon_views, int64_t tenon_begin, int64_t tenon_end) {        \
    tenon_view tenon_own[count];                                                                   \
    for (int tenon_k = 0; tenon_k < (count); tenon_k++)                                            \
      tenon_own[tenon_k].data = tenon_views[tenon_k].data,                                         \
      tenon_own[tenon_k].length = tenon_views[tenon_k].length;                                     \
    for (int64_t tenon_i = tenon_begin; tenon_i < tenon_end; tenon_i++)                            \
      body(tenon_own, tenon_i);                                                                    \
  }

#if TENON_HAS_CUDA
#define TENON_IF_CUDA(launcher) launcher
#else
#define TENON_IF_CUDA(launcher) NULL
#endif

#endif
