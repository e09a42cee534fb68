/* A formula is C from a spec: a map's body, a comparator, or what computes a key or a quantity.
 * This is how generated code describes one, and what the runtime asks of it. Not for programs. */
#ifndef TENON_FORMULA_H
#define TENON_FORMULA_H

#include "detail/tenon_shared.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The generator keeps to these. Any kernel may have 32 KiB of parameters. */
enum { TENON_MAX_OPERANDS = 80, TENON_MAX_CONSTANT_BYTES = 28 << 10 };

typedef enum tenon_role {
  TENON_INPUT,
  TENON_OUTPUT,
  TENON_UPDATED,
  TENON_PASSED_VALUE,
  TENON_LOOKUP,
  TENON_BINNED, /* a body sees one bin of it */
  TENON_STARTS,
  TENON_ACCUMULATED,
  TENON_32_BITS(ROLE)
} tenon_role;

typedef enum tenon_home {
  TENON_GLOBAL,
  TENON_SHARED,
  TENON_CONSTANT,
  TENON_TEXTURE,
  TENON_32_BITS(HOME)
} tenon_home;

/* Where tables live can depend on the call, which takes the first of these plans that suits it. */
enum {
  TENON_TABLES_FROM_HOST, /* in a short call, small ones on the host travel with the launch */
  TENON_TABLES_ON_CHIP,
  TENON_TABLES_LONG, /* those of run-time length have outgrown shared memory */
  TENON_TABLE_PLANS
};

/* The widest word, up to 16 bytes, that divides the size of an entry. A table in the GPU's global
 * memory is aligned to it, and a texture has it as its texel. */
#define TENON_ENTRY_WORD(size) (((size) | 16) & -((size) | 16))

typedef struct tenon_operand {
  tenon_role role;
  int32_t size; /* of an element, an entry or a sum; 0 if the call tells */
  int32_t alignment;
  int32_t length; /* the entries of a value or a table; 0 if the call tells */
  int32_t offset; /* of its room among the constants */
  int32_t room;
  int32_t capacity; /* the most bytes in a table of run-time length whose place is forced */
  tenon_home homes[TENON_TABLE_PLANS];
} tenon_operand;

/* An array of a partial type has room among the constants for these int32_t. */
enum {
  TENON_LAYOUT_STRIDE,
  TENON_LAYOUT_SIZE, /* of one record */
  TENON_LAYOUT_IS_ALIGNED,
  TENON_LAYOUT_OFFSETS /* one for each listed member */
};

/* A body adds to zeroed copies of a table's sums, which reach the table only if all went well. A
 * real's sum is a double. An integer's is this, whose halves cannot overflow in 2^32 terms. */
typedef struct tenon_wide_sum {
  int64_t low, high; /* the sum is low + 2^32 high */
} tenon_wide_sum;

/* The first index out of range in a piece of a map on the CPU. */
typedef struct tenon_stray {
  bool is_found;
  int64_t index, position;
} tenon_stray;

/* Where one call keeps an operand. */
typedef struct tenon_view {
  char *data;
  union {
    uint64_t texture;
    const int32_t *layout; /* in host memory */
    tenon_stray *stray;
    int64_t plane_stride;
  };
  uint32_t length;
  uint32_t offset;   /* bytes into the tables' shared memory, or texels into the texture */
  uint32_t shape[4]; /* a grid's extents, or else what follows */
} tenon_view;

/* In the shape of an array. */
enum { TENON_ELEMENT_BYTES, TENON_PLANE_COUNT, TENON_FIRST_POSITION };

/* Checked starts fit 32 bits, so the low half of a wider one is all of it. */
TENON_ANYWHERE static inline uint32_t tenon_start_of(const tenon_view *starts, int64_t bin) {
  return ((const uint32_t *)(const void *)
              starts->data)[bin * (starts->shape[TENON_ELEMENT_BYTES] / 4)] -
         starts->shape[TENON_FIRST_POSITION];
}

/* An expression's value: an integer extended to 64 bits, or the bits of a real. */
typedef struct tenon_outcome {
  uint64_t bits;
  bool fits; /* its type */
} tenon_outcome;

/* Puts one field of each record's key into its word. */
typedef struct tenon_key_job {
  const uint32_t *order; /* null: word i is record i's */
  uint32_t order_step;
  uint32_t origin;
  void *words;
  int32_t word_size;
  int32_t shift; /* -1: the word is a later one, which a bin only clears for an outsider */
  bool merges;   /* the words already hold other fields */
  bool is_bin;
  bool is_u64;
  uint32_t bins;
  int64_t first;
  const uint32_t *bin_of; /* if not null, each word's bin; no outsider's field need fit */
  const uint32_t *raised; /* may be null */
  tenon_error_flag flag;  /* null if the field always fits, or is a bin that allows outsiders */
  tenon_ordering ordering;
} tenon_key_job;

