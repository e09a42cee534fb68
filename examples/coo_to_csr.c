/* Assembles a CSR matrix from unordered COO entries with repeats, and checks it against a dense
 * one. */
#include <stdio.h>
#include <stdlib.h>

#include "tenon.h"

enum { ROWS = 300, COLUMNS = 200, ENTRIES = 50000 };

static int64_t places[ENTRIES], unique_places[ENTRIES];
static double values[ENTRIES], dense[ROWS][COLUMNS];
static int32_t row_starts[ROWS + 1], rows[ENTRIES], columns[ENTRIES];
static double csr_values[ENTRIES];

static void must(tenon_status status) {
  if (status == TENON_OK)
    return;
  (void)fprintf(stderr, "%s\n", tenon_last_error());
  exit(EXIT_FAILURE);
}

static void make_entries(void) {
  for (int64_t i = 0; i < ENTRIES; i++) {
    places[i] = i * i % 99991 % ((int64_t)ROWS * COLUMNS);
    values[i] = (double)(1 + i % 7);
    dense[places[i] / COLUMNS][places[i] % COLUMNS] += values[i];
  }
}

static int64_t assemble(tenon_context *ctx) {
  int64_t nonzeros = 0;
  must(tenon_sort_by_key_i64_f64_cached(ctx, places, values, ENTRIES));
  must(tenon_sum_by_key_i64_f64_cached(ctx, places, values, unique_places, csr_values, ENTRIES,
                                       ENTRIES, &nonzeros));
  for (int64_t i = 0; i < nonzeros; i++) {
    rows[i] = (int32_t)(unique_places[i] / COLUMNS);
    columns[i] = (int32_t)(unique_places[i] % COLUMNS);
  }
  must(tenon_offsets_i32_i32_cached(ctx, rows, nonzeros, 0, ROWS, row_starts, NULL));
  return nonzeros;
}

static bool equals_dense(void) {
  for (int row = 0; row < ROWS; row++) {
    int32_t next = row_starts[row];
    for (int column = 0; column < COLUMNS; column++) {
      const bool stored = next < row_starts[row + 1] && columns[next] == column;
      if ((stored ? csr_values[next++] : 0) != dense[row][column])
        return false;
    }
    if (next != row_starts[row + 1])
      return false;
  }
  return true;
}

int main(void) {
  tenon_context *ctx = NULL;
  must(tenon_context_create(&ctx));
  make_entries();
  const int64_t nonzeros = assemble(ctx);
  tenon_context_destroy(ctx);
  printf("%d entries make %d nonzeros\n", ENTRIES, (int)nonzeros);
  return equals_dense() ? EXIT_SUCCESS : EXIT_FAILURE;
}
