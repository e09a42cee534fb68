/* Halos and their sums against a serial answer, and what they refuse. */
#include <stdio.h>

#include "../runtime/particles.h"
#include "ranks.h"
#include "test_records_mpi.h"

/* Every rank's lists, laid end to end, and the ghosts that they give this rank. */
typedef struct lists {
  shares records, entries;
  int64_t *index;
  int32_t *destinations;
  int64_t *origins; /* the position of each ghost's record among those of all ranks */
  int64_t ghosts;
  int64_t sources[MOST_RANKS + 1];
} lists;

static lists make_lists(spread spread, int64_t each, int64_t listed, traffic how) {
  lists l = {share_out(spread, each)};
  for (int r = 0; r < ranks; r++)
    l.entries.firsts[r + 1] = l.entries.total +=
        l.records.firsts[r + 1] > l.records.firsts[r] ? listed : 0;
  l.entries.first = l.entries.firsts[rank];
  l.entries.n = l.entries.firsts[rank + 1] - l.entries.first;
  l.destinations = make_destinations(how, &l.entries);
  l.index = host(l.entries.total * sizeof *l.index);
  l.origins = host(l.entries.total * sizeof *l.origins);
  for (int r = 0; r < ranks; r++) {
    l.sources[r] = l.records.n + l.ghosts;
    for (int64_t k = l.entries.firsts[r]; k < l.entries.firsts[r + 1]; k++) {
      l.index[k] = (int64_t)random_below(l.records.firsts[r + 1] - l.records.firsts[r]);
      if (l.destinations[k] == rank)
        l.origins[l.ghosts++] = l.records.firsts[r] + l.index[k];
    }
  }
  l.sources[ranks] = l.records.n + l.ghosts;
  return l;
}

static int64_t *own_index(const lists *l) {
  return place_share(l->index, 8, &l->entries, l->entries.n);
}

static int32_t *own_narrow_index(const lists *l) {
  return place_share(narrowed(l->index, l->entries.total), 4, &l->entries, l->entries.n);
}

static int32_t *own_destinations(const lists *l) {
  return place_share(l->destinations, 4, &l->entries, l->entries.n);
}

static bool has_ghosts(const void *a, const void *all, size_t size, const lists *l) {
  const int64_t n = l->records.n;
  return holds(a, (const char *)all + l->records.first * size, n * size) &&
         holds((const char *)a + n * size, gathered(all, size, l->origins, l->ghosts),
               l->ghosts * size);
}

/* The capacity is exact, so the guard bytes catch any write past it. The second call refreshes. */
#define CHECK_HALO(type, l)                                                                        \
  do {                                                                                             \
    const int64_t n = (l).records.n, capacity = n + (l).ghosts;                                    \
    int64_t ghosts = -1, needed = -1, sources[MOST_RANKS + 1];                                     \
    const type *all = random_bytes((l).records.total * sizeof *all);                               \
    type *a = place_share(all, sizeof *all, &(l).records, capacity);                               \
    OK(test_records_##type##_halo_i64, a, own_index(&(l)), own_destinations(&(l)), n,              \
       (l).entries.n, capacity, &ghosts, &needed, sources, MPI_COMM_WORLD);                        \
    CHECK(ghosts == (l).ghosts && needed == capacity && has_ghosts(a, all, sizeof *all, &(l)));    \
    CHECK(memcmp(sources, (l).sources, (ranks + 1) * sizeof *sources) == 0);                       \
    all = random_bytes((l).records.total * sizeof *all);                                           \
    CHECK(tenon_copy(all + (l).records.first, a, n * sizeof *all) == TENON_OK);                    \
    OK(test_records_##type##_halo_i32, a, own_narrow_index(&(l)), own_destinations(&(l)), n,       \
       (l).entries.n, capacity, &ghosts, NULL, NULL, MPI_COMM_WORLD);                              \
    CHECK(ghosts == (l).ghosts && has_ghosts(a, all, sizeof *all, &(l)));                          \
    release();                                                                                     \
  } while (0)

