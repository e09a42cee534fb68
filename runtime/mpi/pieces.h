/* Sending and receiving a shipment's messages, a few pieces at a time. */
#ifndef TENON_PIECES_H
#define TENON_PIECES_H

#include "mpi/collective.h"

/* Through a window of pinned memory, a piece is large enough to hide the latency of a copy or a
 * message, and small enough that they overlap. Otherwise it only has to fit MPI's counts. */
enum { TENON_SHORT_PIECE = 512 << 10, TENON_LONG_PIECE = 1 << 30 };
enum { TENON_PINNED_WINDOW = 8, TENON_PINNED_BYTES = TENON_PINNED_WINDOW * TENON_SHORT_PIECE };
/* With fewer bytes, a piece's time is mostly latency. */
enum { TENON_LEAST_PIECE = 128 << 10 };

typedef enum tenon_passage {
  TENON_FROM_BOX, /* MPI is given the box itself */
  TENON_BY_IMAGE, /* pinned memory holds all the pieces, which are copied at once */
  TENON_BY_PIECE, /* the same, but each is copied as it arrives */
  TENON_BY_WINDOW /* it holds only those in flight */
} tenon_passage;

/* The records that go one way. */
typedef struct tenon_freight {
  const tenon_peers *peers;
  int64_t room; /* in the box, in records */
  char *box;    /* in the engine's memory */
  tenon_passage passage;
  char *pinned;
  int64_t gap; /* bytes of the rank's own records, if pinned memory leaves them out */
} tenon_freight;

typedef struct tenon_shipment {
  tenon_freight out, in;
  int64_t record_bytes;
  void *stream; /* for its pieces' copies; null: the call's */
} tenon_shipment;

/* Once the peers have shaken hands. Returns false if MPI failed. */
bool tenon_move_pieces(tenon_call *call, const tenon_shipment *shipment);

#endif
