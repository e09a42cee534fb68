/* Exits with a context alive, an array pinned and, on a GPU, work in flight. */
#include <stdlib.h>

#include "tenon.h"

enum { N = 1 << 20 };

static tenon_context *ctx;
static int32_t zeros[N];
static void *a;

int main(void) {
  if (tenon_context_create(&ctx) || tenon_context_set_stream(ctx, NULL) ||
      tenon_pin(zeros, sizeof zeros) || tenon_allocate(&a, sizeof zeros) ||
      tenon_copy(zeros, a, sizeof zeros))
    return EXIT_FAILURE;
  exit((int)tenon_sort_i32_cached(ctx, a, N));
}
