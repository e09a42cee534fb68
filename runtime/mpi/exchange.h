/* What migration and the global sort share: moving records to the ranks that the team's cuts say.
 */
#ifndef TENON_EXCHANGE_H
#define TENON_EXCHANGE_H

#include "mpi/collective.h"

/* Once the ranks have agreed: tells each what is coming, and fills in departures and arrivals. */
bool tenon_share_counts(tenon_collective *job);

/* How many records this rank will have. */
int64_t tenon_count_after(const tenon_team *team);

/* For a phase, whose records have room for both the old count and the new. The cuts divide the
 * order that tenon_order_slot finds. Arrivals stand by source rank, then by that order there.
 * No record is written until every rank has all of its arrivals. */
void tenon_exchange(tenon_call *call, int key_slot, const tenon_key *key);

#endif