static void copies_structs(void) {
  const int64_t sizes[][2] = {{0, 0}, {50, 0}, {1, 3}, {700, 2000}};
  for (size_t c = 0; c < COUNT(sizes); c++)
    for (spread spread = UNEVEN; spread < SPREADS; spread++)
      for (traffic how = 0; how < TRAFFICS; how++) {
        describe("rank %d, sizes %d, spread %d, traffic %d", rank, (int)c, spread, how);
        const lists l = make_lists(spread, sizes[c][0], sizes[c][1], how);
        CHECK_HALO(particle, l);
      }
}

/* Boxes on both sides of the sizes at which the transport changes. */
static void copies_long_lists(void) {
  for (int64_t listed = 150; listed < 3000; listed *= 4)
    for (traffic how = ANYWHERE; how <= NEXT_RANK; how++) {
      describe("rank %d, %d listed, traffic %d", rank, (int)listed, how);
      const lists l = make_lists(EVEN, 40, listed, how);
      CHECK_HALO(bytes5000, l);
    }
  const char *const paths[] = {"general", ""};
  for (size_t p = 0; p < COUNT(paths); p++) {
    force_path(paths[p]);
    renew_context();
    const lists l = make_lists(UNEVEN, 9000, 40000, ANYWHERE);
    CHECK_HALO(bytes13, l);
  }
}

/* So many would land in place. From three ranks on, some are no peer of the one that lacks room. */
static void a_refusal_leaves_the_old_ghosts(void) {
  enum { EACH = 40, LISTED = 600 };
  const lists l = make_lists(EVEN, EACH, LISTED, NEXT_RANK);
  const bytes5000 *before = random_bytes((EACH + LISTED) * sizeof *before);
  bytes5000 *a = place(before, (EACH + LISTED) * sizeof *a);
  int64_t ghosts = -1;
  CHECK(failed(CALL(test_records_bytes5000_halo_i64, a, own_index(&l), own_destinations(&l), EACH,
                    LISTED, EACH + LISTED - (rank == 0), &ghosts, NULL, NULL, MPI_COMM_WORLD),
               TENON_ERROR_CAPACITY, 0, "needs a capacity"));
  CHECK(ghosts == -1 && holds(a, before, (EACH + LISTED) * sizeof *a));
}

enum { PLANES = 2, ROW = 3 };

static void copies_groups_and_scalars(void) {
  const lists l = make_lists(UNEVEN, 300, 500, ANYWHERE);
  const shares *s = &l.records;
  const int64_t capacity = s->n + l.ghosts;
  const size_t sizes[] = {4, 24, 8, ROW * sizeof(float), sizeof(particle), 1};
  const void *all[COUNT(sizes)];
  void *a[COUNT(sizes)];
  for (size_t c = 0; c < COUNT(sizes); c++)
    a[c] = place_share(all[c] = random_bytes(s->total * sizes[c]), sizes[c], s, capacity);
  int64_t ghosts = 0;
  OK(test_records_cloud_halo_i64, a[0], a[1], a[2], capacity, 1, a[3], ROW, a[4], a[5],
     own_index(&l), own_destinations(&l), s->n, l.entries.n, capacity, &ghosts, NULL, NULL,
     MPI_COMM_WORLD);
  for (size_t c = 0; c < COUNT(sizes); c++)
    CHECK(has_ghosts(a[c], all[c], sizes[c], &l));

  double *rows = place_share(all[1], sizes[1], s, capacity);
  OK(tenon_halo_rows_f64_i64, rows, 3, own_index(&l), own_destinations(&l), s->n, l.entries.n,
     capacity, &ghosts, NULL, NULL, MPI_COMM_WORLD);
  CHECK(ghosts == l.ghosts && has_ghosts(rows, all[1], sizes[1], &l));
}

/* A value that depends on where an element stands, with magnitudes that make the order count. */
static double value_at(int owner, int64_t position, int component) {
  const int64_t lot = (position * 7919 + (int64_t)owner * 31 + (int64_t)component * 101) % 1009;
  return (double)(lot - 500) / 7 * (lot % 3 ? 1 : 1e6);
}

