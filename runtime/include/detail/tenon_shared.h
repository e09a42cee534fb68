/* What the runtime's kernels and a spec's own have in common. Not for programs. */
#ifndef TENON_SHARED_H
#define TENON_SHARED_H

#include "detail/tenon_glue.h"

#ifdef __CUDACC__
#define TENON_ANYWHERE __host__ __device__
#else
#define TENON_ANYWHERE
#endif

/* What a check on the data can find. */
typedef enum tenon_fault {
  TENON_NO_FAULT,
  TENON_KEY_OUTSIDE_BINS,
  TENON_KEY_UNFIT,
  TENON_VALUE_UNFIT,
  TENON_SCAN_OVERFLOWS,
  TENON_SUM_OVERFLOWS,
  TENON_KEYS_UNSORTED,
  TENON_INDEX_OUT_OF_RANGE,
  TENON_INDEX_REPEATED,
  TENON_STARTS_INVALID,
  TENON_OUTPUT_TOO_SHORT
} tenon_fault;

/* What an engine tells the host. */
typedef struct tenon_report {
  int64_t position; /* as the caller counts */
  int64_t value;
  int64_t fault;
  uint32_t method;     /* of a sort that chose it on the GPU */
  uint32_t is_ready;   /* that is, though the GPU has more to do */
  int64_t results[28]; /* small results on their way to host memory */
} tenon_report;

/* How a check on the data fails its call. All is null where there is no check. */
typedef struct tenon_error_flag {
  uint32_t *raised;
  tenon_report *report;
  int64_t origin;
} tenon_error_flag;

/* How a scalar's raw bits become unsigned bits in sort order. */
typedef struct tenon_ordering {
  uint64_t keep;     /* the bits that count */
  uint64_t flip;     /* the bits to invert */
  uint64_t infinity; /* the raw bits of +infinity; 0 for other than reals */
} tenon_ordering;

/* The bin of an integer key, or `count` if it is outside. `is_u64` says how to read its top bit. */
TENON_ANYWHERE static inline uint32_t tenon_bin_of(int64_t key, bool is_u64, int64_t first,
                                                   uint32_t count) {
  const uint64_t bin = (uint64_t)key - (uint64_t)first;
  return key < first || (key < 0 && is_u64) || bin >= count ? count : (uint32_t)bin;
}

#ifdef __cplusplus
extern "C++" {
namespace tenon {

// These give unsigned bits in sort order.
template <class Bits> struct IntegerOrdering {
  using Word = Bits;
  Word keep, flip;
  TENON_ANYWHERE explicit IntegerOrdering(const tenon_ordering &ordering)
      : keep(Word(ordering.keep)), flip(Word(ordering.flip)) {}
  TENON_ANYWHERE Word operator()(Word raw) const { return (raw & keep) ^ flip; }
};

// -0.0 ties with +0.0, and NaNs come last in either direction.
template <class Bits> struct RealOrdering {
  using Word = Bits;
  Word keep, flip, infinity;
  TENON_ANYWHERE explicit RealOrdering(const tenon_ordering &ordering)
      : keep(Word(ordering.keep)), flip(Word(ordering.flip)), infinity(Word(ordering.infinity)) {}
  TENON_ANYWHERE Word operator()(Word raw) const {
    const Word sign = keep ^ (keep >> 1U);
    const Word magnitude = raw & ~sign;
    return magnitude > infinity ? keep
                                : ((raw & sign) ? sign - magnitude : sign + magnitude) ^ flip;
  }
};

// For a key whose type is known only at run time.
TENON_ANYWHERE inline uint64_t ordered_bits(const tenon_ordering &ordering, uint64_t raw) {
  return ordering.infinity ? RealOrdering<uint64_t>(ordering)(raw)
                           : IntegerOrdering<uint64_t>(ordering)(raw);
}

// Stores the 4- or 8-byte word of a key, or adds bits to it.
TENON_ANYWHERE inline void put_word(void *words, int size, int64_t i, uint64_t bits, bool merges) {
  const auto put = [&](auto *word) { *word = merges ? *word | bits : bits; };
  size == 4 ? put(static_cast<uint32_t *>(words) + i) : put(static_cast<uint64_t *>(words) + i);
}

// Raises the error flag. The first fault stays in the report until the host has read it.
TENON_ANYWHERE inline void raise_fault(const tenon_error_flag &flag, tenon_fault fault,
                                       int64_t position, int64_t value) {
#ifdef __CUDA_ARCH__
  const bool was_raised = atomicOr(flag.raised, 1) != 0;
#else
  const bool was_raised = __atomic_fetch_or(flag.raised, 1, __ATOMIC_RELAXED) != 0;
#endif
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a step that can fail has a flag
  if (was_raised || flag.report->fault != TENON_NO_FAULT)
    return;
  flag.report->position = position + flag.origin;
  flag.report->value = value;
  flag.report->fault = fault;
}

// Checks the starts of bins among `n` records. Each bin of `long_from` or more is listed at the
// first multiple of that within it, and the list's other entries are left as they are.
struct BinList {
  const void *starts;
  int32_t size, origin;
  int64_t n, long_from;
  uint32_t *long_bins;
  tenon_error_flag flag; // null where Tenon made the starts itself

  [[nodiscard]] TENON_ANYWHERE int64_t start(int64_t bin) const {
    if (size == 8)
      return int64_t(static_cast<const uint64_t *>(starts)[bin] - uint64_t(origin));
    return int64_t{static_cast<const int32_t *>(starts)[bin]} - origin;
  }

  // Takes entry i of the starts, which is `end`, and the one before, or 0. Returns whether it is
  // valid.
  [[nodiscard]] TENON_ANYWHERE bool enter(int64_t i, int64_t begin, int64_t end) const {
    const bool follows_valid = begin >= 0 && begin <= n,
               is_valid = follows_valid && end >= begin && end <= n;
    if (follows_valid && !is_valid)
      raise_fault(flag, TENON_STARTS_INVALID, i, end + origin);
    if (is_valid && i > 0 && end - begin >= long_from)
      long_bins[entry_of(uint32_t(begin), uint32_t(long_from))] = uint32_t(i - 1);
    return is_valid;
  }

  TENON_ANYWHERE static uint32_t entry_of(uint32_t begin, uint32_t long_from) {
    return begin > 0 ? (begin - 1) / long_from + 1 : 0;
  }
};

} // namespace tenon
}
#endif
#endif
