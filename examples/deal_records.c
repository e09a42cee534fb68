/* Rank 0 deals records out to all ranks, which then sort them together: mpiexec -n 4 deal_records
 */
#include <stdio.h>
#include <stdlib.h>

#include "sample_mpi.h"

enum { CAPACITY = 1000 };

static void require(tenon_status status) {
  if (status == TENON_OK)
    return;
  (void)fprintf(stderr, "%s\n", tenon_last_error());
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

int main(int argc, char **argv) {
  static part parts[CAPACITY];
  static int32_t destination[CAPACITY];
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int each = CAPACITY / ranks;
  int64_t n = rank == 0 ? each * ranks : 0;
  for (int i = 0; i < n; i++) {
    parts[i].loc = (int32_t)(n - 1 - i);
    destination[i] = i % ranks;
  }

  require(sample_part_migrate(parts, destination, &n, CAPACITY, NULL, MPI_COMM_WORLD));
  require(sample_part_global_sort_by_loc(parts, n, MPI_COMM_WORLD));

  bool sorted = n == each;
  for (int i = 0; i < n; i++)
    sorted &= parts[i].loc == rank * each + i;
  printf("rank %d has %d records, %s\n", rank, (int)n, sorted ? "sorted" : "in the wrong order");
  MPI_Finalize();
  return sorted ? EXIT_SUCCESS : EXIT_FAILURE;
}