/* Where the ghost of each of this rank's entries stands on its destination. */
static int64_t *ghost_positions(const lists *l) {
  int64_t next[MOST_RANKS];
  int64_t *positions = host(l->entries.total * sizeof *positions);
  for (int r = 0; r < ranks; r++)
    next[r] = l->records.firsts[r + 1] - l->records.firsts[r];
  for (int64_t k = 0; k < l->entries.total; k++)
    positions[k] = next[l->destinations[k]]++;
  return positions;
}

/* Element i has m values, `step` and `across` apart. The answer is that of a loop over the lists.
 */
#define CHECK_SUM(type, l, m, step, across, function, ...)                                         \
  do {                                                                                             \
    const int64_t n = (l).records.n, capacity = n + (l).ghosts;                                    \
    const int64_t *positions = ghost_positions(&(l));                                              \
    type *right = host(sizeof *right * capacity * (m));                                            \
    for (int64_t i = 0; i < capacity * (m); i++)                                                   \
      right[i / (m) * (step) + i % (m) * (across)] = (type)value_at(rank, i / (m), i % (m));       \
    void *a = place(right, sizeof *right * capacity * (m));                                        \
    for (int64_t k = (l).entries.first; k < (l).entries.first + (l).entries.n; k++)                \
      for (int64_t c = 0; c < (m); c++)                                                            \
        right[(l).index[k] * (step) + c * (across)] +=                                             \
            (type)value_at((l).destinations[k], positions[k], c);                                  \
    OK(function, __VA_ARGS__, own_destinations(&(l)), n, (l).entries.n, capacity, MPI_COMM_WORLD); \
    CHECK(holds(a, right, sizeof *right *capacity *(m)));                                          \
  } while (0)

static void sums_in_the_order_of_the_lists(void) {
  const int64_t sizes[][2] = {{50, 0}, {1, 3}, {700, 3000}};
  for (size_t c = 0; c < COUNT(sizes); c++)
    for (spread spread = UNEVEN; spread < SPREADS; spread++)
      for (traffic how = 0; how < TRAFFICS; how++, release()) {
        describe("rank %d, sizes %d, spread %d, traffic %d", rank, (int)c, spread, how);
        const lists l = make_lists(spread, sizes[c][0], sizes[c][1], how);
        CHECK_SUM(double, l, ROW, ROW, 1, tenon_halo_sum_rows_f64_i64, a, ROW, own_index(&l));
      }
}

static void sums_every_kind_of_value(void) {
  lists l = make_lists(UNEVEN, 500, 900, ANYWHERE);
  CHECK_SUM(float, l, 1, 1, 0, tenon_halo_sum_f32_i32, a, own_narrow_index(&l));
  CHECK_SUM(float, l, 2, 2, 1, tenon_halo_sum_c64_i64, a, own_index(&l));
  CHECK_SUM(int64_t, l, 1, 1, 0, tenon_halo_sum_i64_i64, a, own_index(&l));
  CHECK_SUM(double, l, PLANES, 1, capacity, tenon_halo_sum_planes_f64_i64, a, capacity, PLANES,
            own_index(&l));
  l = make_lists(EVEN, 20000, 200000, NEXT_RANK);
  CHECK_SUM(double, l, ROW, ROW, 1, tenon_halo_sum_rows_f64_i64, a, ROW, own_index(&l));
}

