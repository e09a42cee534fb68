/* A rank sends to its peers in the order of how far above it they are, around the ring, and
 * receives in the order of how far below. Both ends of a piece thus take it in the same order, so
 * the earliest piece of all is always posted at both, and a small window of pieces in flight cannot
 * deadlock. */
#include "mpi/pieces.h"

#include "mpi/faults.h"
#include "mpi/local.h"
#include "primitives/loops.h"

enum { PIECE_ALIGNMENT = 256 };
/* Within a node, MPI copies a piece as soon as it is asked to receive it. So a turn takes only a
 * few whole pieces, for the GPU to copy the next ones meanwhile, and its sends run ahead. */
enum { RECEIVES_A_TURN = 2, SENDS_A_TURN = 3 };
/* The most pieces in flight each way. */
enum { WINDOW = 16 };

typedef enum stage { IDLE, COPYING, POSTED } stage;

typedef struct piece {
  stage stage;
  int peer;
  int bytes;
  char *in_box;
  char *for_mpi;
} piece;

/* The pieces that go one way. */
typedef struct lane {
  const tenon_ranks *ranks;
  tenon_freight freight;
  int64_t record_bytes;
  int direction;
  int nearest; /* of the peers */
  MPI_Request *requests;
  int step;
  int64_t taken; /* bytes of this step's message */
  piece pieces[WINDOW];
} lane;

/* Both ends must cut a message alike. 0: it does not travel. */
static int64_t piece_bytes(const lane *l, const tenon_peer *peer) {
  const int64_t longest = tenon_least(peer->longest_piece, l->ranks->longest_piece);
  if (longest == 0)
    return 0;
  /* Evenly, since the GPU needs a kernel to copy a short remainder. */
  const int64_t bytes = peer->count * l->record_bytes;
  return (bytes / (bytes / longest + 1) / PIECE_ALIGNMENT + 1) * PIECE_ALIGNMENT;
}

/* Puts the lane's next piece in this slot. Returns false if there is none. */
static bool take_piece(lane *l, int slot) {
  const tenon_freight *freight = &l->freight;
  const int64_t count = freight->peers->count;
  for (; l->step < count; l->step++, l->taken = 0) {
    const tenon_peer *peer =
        &freight->peers->list[(l->nearest + count + (int64_t)l->direction * l->step) % count];
    const int64_t offset = peer->first * l->record_bytes + l->taken;
    const int64_t bytes =
        tenon_least(peer->count * l->record_bytes - l->taken, piece_bytes(l, peer));
    if (bytes == 0)
      continue;
    piece *p = &l->pieces[slot];
    *p = (piece){IDLE, peer->rank, (int)bytes, freight->box + offset, freight->box + offset};
    if (freight->passage == TENON_BY_WINDOW)
      p->for_mpi = freight->pinned + (int64_t)slot * TENON_SHORT_PIECE;
    else if (freight->passage != TENON_FROM_BOX)
      p->for_mpi = freight->pinned + offset - (peer->rank > l->ranks->rank ? freight->gap : 0);
    l->taken += bytes;
    return true;
  }
  return false;
}

static bool has_window(const lane *l) { return l->freight.passage == TENON_BY_WINDOW; }

static bool has_completed(const lane *l, int slot) {
  return l->pieces[slot].stage == POSTED && l->requests[slot] == MPI_REQUEST_NULL;
}

/* Counts the piece against those that a turn may begin, unless it is a short one. */
static bool begin_piece(lane *l, int slot, int *allowance) {
  if (l->pieces[slot].stage != IDLE || *allowance == 0 || !take_piece(l, slot))
    return false;
  *allowance -= l->pieces[slot].bytes >= TENON_LEAST_PIECE;
  return true;
}

