/* The steps that operations are made of. Each engine has all of them, under the same names.
 * Every array here is in memory that the engine reaches, and its elements are contiguous. */
#ifndef TENON_STEPS_H
#define TENON_STEPS_H

#include "core/backup.h"
#include "core/types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One scalar in each of `n` elements: a whole array, or a member of its records. */
typedef struct tenon_scalars {
  const char *data;
  int64_t stride;
  int64_t n;
  tenon_type type;
  int32_t computed; /* as in tenon_field; only extract, reduce and sum_bins take such scalars */
} tenon_scalars;

/* Positions, as 4- or 8-byte integers that count from `origin`. */
typedef struct tenon_indices {
  void *data;
  int32_t size;
  int32_t origin;
} tenon_indices;

/* The bin of key k is (k >> shift) - first. Keys outside get the bin `count`. */
typedef struct tenon_bins {
  tenon_scalars keys; /* no data: the call has no bins */
  int64_t first;
  uint32_t count;
  int32_t shift;
} tenon_bins;

enum { TENON_WORD_FIELDS = 8, TENON_WHOLE_WORDS = 3 };

typedef struct tenon_word_field {
  const char *data;
  uint32_t stride;
  uint16_t size;
  uint16_t bits;
  tenon_ordering ordering;
  int16_t computed;
  bool must_fit; /* a computed integer that its type cannot hold fails the call */
} tenon_word_field;

/* Up to 64 bits of a key, most significant field first. */
typedef struct tenon_word {
  tenon_bins bins;
  bool starts_with_bin;
  int32_t count;
  int32_t field_bits; /* all the bits but the bin's */
  int32_t bits;
  int32_t size; /* 4 or 8 bytes */
  tenon_word_field fields[TENON_WORD_FIELDS];
} tenon_word;

/* keys[i] = the word of record order[i], or of record i where the order has no data. */
typedef struct tenon_extract_job {
  const tenon_word *word;
  void *keys;
  int64_t n;
  bool refuse_outsiders;
  tenon_indices order;
  tenon_backup backup; /* only with no order, and no computed field */
} tenon_extract_job;

/* A stable sort of keys with values. Outputs may be the inputs. On the GPU, unsigned keys may be
 * overwritten even if they are not. */
typedef struct tenon_pairs_job {
  int64_t n;
  int32_t key_size;   /* 4 or 8 */
  int32_t value_size; /* 0, 4 or 8 */
  const void *keys;
  const void *values; /* null: the positions, from `origin` */
  void *sorted_keys;  /* may be null */
  void *sorted_values;
  uint32_t origin;
  uint32_t *was_sorted; /* may be null */
  bool is_signed;       /* only for an engine with `raw_keys` */
  int32_t bits;         /* only so many low bits can differ */
  bool is_scattered; /* or known in another way not to suit the short cut for nearly sorted keys */
  uint64_t sink;     /* a greatest key that strays from anywhere may have; 0: there is none */
  bool prefers_one_pass; /* where one radix pass covers the bits, however few the keys */
} tenon_pairs_job;

/* Whether sorted keys still leave an output to fill. */
TENON_ANYWHERE static inline bool tenon_has_other_outputs(const tenon_pairs_job *job) {
  return (job->sorted_keys && job->sorted_keys != job->keys) || job->sorted_values != job->values;
}

/* to = from(order), for a permutation. The two tables are the same or do not overlap. */
typedef struct tenon_reorder_job {
  int64_t n;
  tenon_indices order;
  tenon_columns from;
  tenon_columns to;
  const uint32_t *is_identity; /* may be null */
  tenon_backup backup;         /* its copy is the last scratch taken */
} tenon_reorder_job;

/* A sort with its move and its bins, for an engine that can do those together. */
typedef struct tenon_sort_job {
  tenon_reorder_job records; /* its order is an output here, and may have no data */
  int32_t word_count;
  tenon_word words[TENON_WHOLE_WORDS];
  bool is_computed;
  bool refuse_outsiders;
  tenon_indices starts, kept; /* no data: not wanted */
} tenon_sort_job;

typedef enum tenon_progress { TENON_UNTRIED, TENON_FOUND_SCATTERED, TENON_SORTED } tenon_progress;

typedef enum tenon_reduction {
  TENON_SUM,
  TENON_MINVAL,
  TENON_MAXVAL,
  TENON_MINLOC,
  TENON_MAXLOC,
  TENON_IS_SORTED
} tenon_reduction;

/* One result for each component; component c starts `c * component_stride` bytes on. */
typedef struct tenon_reduce_job {
  tenon_reduction reduction;
  tenon_scalars values;
  int64_t components;
  int64_t component_stride;
  void *results;
  int32_t result_size;
} tenon_reduce_job;

/* The backup that would help most to reorder this one plane in place, with its scratch taken. */
typedef tenon_backup tenon_plan_backup_step(tenon_call *call, const tenon_array *a);
typedef void tenon_extract_step(tenon_call *call, const tenon_extract_job *job);
typedef void tenon_sort_pairs_step(tenon_call *call, const tenon_pairs_job *job);
typedef void tenon_reorder_step(tenon_call *call, const tenon_reorder_job *job);
/* What a reorder with little memory does with a plane of elements wider than this. */
enum { TENON_LOW_MEMORY_ELEMENT = 16 };
typedef void tenon_reorder_in_parts_step(tenon_call *call, const tenon_reorder_job *job,
                                         void *records, int64_t size);
/* to = from(index), or to(index) = from. */
typedef void tenon_transfer_step(tenon_call *call, tenon_indices index, const tenon_array *from,
                                 const tenon_array *to, bool scatter);
