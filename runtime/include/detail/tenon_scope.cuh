// Where a formula's kernel keeps its operands, and how the body reaches them. A Formula has `kind`,
// `operands`, `shared_room` and `run`. Not for programs.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "detail/tenon_bodies.cuh"
#include "detail/tenon_cudart.h"
#include "detail/tenon_formula.hpp"

namespace tenon::formulas {

enum Kind { map, bins, key, quantity, comparator };

constexpr int threads = 256;
constexpr int warp = 32;
constexpr int line = 128; // bytes
// Any GPU gives a block this much shared memory if asked, and `shared_unasked` if not.
constexpr int shared_anywhere = 64 << 10;
constexpr int shared_unasked = 48 << 10;
// A map's arrays pass through shared memory, so that they move in whole 16-byte words whatever
// their elements are. A body uses too little of an element wider than this to repay the move.
constexpr int widest_staged = 128;
// Bytes a thread: enough to hide memory's latency, and at most two padded 64-byte records.
constexpr int staged_wanted = 64;
constexpr int staged_most = 160;

// Elements that start in the same bank would take turns, so those get a gap.
TENON_ANYWHERE constexpr int padded(int size) { return size % 32 == 0 ? size + 16 : size; }

// An array of a partial type. Only the call knows the size of its elements.
TENON_ANYWHERE constexpr bool is_partial(tenon_role role, int room) {
  return role <= TENON_UPDATED && room > 0;
}
constexpr uint32_t not_staged = ~0U;

template <class Formula> struct Layout {
  static constexpr int count = sizeof Formula::operands / sizeof *Formula::operands;

  // Whether a tile that has `bytes` a thread takes these elements too.
  static constexpr bool stages(int bytes, int size) {
    const int spare = (shared_anywhere - Formula::shared_room) / threads;
    const int more = bytes + padded(size);
    return Formula::kind == map && size > 0 && size <= widest_staged && more <= staged_most &&
           more <= spare;
  }

  // Bytes a thread that the arrays before operand k take in a tile.
  static constexpr int staged_before(int k) {
    int bytes = 0;
    for (int j = 0; j < k; j++) {
      const tenon_operand &operand = Formula::operands[j];
      if (operand.role <= TENON_UPDATED && !is_partial(operand.role, operand.room) &&
          stages(bytes, operand.size))
        bytes += padded(operand.size);
    }
    return bytes;
  }

  static constexpr int constant_words() {
    int bytes = 0;
    for (const tenon_operand &operand : Formula::operands)
      bytes = operand.offset + operand.room > bytes ? operand.offset + operand.room : bytes;
    return bytes > 0 ? (bytes + 7) / 8 : 1;
  }

  static constexpr int starts() {
    int k = 0;
    while (k < count && Formula::operands[k].role != TENON_STARTS)
      k++;
    return k;
  }

  static constexpr bool has_shared_tables(int plan) {
    for (const tenon_operand &operand : Formula::operands)
      if (operand.homes[plan] == TENON_SHARED)
        return true;
    return false;
  }

  // The first plan that places every table as this one does, so that the two share a kernel.
  static constexpr int first_like(int plan) {
    for (const tenon_operand &operand : Formula::operands)
      if (plan == 0 || operand.homes[plan] != operand.homes[plan - 1])
        return plan;
    return first_like(plan - 1);
  }
};

template <class Formula> struct Parameters {
  tenon_job job;
  int rows;       // a warp's tile has so many elements for each lane
  int tile_bytes; // of one warp
  int thinning;   // one thread in 2^thinning takes a bin
  bool fetches_bins;
  tenon_view views[Layout<Formula>::count];
  alignas(16) uint64_t constants[Layout<Formula>::constant_words()];
};

// What is known of operand k while compiling.
template <class Formula, int plan, int k> struct Operand {
  static constexpr int index = k;
  static constexpr tenon_role role = Formula::operands[k].role;
  static constexpr int size = Formula::operands[k].size;
  static constexpr int alignment = Formula::operands[k].alignment;
  static constexpr int offset = Formula::operands[k].offset;
  static constexpr bool has_layout = is_partial(role, Formula::operands[k].room);
  static constexpr tenon_home home = Formula::operands[k].homes[plan];
  static constexpr int before = Layout<Formula>::staged_before(k);
  static constexpr int stride = Layout<Formula>::staged_before(k + 1) - before; // 0: not staged
};

template <class Formula, int plan, int k = 0, class F> __device__ void each_operand(F f) {
  if constexpr (k < Layout<Formula>::count) {
    f(Operand<Formula, plan, k>{});
    each_operand<Formula, plan, k + 1>(f);
  }
}

template <int size>
using Word = std::conditional_t<
    (size >= 8), std::conditional_t<size == 16, uint4, uint2>,
    std::conditional_t<size == 4, unsigned, std::conditional_t<size == 2, uint16_t, uint8_t>>>;

template <class T> struct Texture {
  cudaTextureObject_t texture;
  int first;

  __device__ T operator[](int64_t i) const {
    using Texel = Word<TENON_ENTRY_WORD(int(sizeof(T)))>;
    constexpr int count = sizeof(T) / sizeof(Texel);
    Texel texels[count];
#pragma unroll
    for (int t = 0; t < count; t++)
      texels[t] = tex1Dfetch<Texel>(texture, first + int(i) * count + t);
    T entry;
    memcpy(&entry, texels, sizeof entry);
    return entry;
  }
};

// Tables come first in it, and then each warp's tile.
extern __shared__ __align__(16) char shared[];

// What a body reaches its operands through.
template <class Formula, int plan> struct Scope {
  const Parameters<Formula> &parameters;
  int tile = 0; // bytes into shared memory
  int slot = 0; // of this element in the tile

  __device__ char *column(int before) const {
    return shared + tile + before * warp * parameters.rows;
  }

  template <int k> __device__ void *element(int64_t i) const {
    using O = Operand<Formula, plan, k>;
    if constexpr (O::stride > 0)
      return __builtin_assume_aligned(column(O::before) + slot * O::stride,
                                      TENON_ENTRY_WORD(O::stride));
    else
      return __builtin_assume_aligned(parameters.views[k].data + i * O::size, O::alignment);
  }

  template <int k> __device__ const void *constant() const {
    return reinterpret_cast<const char *>(parameters.constants) + Operand<Formula, plan, k>::offset;
  }

  template <int k> __device__ const int32_t *layout() const {
    return static_cast<const int32_t *>(constant<k>());
  }

  // The element of an array of a partial type.
  template <int k> __device__ char *records(int64_t i) const {
    const tenon_view &view = parameters.views[k];
    const int size = layout<k>()[TENON_LAYOUT_STRIDE];
    if (Formula::kind == map && view.offset != not_staged)
      return column(int(view.offset)) + slot * padded(size);
    return view.data + i * size;
  }

  template <int k, class T> __device__ auto table() const {
    constexpr tenon_home home = Operand<Formula, plan, k>::home;
    const tenon_view &view = parameters.views[k];
    if constexpr (home == TENON_TEXTURE)
      return Texture<T>{view.texture, int(view.offset)};
    else if constexpr (home == TENON_CONSTANT)
      return static_cast<const T *>(constant<k>());
    else if constexpr (home == TENON_SHARED)
      // The mask changes nothing, but lets the compiler read an entry in whole words.
      return reinterpret_cast<const T *>(shared + (view.offset & ~15U));
    else
      return static_cast<const T *>(
          __builtin_assume_aligned(view.data, TENON_ENTRY_WORD(sizeof(T))));
  }

  __device__ auto operator()(int64_t i) const { return Formula::run(*this, i); }
};

// A block that has loaded tables takes more than its first share of the work.
template <class Formula, int plan> constexpr bool stays = Layout<Formula>::has_shared_tables(plan);

struct Shape {
  int64_t blocks;
  int threads;
};

__device__ inline void await_moves() {
  __pipeline_commit();
  __pipeline_wait_prior(0);
}

} // namespace tenon::formulas
