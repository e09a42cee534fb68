/* One message of more than 2 GiB, between two ranks. */
#include "ranks.h"
#include "test_records_mpi.h"

enum { RECORDS = 560000, BLOCK = 1000 };

/* Records that tell their own position, in every word. */
static void fill_block(uint64_t *words, int64_t first) {
  const int64_t each = sizeof(bytes4096) / sizeof *words;
  for (int64_t i = 0; i < BLOCK * each; i++)
    words[i] = (uint64_t)(first * each + i) * 0x9e3779b97f4a7c15U;
}

static void sends_more_than_2_gib(void) {
  /* Once is enough, and each way takes seconds. */
  if (!ctx || on_gpu != on_device)
    return;
  const int64_t block_bytes = BLOCK * sizeof(bytes4096);
  uint64_t *block = host(block_bytes);
  uint64_t *found = host(block_bytes);
  int32_t *destinations = host(RECORDS * sizeof *destinations);
  bytes4096 *a = NULL;
  if (on_device)
    CHECK(tenon_allocate((void **)&a, RECORDS * sizeof *a) == TENON_OK);
  else
    a = host(RECORDS * sizeof *a);
  int64_t n = rank == 1 ? RECORDS : 0;
  for (int64_t first = 0; first < n; first += BLOCK) {
    fill_block(block, first);
    CHECK(tenon_copy(block, a + first, block_bytes) == TENON_OK);
  }
  OK(test_records_bytes4096_migrate, a, destinations, &n, RECORDS, NULL, MPI_COMM_WORLD);
  CHECK(n == (rank == 0 ? RECORDS : 0));
  for (int64_t first = 0; first < n; first += BLOCK) {
    fill_block(block, first);
    CHECK(tenon_copy(a + first, found, block_bytes) == TENON_OK &&
          memcmp(found, block, block_bytes) == 0);
  }
  if (on_device)
    CHECK(tenon_free(a) == TENON_OK);
}

const test tests[] = {TEST(sends_more_than_2_gib), {0}};
