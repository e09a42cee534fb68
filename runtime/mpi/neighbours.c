/* Counts travel by the non-blocking consensus known as NBX. A rank joins the agreement only once
 * its own counts have been received, and takes in others' while it waits. So when the agreement
 * ends none is on its way, and no rank had to be told of an empty message. */
#include "mpi/neighbours.h"

#include <stdlib.h>

#include "mpi/agreement.h"

static int count_tag(const tenon_ranks *ranks) { return TENON_TAG_COUNT + (int)(ranks->calls % 2); }

bool tenon_receive_count(tenon_call *call) {
  tenon_ranks *ranks = tenon_collective_of(call)->ranks;
  int has_come = 0;
  MPI_Status status;
  if (!tenon_mpi_ok(call,
                    MPI_Iprobe(MPI_ANY_SOURCE, count_tag(ranks), ranks->comm, &has_come, &status)))
    return false;
  if (!has_come)
    return true;
  const int source = status.MPI_SOURCE;
  int64_t count = 0;
  if (!tenon_mpi_ok(
          call, MPI_Recv(&count, 1, MPI_INT64_T, source, count_tag(ranks), ranks->comm, &status)))
    return false;
  tenon_add_peer(&ranks->arrivals, source, count);
  return true;
}

static int by_rank(const void *a, const void *b) {
  return ((const tenon_peer *)a)->rank - ((const tenon_peer *)b)->rank;
}

static void put_in_order(tenon_peers *peers) {
  const int count = peers->count;
  qsort(peers->list, (size_t)count, sizeof *peers->list, by_rank);
  tenon_clear_peers(peers);
  for (int i = 0; i < count; i++)
    tenon_add_peer(peers, peers->list[i].rank, peers->list[i].count);
}

bool tenon_share_counts(tenon_call *call) {
  tenon_collective *job = tenon_collective_of(call);
  tenon_ranks *ranks = job->ranks;
  int sent = 0;
  for (int i = 0; call->status == TENON_OK && i < ranks->departures.count; i++) {
    const tenon_peer *peer = &ranks->departures.list[i];
    if (peer->rank == ranks->rank)
      tenon_add_peer(&ranks->arrivals, peer->rank, peer->count);
    else
      tenon_mpi_ok(call, MPI_Issend(&peer->count, 1, MPI_INT64_T, peer->rank, count_tag(ranks),
                                    ranks->comm, &ranks->requests[sent++]));
  }
  if (job->has_ended || !tenon_await(call, sent, tenon_receive_count) ||
      !tenon_agree(call, tenon_receive_count))
    return false;
  put_in_order(&ranks->arrivals);
  job->stage = TENON_SHIPPING;
  return true;
}

/* Returns false if the call has ended. */
static bool greet(tenon_call *call, tenon_peers *peers, int own_tag, int their_tag, int *posted) {
  const tenon_ranks *ranks = tenon_collective_of(call)->ranks;
  for (tenon_peer *peer = peers->list; peer < peers->list + peers->count; peer++)
    if (peer->rank != ranks->rank &&
        !(tenon_mpi_ok(call, MPI_Irecv(&peer->longest_piece, 1, MPI_INT32_T, peer->rank, their_tag,
                                       ranks->comm, &ranks->requests[(*posted)++])) &&
          tenon_mpi_ok(call, MPI_Isend(&ranks->longest_piece, 1, MPI_INT32_T, peer->rank, own_tag,
                                       ranks->comm, &ranks->requests[(*posted)++]))))
      return false;
  return true;
}

bool tenon_shake_hands(tenon_call *call, int32_t longest_piece) {
  tenon_collective *job = tenon_collective_of(call);
  tenon_ranks *ranks = job->ranks;
  int posted = 0;
  job->stage = TENON_SHIPPED;
  ranks->longest_piece = longest_piece;
  return (!job->any_lands_in_place || tenon_agree(call, NULL)) &&
         greet(call, &ranks->departures, TENON_TAG_TO_RECEIVER, TENON_TAG_TO_SENDER, &posted) &&
         greet(call, &ranks->arrivals, TENON_TAG_TO_SENDER, TENON_TAG_TO_RECEIVER, &posted) &&
         tenon_await(call, posted, NULL);
}
