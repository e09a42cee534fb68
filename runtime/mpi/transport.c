#include "mpi/transport.h"

#include <stdlib.h>
#include <strings.h>

#include "memory/cache.h"
#include "mpi/agreement.h"
#include "mpi/boxes.h"
#include "mpi/cuda_aware.h"
#include "mpi/local.h"
#include "mpi/neighbours.h"
#include "primitives/loops.h"

typedef enum way { ANY_WAY, DIRECT, PINNED } way;

static way wanted_way(tenon_call *call) {
  const char *name = getenv("TENON_MPI_TRANSPORT");
  if (!name || !*name || strcasecmp(name, "auto") == 0)
    return ANY_WAY;
  if (strcasecmp(name, "direct") != 0 && strcasecmp(name, "pinned") != 0)
    tenon_refuse(call, TENON_ERROR_ENGINE,
                 "TENON_MPI_TRANSPORT is '%.40s', not auto, direct or pinned", name);
  return strcasecmp(name, "pinned") == 0 ? PINNED : DIRECT;
}

static bool may_use_pinned(tenon_call *call) {
  return wanted_way(call) != DIRECT && call->on_gpu && call->status == TENON_OK;
}

static bool passes_through_host(tenon_call *call, int64_t bytes) {
  return tenon_may_work(call) && bytes > 0 &&
         (wanted_way(call) == PINNED || bytes <= TENON_SMALL_BOX ||
          !tenon_mpi_takes_device_memory());
}

/* Where a rank's records for itself lie in a box, and how much the box holds, in bytes. */
typedef struct contents {
  int64_t before, own, all;
} contents;

static contents contents_of(const tenon_call *call, const tenon_shipment *s,
                            const tenon_freight *freight) {
  const int rank = tenon_collective_of(call)->ranks->rank;
  return (contents){tenon_start_in(freight->peers, rank) * s->record_bytes,
                    tenon_count_for(freight->peers, rank) * s->record_bytes,
                    freight->peers->records * s->record_bytes};
}

static int64_t pinned_bytes(const tenon_shipment *s, const tenon_freight *freight) {
  return tenon_least(freight->room * s->record_bytes, TENON_PINNED_BYTES);
}

/* The outbox's and then the inbox's. Planning asks too, or the scratch's headroom could use up the
 * context's limit first. */
static char *take_pinned(tenon_call *call, const tenon_shipment *s) {
  return tenon_cache_pinned(call, (size_t)(pinned_bytes(s, &s->out) + pinned_bytes(s, &s->in)));
}

tenon_shipment tenon_load_shipment(tenon_call *call, char *outbox, bool homeward) {
  const tenon_collective *job = tenon_collective_of(call);
  const tenon_freight listed = {&job->ranks->departures, job->room.leaving};
  const tenon_freight arriving = {&job->ranks->arrivals, job->room.arriving};
  tenon_shipment s = {homeward ? arriving : listed, homeward ? listed : arriving,
                      tenon_record_bytes(call)};
  s.out.box = outbox;
  if (job->room.only_counts || !may_use_pinned(call))
    return s;
  char *pinned = take_pinned(call, &s);
  const contents out = contents_of(call, &s, &s.out);
  if (s.out.peers->records > s.out.room || !passes_through_host(call, out.all - out.own))
    return s;
  s.out.passage = out.all - out.own > TENON_PINNED_BYTES ? TENON_BY_WINDOW : TENON_BY_IMAGE;
  s.out.pinned = pinned;
  s.out.gap = out.own;
  if (s.out.passage == TENON_BY_WINDOW)
    return s;
  const int64_t first = out.own > 0 ? out.before : out.all;
  tenon_carry(call, outbox, pinned, (size_t)first);
  tenon_carry(call, outbox + first + out.own, pinned + first, (size_t)(out.all - out.own - first));
  return s;
}

static int64_t shortest_message(const tenon_peers *peers) {
  int64_t records = peers->records;
  for (const tenon_peer *p = peers->list; p < peers->list + peers->count; p++)
    records = tenon_least(records, p->count);
  return records;
}

static void choose_way_in(tenon_call *call, tenon_shipment *s) {
  char *pinned = take_pinned(call, s);
  const contents in = contents_of(call, s, &s->in);
  /* Few records for the rank itself go through the host too, and arrive in the one copy. */
  const bool own_stay = in.own > TENON_SMALL_BOX;
  if (!passes_through_host(call, in.all - (own_stay ? in.own : 0)))
    return;
  /* Pieces that land in place need no copy at the end, so theirs can overlap the messages. */
  const bool overlaps = tenon_collective_of(call)->lands_in_place &&
                        shortest_message(s->in.peers) * s->record_bytes >= TENON_LEAST_PIECE;
  s->in.passage = !own_stay && !overlaps && in.all <= TENON_PINNED_BYTES ? TENON_BY_IMAGE
                  : in.all - in.own <= TENON_PINNED_BYTES                ? TENON_BY_PIECE
                                                                         : TENON_BY_WINDOW;
  s->in.pinned = pinned + pinned_bytes(s, &s->out);
  s->in.gap = s->in.passage == TENON_BY_IMAGE ? 0 : in.own;
}

bool tenon_open_shipment(tenon_call *call, tenon_shipment *s, char *inbox) {
  s->in.box = inbox;
  if (may_use_pinned(call))
    choose_way_in(call, s);
  tenon_drain(call);
  call->path = s->out.pinned || s->in.pinned ? "pinned" : "direct";
  return call->status == TENON_OK;
}

bool tenon_ship(tenon_call *call, const tenon_shipment *s) {
  /* MPI is quickest with whole messages. */
  const bool is_cut_short = s->out.passage == TENON_BY_WINDOW || s->in.passage == TENON_BY_WINDOW ||
                            wanted_way(call) == PINNED;
  if (tenon_is_planning(call) ||
      !tenon_shake_hands(call, is_cut_short ? TENON_SHORT_PIECE : TENON_LONG_PIECE))
    return tenon_is_planning(call);
  const contents out = contents_of(call, s, &s->out);
  char *landing = s->in.passage == TENON_BY_IMAGE ? s->in.pinned : s->in.box;
  if (out.own > 0)
    tenon_carry(call, s->out.box + out.before, landing + contents_of(call, s, &s->in).before,
                (size_t)out.own);
  void *const own_stream = call->stream;
  call->stream = s->stream ? s->stream : own_stream;
  /* Waiting for a piece that cannot be cancelled could take for ever, so MPI keeps the boxes. */
  if (!tenon_move_pieces(call, s))
    tenon_cache_abandon(call->cache);
  if (call->status != TENON_OK || s->in.passage == TENON_BY_PIECE)
    tenon_drain(call);
  call->stream = own_stream;
  if (out.own > 0)
    tenon_drain(call);
  return true;
}

bool tenon_close_shipment(tenon_call *call) {
  return tenon_is_planning(call) || tenon_agree(call, NULL);
}

const char *tenon_fill_inbox(tenon_call *call, const tenon_shipment *s) {
  if (s->in.passage == TENON_BY_IMAGE)
    tenon_carry(call, s->in.pinned, s->in.box, (size_t)contents_of(call, s, &s->in).all);
  return s->in.box;
}