/* Each rank has one record, and two ghosts of the rank below. */
static void a_sum_that_overflows_changes_nothing(void) {
  const int32_t index[] = {0, 0};
  const int32_t next[] = {(rank + 1) % ranks, (rank + 1) % ranks};
  const int8_t values[] = {rank == ranks - 1 ? 100 : 0, 100, -72};
  int8_t *a = place(values, sizeof values);
  CHECK(failed(CALL(tenon_halo_sum_i8_i32, a, place(index, sizeof index), place(next, sizeof next),
                    1, 2, 3, MPI_COMM_WORLD),
               TENON_ERROR_DATA, ranks - 1, "the sum at position 0 overflows"));
  CHECK(holds(a, values, sizeof values));

  /* What a peer has not sent is not added up, though that call left it in the scratch. */
  const int8_t full[] = {100, 0, 0};
  CHECK(failed(CALL(tenon_halo_sum_i8_i32, place(full, sizeof full), place(index, sizeof index),
                    place(next, sizeof next), 1, 2, rank == ranks - 1 ? 2 : 3, MPI_COMM_WORLD),
               TENON_ERROR_CAPACITY, ranks - 1, "needs a capacity"));

  /* Only the whole sum must fit. */
  const int8_t fitting[] = {100, 100, -73};
  a = place(fitting, sizeof fitting);
  OK(tenon_halo_sum_i8_i32, a, place(index, sizeof index), place(next, sizeof next), 1, 2, 3,
     MPI_COMM_WORLD);
  CHECK(holds(a, (int8_t[]){127, 100, -73}, sizeof fitting));
}

static void refusals_change_nothing(void) {
  const int last = ranks - 1;
  lists l = make_lists(EVEN, 100, 50, NEXT_RANK);
  const double *all = random_bytes(l.records.total * sizeof *all);
  double *a = place_share(all, sizeof *all, &l.records, 150);
  const double *before = fetch(a, 150 * sizeof *a);
  const int64_t capacity = rank == last ? 149 : 150;
  int64_t ghosts = -1;
  int64_t needed = -1;
#define HALO(capacity)                                                                             \
  CALL(tenon_halo_f64_i64, a, own_index(&l), own_destinations(&l), 100, 50, capacity, &ghosts,     \
       &needed, NULL, MPI_COMM_WORLD)
#define HALO_SUM(capacity)                                                                         \
  CALL(tenon_halo_sum_f64_i64, a, own_index(&l), own_destinations(&l), 100, 50, capacity,          \
       MPI_COMM_WORLD)
  const char *short_of_room = "needs a capacity of 150 records, and has 149";
  CHECK(failed(HALO(capacity), TENON_ERROR_CAPACITY, last, short_of_room) && needed == 150);
  CHECK(failed(HALO_SUM(capacity), TENON_ERROR_CAPACITY, last, short_of_room));
  if (ranks > 1)
    CHECK((rank == 0 ? HALO_SUM(150) : HALO(150)) == TENON_ERROR_ARGUMENT &&
          strstr(tenon_last_error(), "the ranks differ"));

  const int64_t spoilt = l.entries.firsts[last] + 7;
  const int64_t wrong[] = {-1, 100, INT64_C(1) << 32};
  for (size_t i = 0; i < COUNT(wrong); i++) {
    char cause[100];
    (void)snprintf(cause, sizeof cause, "index %lld at position 7 is not one of the rank's 100",
                   (long long)(l.index[spoilt] = wrong[i]));
    CHECK(failed(HALO(150), TENON_ERROR_DATA, last, cause));
    CHECK(failed(HALO_SUM(150), TENON_ERROR_DATA, last, cause));
  }
  l.index[spoilt] = 0;
  l.destinations[spoilt] = -1;
  CHECK(failed(HALO(150), TENON_ERROR_DATA, last, "destination -1 at position 7 is not a rank"));
  CHECK(ghosts == -1 && holds(a, before, 150 * sizeof *a));

  CHECK(failed(CALL(tenon_halo_f64_i64, NULL, own_index(&l), own_destinations(&l), 0,
                    rank == 0 ? 50 : 0, 0, &ghosts, NULL, NULL, MPI_COMM_WORLD),
               TENON_ERROR_DATA, 0, "index"));
}

const test tests[] = {TEST(copies_structs),
                      TEST(copies_long_lists),
                      TEST(a_refusal_leaves_the_old_ghosts),
                      TEST(copies_groups_and_scalars),
                      TEST(sums_in_the_order_of_the_lists),
                      TEST(sums_every_kind_of_value),
                      TEST(a_sum_that_overflows_changes_nothing),
                      TEST(refusals_change_nothing),
                      {0}};
