/* What Tenon keeps with each communicator that it has met, until that is freed. Every buffer of a
 * message or a collective is here, so that MPI may go on with it after a call has given up. */
#ifndef TENON_RANKS_H
#define TENON_RANKS_H

#include <mpi.h>

#include "mpi/steps.h"

/* One round of a search tries this many values in all, or else one for each rank. */
enum { TENON_ROUND_PROBES = 4096 };

/* A rank can be one call ahead of another, so calls take turns with two tags for their counts. */
enum {
  TENON_TAG_PIECE,
  TENON_TAG_TO_SENDER,
  TENON_TAG_TO_RECEIVER,
  TENON_TAG_REVOCATION,
  TENON_TAG_COUNT
};

/* The search for where one rank's share of a global sort begins. */
typedef struct tenon_boundary {
  int64_t target;    /* records, on all ranks, that belong before it */
  int64_t before;    /* records, on all ranks, that are known to */
  tenon_probe range; /* this rank's undecided records, and the bits that their field begins with */
} tenon_boundary;

/* A rank that this one sends records to, or gets them from. It may be this one. */
typedef struct tenon_peer {
  int32_t rank;
  int32_t longest_piece; /* that it can handle, in bytes; 0: it has failed */
  int64_t first;         /* of its records in the box */
  int64_t count;
} tenon_peer;

/* In the order of their ranks. */
typedef struct tenon_peers {
  tenon_peer *list;
  int count;
  int64_t records;
} tenon_peers;

typedef struct tenon_failure {
  int64_t call; /* which of those on the communicator, from 1; 0: there is no failure */
  int32_t rank;
  int32_t status;
  char cause[200];
} tenon_failure;

typedef struct tenon_ranks {
  MPI_Comm comm; /* a duplicate, so that no message of Tenon's meets a receive of the program's */
  int rank;
  int size;
  int64_t calls;
  bool faults_are_fatal; /* on every rank, as MPI has it by default */

  tenon_peers departures, arrivals;
  MPI_Request *requests; /* two for each peer */
  int32_t longest_piece;
  int64_t votes[3];
  tenon_failure failure;
  tenon_failure revocation;

  /* A global sort's working space: a boundary for each rank, and the rest for each probe. */
  tenon_boundary *boundaries;
  tenon_probe *probes;
  int64_t *own;
  int64_t *totals;
} tenon_ranks;

static inline int64_t tenon_most_probes(const tenon_ranks *ranks) {
  return ranks->size < TENON_ROUND_PROBES ? TENON_ROUND_PROBES : ranks->size + 1;
}

static inline void tenon_add_peer(tenon_peers *peers, int rank, int64_t count) {
  peers->list[peers->count++] = (tenon_peer){rank, 0, peers->records, count};
  peers->records += count;
}

static inline void tenon_clear_peers(tenon_peers *peers) { *peers = (tenon_peers){peers->list}; }

/* How many of the peers have a lower rank than this. */
static inline int tenon_peers_below(const tenon_peers *peers, int rank) {
  int below = 0;
  while (below < peers->count && peers->list[below].rank < rank)
    below++;
  return below;
}

/* Where this rank's records start in the box, or would. */
static inline int64_t tenon_start_in(const tenon_peers *peers, int rank) {
  const int below = tenon_peers_below(peers, rank);
  return below < peers->count ? peers->list[below].first : peers->records;
}

static inline int64_t tenon_count_for(const tenon_peers *peers, int rank) {
  return tenon_start_in(peers, rank + 1) - tenon_start_in(peers, rank);
}

#endif
