// What a spec's formulas are written in, for the GPU. tenon_bodies.h has the same for the CPU.
// Not for programs.
#pragma once

#include <math.h>
#include <type_traits>

#include "tenon_helpers.h"

#define TENON_BODY(result, name)                                                                   \
  template <class tenon_scope>                                                                     \
  static __device__ __forceinline__ result name(const tenon_scope &tenon_in, int64_t tenon_i)
#define TENON_ELEMENT(k, size) (tenon_in.template element<k>(tenon_i))
#define TENON_VALUE_AT(k) (tenon_in.template constant<k>())
#define TENON_TABLE(type, name, k) TENON_UNUSED const auto name = tenon_in.template table<k, type>()
#define TENON_LENGTH(k) (int64_t{tenon_in.parameters.views[k].length})
#define TENON_IN_PLACE &
#define TENON_PUT_BACK(place, copy) ::tenon::put_back<decltype(copy)>(place, copy)
#define TENON_CLEAR(place, size) __builtin_memset(place, 0, size)
#define TENON_AUTO auto
#define TENON_FIT_INTEGER ::tenon::fit_integer
#define restrict __restrict__

namespace tenon {

template <class T> __device__ void put_back(void *place, const T &copy) {
  if constexpr (!std::is_reference_v<T>)
    *static_cast<T *>(place) = copy;
}

template <class T> __device__ tenon_outcome fit_integer(T x, int64_t least, uint64_t greatest) {
  if constexpr (std::is_floating_point_v<T>)
    return tenon_fit_real(x, least, greatest);
  else if constexpr (std::is_unsigned_v<T>)
    return tenon_fit_unsigned(x, least, greatest);
  else
    return tenon_fit_signed(x, least, greatest);
}

// C's complex arithmetic, with C's layout. libcu++'s type is aligned more strictly.
namespace c_complex {

template <class T> struct Complex {
  T re, im;
  Complex() = default;
  __device__ Complex(T real, T imaginary = 0) : re(real), im(imaginary) {}
  template <class U> __device__ Complex(Complex<U> z) : re(T(z.re)), im(T(z.im)) {}
};

template <class T> struct Part { using type = T; };
template <class T> struct Part<Complex<T>> { using type = T; };
template <class A, class B>
using Common = Complex<std::common_type_t<typename Part<A>::type, typename Part<B>::type>>;

template <class T> __device__ T creal(Complex<T> z) { return z.re; }
template <class T> __device__ T cimag(Complex<T> z) { return z.im; }
template <class T> __device__ Complex<T> conj(Complex<T> z) { return {z.re, -z.im}; }
template <class T> __device__ Complex<T> operator-(Complex<T> z) { return {-z.re, -z.im}; }

#define TENON_COMPLEX_OPERATOR(op, ...)                                                            \
  template <class A, class B> __device__ Common<A, B> operator op(A left, B right) {               \
    const Common<A, B> a = left, b = right;                                                        \
    return __VA_ARGS__;                                                                            \
  }                                                                                                \
  template <class T, class B> __device__ Complex<T> &operator op##=(Complex<T> &a, B b) {          \
    return a = a op b;                                                                             \
  }
TENON_COMPLEX_OPERATOR(+, {a.re + b.re, a.im + b.im})
TENON_COMPLEX_OPERATOR(-, {a.re - b.re, a.im - b.im})
TENON_COMPLEX_OPERATOR(*, {a.re * b.re - a.im * b.im, a.re *b.im + a.im *b.re})
TENON_COMPLEX_OPERATOR(/,
                       {(a * conj(b)).re / (b * conj(b)).re, (a * conj(b)).im / (b * conj(b)).re})
#undef TENON_COMPLEX_OPERATOR

} // namespace c_complex
} // namespace tenon

// A spec's names go here, since nvcc's own headers take many.
namespace tenon_spec {

using tenon_complex64 = tenon::c_complex::Complex<float>;
using tenon_complex128 = tenon::c_complex::Complex<double>;

template <class A, class B> __device__ auto tenon_complex(A re, B im) {
  using Real = std::conditional_t<std::is_same_v<decltype(re + im), float>, float, double>;
  return tenon::c_complex::Complex<Real>(Real(re), Real(im));
}

} // namespace tenon_spec