/* These take a slot one stage on. Copies from the last turn have finished. */
static int advance_send(tenon_call *call, lane *l, int slot, int *allowance) {
  piece *p = &l->pieces[slot];
  if (has_completed(l, slot))
    p->stage = IDLE;
  if (p->stage != COPYING && !begin_piece(l, slot, allowance))
    return MPI_SUCCESS;
  if (p->stage == IDLE && has_window(l)) {
    tenon_carry(call, p->in_box, p->for_mpi, p->bytes);
    p->stage = COPYING;
    return MPI_SUCCESS;
  }
  p->stage = POSTED;
  return MPI_Isend(p->for_mpi, p->bytes, MPI_BYTE, p->peer, TENON_TAG_PIECE, l->ranks->comm,
                   &l->requests[slot]);
}

static void end_receive(tenon_call *call, lane *l, int slot) {
  piece *p = &l->pieces[slot];
  if (has_completed(l, slot) && l->freight.passage >= TENON_BY_PIECE) {
    tenon_carry(call, p->for_mpi, p->in_box, p->bytes);
    p->stage = has_window(l) ? COPYING : IDLE;
  } else if (has_completed(l, slot) || p->stage == COPYING) {
    p->stage = IDLE;
  }
}

static int begin_receive(lane *l, int slot, int *allowance) {
  piece *p = &l->pieces[slot];
  if (!begin_piece(l, slot, allowance))
    return MPI_SUCCESS;
  p->stage = POSTED;
  return MPI_Irecv(p->for_mpi, p->bytes, MPI_BYTE, p->peer, TENON_TAG_PIECE, l->ranks->comm,
                   &l->requests[slot]);
}

static bool any_piece(const lane *out, const lane *in, stage wanted) {
  for (int slot = 0; slot < WINDOW; slot++)
    if (out->pieces[slot].stage == wanted || in->pieces[slot].stage == wanted)
      return true;
  return false;
}

static int window_of(const lane *l) { return has_window(l) ? TENON_PINNED_WINDOW : WINDOW; }

/* One turn: starts the GPU's copies, and lets MPI work meanwhile. */
static int take_turn(tenon_call *call, lane *out, lane *in, MPI_Request *requests) {
  int code = MPI_SUCCESS;
  int sends = has_window(out) ? SENDS_A_TURN : WINDOW;
  int receives = RECEIVES_A_TURN;
  for (int slot = 0; slot < window_of(out) && code == MPI_SUCCESS; slot++)
    code = advance_send(call, out, slot, &sends);
  for (int slot = 0; slot < window_of(in); slot++)
    end_receive(call, in, slot);
  for (int slot = 0; slot < window_of(in) && code == MPI_SUCCESS; slot++)
    code = begin_receive(in, slot, &receives);
  int count = 0;
  int slots[2 * WINDOW];
  MPI_Status statuses[2 * WINDOW];
  if (code == MPI_SUCCESS)
    code = MPI_Testsome(2 * WINDOW, requests, &count, slots, statuses);
  if (any_piece(out, in, COPYING))
    tenon_settle(call);
  return code;
}

bool tenon_move_pieces(tenon_call *call, const tenon_shipment *s) {
  const tenon_ranks *ranks = tenon_collective_of(call)->ranks;
  MPI_Request requests[2 * WINDOW];
  for (int i = 0; i < 2 * WINDOW; i++)
    requests[i] = MPI_REQUEST_NULL;
  lane out = {ranks,   s->out, s->record_bytes, 1, tenon_peers_below(s->out.peers, ranks->rank),
              requests};
  lane in = {ranks,
             s->in,
             s->record_bytes,
             -1,
             tenon_peers_below(s->in.peers, ranks->rank) - 1,
             requests + WINDOW};
  while (tenon_mpi_ok(call, take_turn(call, &out, &in, requests)) && !tenon_is_revoked(call))
    if (!any_piece(&out, &in, COPYING) && !any_piece(&out, &in, POSTED))
      return true;
  for (int i = 0; i < 2 * WINDOW; i++)
    if (requests[i] != MPI_REQUEST_NULL) {
      (void)MPI_Cancel(&requests[i]);
      (void)MPI_Request_free(&requests[i]);
    }
  return false;
}