typedef enum tenon_piece_reduction {
  TENON_ADD_INTEGERS,
  TENON_ADD_SIGNED_64,
  TENON_ADD_FLOATS,
  TENON_ADD_DOUBLES,
  TENON_FIND_FIRST, /* in the job's ordering */
  TENON_TEST_ORDER,
  TENON_32_BITS(REDUCTION)
} tenon_piece_reduction;

/* Long enough that the pieces' results are few, and short enough to keep a GPU evenly busy. */
enum { TENON_PIECE = 512 };

/* Reduces each piece of a quantity into one result. */
typedef struct tenon_piece_job {
  tenon_piece_reduction reduction;
  int32_t lanes; /* GPU threads for each piece */
  int64_t pieces;
  const uint32_t *starts; /* null: each piece is TENON_PIECE long */
  const uint32_t *raised; /* may be null */
  uint64_t *results;      /* each begins with a value of the result's type */
  tenon_error_flag flag;  /* null if the values always fit */
  uint32_t *positions;    /* of the results of TENON_FIND_FIRST */
  tenon_ordering ordering;
} tenon_piece_job;

/* A comparator sort merges items: each is a record's position as a uint32_t, and then any members
 * that the comparator reads. The workers' shares of a merge begin at cuts. */
enum { TENON_LEAST_MERGE_SHARE = 512, TENON_MOST_MERGE_PASSES = 32 };

typedef struct tenon_merge_job {
  char *items[2];
  uint32_t *cuts;         /* one for each share */
  uint32_t *have_crossed; /* whether the cuts of each pass have */
  uint32_t *order;        /* the result */
} tenon_merge_job;

/* Up to so many bins, checking them in every block is quicker than a launch for that. */
enum { TENON_FEW_BINS = 1 << 13 };

/* A map over bins, which BinList checks and lists. */
typedef struct tenon_bins_job {
  uint32_t *long_bins;
  uint32_t entries; /* in that list */
  uint32_t long_from;
  uint32_t records;
  bool is_listed;    /* before the map begins */
  uint32_t *tickets; /* a counter that is zero before and after */
  int64_t bytes;     /* of the arrays that the bins divide */
} tenon_bins_job;

/* A map over elements needs only the count. */
typedef struct tenon_job {
  int64_t n;
  tenon_key_job key;
  tenon_piece_job reduction;
  tenon_merge_job merge;
  tenon_bins_job bins;
  tenon_error_flag flag; /* of a map over bins, or one that accumulates */
  uint32_t copies;       /* of its sums; a power of two */
} tenon_job;

typedef struct tenon_frame {
  tenon_job job;
  void *stream;
  int32_t multiprocessors;
  bool crosses_bus; /* an array is in pinned memory */
  int32_t table_plan;
  int32_t shared_bytes; /* of tables */
  tenon_view views[TENON_MAX_OPERANDS];
  uint64_t constants[TENON_MAX_CONSTANT_BYTES / 8];
} tenon_frame;

/* Returns a cudaError_t. */
typedef int tenon_launcher(int formula, const tenon_frame *frame);

/* Items from `begin` to just before `end`. */
typedef struct tenon_run_of_items {
  int64_t begin, end;
} tenon_run_of_items;

/* The CPU's loops over a comparator's items. */
typedef struct tenon_comparator {
  int32_t item_size;
  void (*load)(const tenon_view *views, void *items, tenon_run_of_items run);
  bool (*less)(const tenon_view *views, const void *items, int64_t i, int64_t j);
  void (*merge)(const tenon_view *views, const void *items, tenon_run_of_items a,
                tenon_run_of_items b, void *merged);
} tenon_comparator;

typedef struct tenon_formula {
  int32_t count;
  int32_t passed; /* so many operands are the call's last arrays; the others are its first */
  const tenon_operand *operands;
  int32_t shared_room;
  void (*map)(const tenon_view *views, int64_t begin, int64_t end);
  tenon_outcome (*evaluate)(const tenon_view *views, int64_t i);
  const tenon_comparator *comparator;
  tenon_launcher *launch;
  int32_t number; /* for `launch` */
} tenon_formula;

#ifdef __cplusplus
}
#endif
#endif