/* The one step that takes strided arrays. */
typedef void tenon_copy_step(tenon_call *call, const tenon_array *from, const tenon_array *to);

/* Makes the checks that are asked for, and then fills `starts` if it has data. */
typedef void tenon_offsets_step(tenon_call *call, const tenon_bins *bins, bool refuse_outsiders,
                                bool refuse_unsorted, tenon_indices starts, tenon_indices kept);
typedef void tenon_bounds_step(tenon_call *call, tenon_scalars sorted, tenon_scalars wanted,
                               tenon_indices found, bool upper);

typedef void tenon_check_indices_step(tenon_call *call, tenon_indices index, int64_t n,
                                      int64_t limit, bool distinct);
typedef void tenon_invert_step(tenon_call *call, tenon_indices order, tenon_indices inverse,
                               int64_t n);
typedef void tenon_convert_step(tenon_call *call, tenon_indices from, tenon_indices to, int64_t n);

typedef void tenon_compact_step(tenon_call *call, tenon_scalars mask, tenon_columns records,
                                tenon_indices kept);
typedef void tenon_where_step(tenon_call *call, tenon_scalars mask, tenon_indices found,
                              int64_t capacity, tenon_indices kept);
/* Drops the elements that equal `*value`, or with no value, those that equal their predecessor. */
typedef void tenon_drop_step(tenon_call *call, const tenon_array *a, const void *value,
                             tenon_indices kept);

typedef void tenon_scan_step(tenon_call *call, const tenon_array *a, const tenon_array *out,
                             const void *init, bool inclusive);
typedef void tenon_reduce_step(tenon_call *call, const tenon_reduce_job *job);
/* An element has `components` scalars side by side, and a bin as many sums. */
typedef void tenon_sum_bins_step(tenon_call *call, tenon_scalars values, int32_t components,
                                 tenon_indices starts, int64_t bins, void *sums);
/* Checks and lists bins, as BinList does. */
typedef void tenon_list_bins_step(tenon_call *call, tenon_indices starts, int64_t bins, int64_t n,
                                  int64_t long_from, uint32_t *long_bins);
/* Adds a map's copies of a table's sums to the table, or only checks that integers will fit. Sums
 * that are to be cleared are cleared even after a fault. */
typedef enum tenon_adding { TENON_CHECK_SUMS, TENON_ADD_SUMS, TENON_ADD_AND_CLEAR } tenon_adding;
typedef void tenon_add_copies_step(tenon_call *call, void *sums, int copies,
                                   const tenon_array *table, tenon_adding adding);
typedef void tenon_sum_by_key_step(tenon_call *call, tenon_scalars keys, tenon_scalars values,
                                   void *unique, void *sums, int64_t capacity, tenon_indices kept);

#define TENON_STEPS(X)                                                                             \
  X(plan_backup)                                                                                   \
  X(extract)                                                                                       \
  X(sort_pairs)                                                                                    \
  X(reorder)                                                                                       \
  X(transfer)                                                                                      \
  X(copy)                                                                                          \
  X(offsets)                                                                                       \
  X(bounds)                                                                                        \
  X(check_indices)                                                                                 \
  X(invert)                                                                                        \
  X(convert)                                                                                       \
  X(compact)                                                                                       \
  X(where)                                                                                         \
  X(drop)                                                                                          \
  X(scan)                                                                                          \
  X(reduce)                                                                                        \
  X(sum_bins)                                                                                      \
  X(list_bins)                                                                                     \
  X(add_copies)                                                                                    \
  X(sum_by_key)

#define TENON_DECLARE_STEP(name) tenon_##name##_step tenon_cpu_##name, tenon_gpu_##name;
TENON_STEPS(TENON_DECLARE_STEP)
TENON_DECLARE_STEP(reorder_in_parts) /* only `reorder` calls it */

typedef tenon_progress tenon_sort_whole_step(tenon_call *call, const tenon_sort_job *job);
tenon_sort_whole_step tenon_gpu_sort_whole;

typedef struct tenon_steps {
#define TENON_STEP_MEMBER(name) tenon_##name##_step *name;
  TENON_STEPS(TENON_STEP_MEMBER)
  tenon_sort_whole_step *sort_whole; /* may be null */
  bool raw_keys; /* sort_pairs takes a column of signed integers as it is, and values of any size */
} tenon_steps;

const tenon_steps *tenon_cpu_engine(void);
/* Null in a build without CUDA. */
const tenon_steps *tenon_gpu_engine(void);

/* As the caller gave it, unchecked. */
TENON_ANYWHERE static inline int64_t tenon_stored_index(tenon_indices index, int64_t i) {
  return index.size == 4 ? ((const int32_t *)index.data)[i] : ((const int64_t *)index.data)[i];
}

TENON_ANYWHERE static inline uint32_t tenon_position(tenon_indices index, int64_t i) {
  /* Checked positions fit 32 bits, so the low half of an 8-byte index is all of it. */
  const uint32_t stored = index.size == 4 ? ((const uint32_t *)index.data)[i]
                                          : (uint32_t)((const uint64_t *)index.data)[i];
  return stored - (uint32_t)index.origin;
}

TENON_ANYWHERE static inline void tenon_set_position(tenon_indices index, int64_t i,
                                                     int64_t position) {
  if (index.size == 4)
    ((uint32_t *)index.data)[i] = (uint32_t)(position + index.origin);
  else
    ((int64_t *)index.data)[i] = position + index.origin;
}

#ifdef __cplusplus
}
#endif
#endif
