/* Migration and the global sort against a serial answer. */
#include <stdlib.h>

#include "../runtime/particles.h"
#include "ranks.h"
#include "test_records_mpi.h"

static int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }

/* The capacity is exact, so the guard bytes catch any write past it. */
#define CHECK_MIGRATION(type, s, how)                                                              \
  do {                                                                                             \
    const type *all = random_bytes((s).total * sizeof *all);                                       \
    const int32_t *destinations = make_destinations(how, &(s));                                    \
    int64_t expected = 0;                                                                          \
    const int64_t *positions = arrivals_of(destinations, (s).total, &expected);                    \
    const int64_t capacity = larger((s).n, expected);                                              \
    type *a = place_share(all, sizeof *all, &(s), capacity);                                       \
    const int32_t *own = place_share(destinations, 4, &(s), (s).n);                                \
    int64_t n = (s).n;                                                                             \
    int64_t needed = -1;                                                                           \
    OK(test_records_##type##_migrate, capacity ? a : NULL, n ? own : NULL, &n, capacity, &needed,  \
       MPI_COMM_WORLD);                                                                            \
    CHECK(n == expected && needed == expected && holds(own, destinations + (s).first, (s).n * 4)); \
    CHECK(holds(a, gathered(all, sizeof *all, positions, expected), expected * sizeof *all));      \
    release();                                                                                     \
  } while (0)

static void migrates_structs(void) {
  const int64_t counts[] = {0, 1, 5000, 20000};
  for (size_t c = 0; c < COUNT(counts); c++)
    for (spread spread = 0; spread < SPREADS; spread++)
      for (traffic how = 0; how < TRAFFICS; how++) {
        describe("rank %d, %d each, spread %d, traffic %d", rank, (int)counts[c], spread, how);
        const shares s = share_out(spread, counts[c]);
        CHECK_MIGRATION(particle, s, how);
      }
}

static void drops_records_and_tells_the_sources(void) {
  const int64_t counts[] = {3, 2000, 200000};
  for (size_t c = 0; c < COUNT(counts); c++)
    for (traffic how = 0; how < TRAFFICS; how++, release()) {
      describe("rank %d, %d each, traffic %d", rank, (int)counts[c], how);
      const shares s = share_out(UNEVEN, counts[c]);
      const int64_t *all = random_bytes(s.total * sizeof *all);
      int32_t *destinations = make_destinations(how, &s);
      int64_t lost = 0;
      for (int64_t i = 0; i < s.total; i += 1 + (int64_t)random_below(20)) {
        destinations[i] = i % 2 ? -1 : INT32_MIN;
        lost += i >= s.first && i < s.first + s.n;
      }
      int64_t expected = 0;
      const int64_t *positions = arrivals_of(destinations, s.total, &expected);
      const int64_t capacity = larger(s.n, expected) + (int64_t)c * 10;
      int64_t *a = place_share(all, sizeof *all, &s, capacity);
      int64_t n = s.n;
      int64_t dropped = -1;
      int64_t sources[MOST_RANKS + 1];
      OK(tenon_migrate_tracked_i64, a, place_share(destinations, 4, &s, s.n), &n, capacity, NULL,
         &dropped, sources, MPI_COMM_WORLD);
      CHECK(n == expected && dropped == lost);
      CHECK(holds(a, gathered(all, sizeof *all, positions, expected), expected * sizeof *all));
      for (int64_t r = 0, below = 0; r <= ranks; r++) {
        while (below < expected && positions[below] < s.firsts[r])
          below++;
        CHECK(sources[r] == below);
      }
    }
}

static void migrates_awkward_records(void) {
  const shares s = share_out(UNEVEN, 300);
  CHECK_MIGRATION(bytes1, s, ANYWHERE);
  CHECK_MIGRATION(bytes13, s, ANYWHERE);
  CHECK_MIGRATION(bytes5000, s, NEIGHBOURS);
}

/* More pieces than are in flight at once, and records that straddle them. */
static void migrates_long_messages(void) {
  const shares s = share_out(ranks > 3 ? LAST_RANK_ONLY : EVEN, 4500);
  CHECK_MIGRATION(bytes5000, s, ANYWHERE);
  /* One rank's choice makes its peers' pieces short, even on the CPU. */
  if (rank == 0)
    setenv("TENON_MPI_TRANSPORT", "pinned", 1);
  CHECK_MIGRATION(bytes5000, s, NEXT_RANK);
  unsetenv("TENON_MPI_TRANSPORT");
}

/* A GPU deals such lists with many blocks, or else sorts them, as it does among very many ranks. */
static void routes_long_lists_either_way(void) {
  const char *const paths[] = {"general", ""};
  for (size_t p = 0; p < COUNT(paths); p++) {
    force_path(paths[p]);
    renew_context();
    const shares s = share_out(LAST_RANK_ONLY, 1500001);
    CHECK_MIGRATION(bytes1, s, ANYWHERE);
  }
}

static void sorts_every_shape_of_key(void) {
  const int64_t counts[] = {0, 2, 3500};
  for (size_t c = 0; c < COUNT(counts); c++)
    for (key_shape shape = 0; shape < KEY_SHAPES; shape++)
      for (spread spread = 0; spread < SPREADS; spread++, release()) {
        describe("rank %d, %d each, spread %d, keys %d", rank, (int)counts[c], spread, shape);
        const shares s = share_out(spread, counts[c]);
        const particle *all = make_particles(shape, s.total);
        CHECK_SORT(test_records_particle_global_sort_by_loc, all, s, by_loc, MPI_COMM_WORLD);
      }
}

