/* Carries each rank's outbox to the others' inboxes, by way of the host if need be. */
#ifndef TENON_TRANSPORT_H
#define TENON_TRANSPORT_H

#include "mpi/pieces.h"

/* Up to so many bytes, a copy through the host costs less than a further kernel or a transfer
 * between GPUs. */
enum { TENON_SMALL_BOX = 1 << 20 };

/* Chooses the way out, and starts a small outbox on it. That needs only this rank's own counts, so
 * the copy can run while they are shared. `homeward` records go from the arrivals to the
 * departures. */
tenon_shipment tenon_load_shipment(tenon_call *call, char *outbox, bool homeward);

/* Chooses the way in, and waits for the outbox. Returns whether the call is good, and so must go on
 * to close it. */
bool tenon_open_shipment(tenon_call *call, tenon_shipment *shipment, char *inbox);

/* Sends and receives every piece, even if the GPU fails on the way, so that no rank is left.
 * Returns false if the call ended before any could go. */
bool tenon_ship(tenon_call *call, const tenon_shipment *shipment);

/* Returns whether the call is good on every rank. */
bool tenon_close_shipment(tenon_call *call);

/* The inbox, with the arrivals in it. */
const char *tenon_fill_inbox(tenon_call *call, const tenon_shipment *shipment);

#endif