static int by_first_byte(const void *a, const void *b) {
  return COMPARE(*(const uint8_t *)a, *(const uint8_t *)b);
}

static void sorts_by_other_keys(void) {
  for (spread spread = 0; spread < SPREADS; spread++, release()) {
    describe("rank %d, spread %d", rank, spread);
    const shares s = share_out(spread, 4000);
    const particle *all = make_particles(HALF_IN_ONE, s.total);
    const bytes13 *narrow = random_bytes(s.total * sizeof *narrow);
    CHECK_SORT(test_records_particle_global_sort_by_fastest, all, s, by_fastest, MPI_COMM_WORLD);
    CHECK_SORT(test_records_particle_global_sort_by_wide, all, s, by_wide, MPI_COMM_WORLD);
    CHECK_SORT(test_records_bytes13_global_sort_by_k, narrow, s, by_first_byte, MPI_COMM_WORLD);
  }
}

enum { MOST_PLANES = 2, ROW = 3, SLACK = 5 };

/* The group "cloud", as one record and as its arrays. */
typedef struct drop {
  int32_t cell;
  double x[3], q[MOST_PLANES];
  float w[ROW];
  particle p;
  int8_t kind;
} drop;

typedef struct cloud {
  int32_t *cell;
  double *x, *q;
  float *w;
  particle *p;
  int8_t *kind;
} cloud;

static void *place_member(const drop *drops, size_t offset, size_t size, int64_t n, int64_t leading,
                          int planes) {
  char *image = host(leading * size * planes);
  for (int plane = 0; plane < planes; plane++)
    for (int64_t i = 0; i < n; i++)
      memcpy(image + (plane * leading + i) * size, (const char *)&drops[i] + offset + plane * size,
             size);
  return place(image, leading * size * planes);
}

static cloud place_cloud(const drop *drops, int64_t n, int64_t leading) {
#define MEMBER(name) place_member(drops, offsetof(drop, name), sizeof drops->name, n, leading, 1)
  return (cloud){
      MEMBER(cell), MEMBER(x), place_member(drops, offsetof(drop, q), 8, n, leading, MOST_PLANES),
      MEMBER(w),    MEMBER(p), MEMBER(kind)};
}

static void check_cloud(cloud c, const drop *drops, int64_t n, int64_t leading, int planes) {
  const cloud right = place_cloud(drops, n, leading);
#define SAME(name, bytes) CHECK(holds(c.name, fetch(right.name, n *(bytes)), n *(bytes)))
  SAME(cell, 4);
  SAME(x, sizeof drops->x);
  SAME(w, sizeof drops->w);
  SAME(p, sizeof drops->p);
  SAME(kind, 1);
  for (int plane = 0; plane < planes; plane++)
    SAME(q + plane * leading, 8);
}

static int by_mixed(const void *first, const void *second) {
  const drop *a = first;
  const drop *b = second;
  if (a->kind != b->kind)
    return COMPARE(b->kind, a->kind);
  return a->cell != b->cell ? COMPARE(a->cell, b->cell) : compare_reals(a->x[1], b->x[1], 1);
}

static void moves_groups(void) {
  for (spread spread = 0; spread < SPREADS; spread++)
    for (int planes = 0; planes <= MOST_PLANES; planes += MOST_PLANES, release()) {
      describe("rank %d, spread %d, %d planes", rank, spread, planes);
      const shares s = share_out(spread, 3500);
      drop *all = random_bytes(s.total * sizeof *all);
      for (int64_t i = 0; i < s.total; i++) {
        all[i].kind %= 2;
        all[i].cell %= 3;
        all[i].x[1] = awkward_real();
      }
      const int32_t *destinations = make_destinations(planes ? NEIGHBOURS : ANYWHERE, &s);
      int64_t expected = 0;
      const int64_t *positions = arrivals_of(destinations, s.total, &expected);
      const int64_t capacity = larger(s.n, expected);
      const int64_t leading = capacity + SLACK;
      cloud c = place_cloud(all + s.first, s.n, leading);
      const int32_t *own = place_share(destinations, 4, &s, s.n);
      int64_t n = s.n;
      OK(test_records_cloud_migrate, c.cell, c.x, c.q, leading, planes, c.w, ROW, c.p, c.kind, own,
         &n, capacity, NULL, MPI_COMM_WORLD);
      CHECK(n == expected);
      check_cloud(c, gathered(all, sizeof *all, positions, expected), expected, leading, planes);

      const int64_t *order = reference_order(all, sizeof *all, s.total, by_mixed);
      c = place_cloud(all + s.first, s.n, leading);
      OK(test_records_cloud_global_sort_by_mixed, c.cell, c.x, c.q, leading, planes, c.w, ROW, c.p,
         c.kind, s.n, MPI_COMM_WORLD);
      check_cloud(c, gathered(all, sizeof *all, order + s.first, s.n), s.n, leading, planes);
    }
}

const test tests[] = {TEST(migrates_structs),
                      TEST(drops_records_and_tells_the_sources),
                      TEST(migrates_awkward_records),
                      TEST(migrates_long_messages),
                      TEST(routes_long_lists_either_way),
                      TEST(sorts_every_shape_of_key),
                      TEST(sorts_by_other_keys),
                      TEST(moves_groups),
                      {0}};
