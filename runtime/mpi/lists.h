/* The caller's lists of what to send where, and how either engine reads an entry of them. */
#ifndef TENON_LISTS_H
#define TENON_LISTS_H

#include "core/steps.h"

typedef struct tenon_lists {
  const int32_t *destinations;
  tenon_indices index; /* no data: entry i is record i */
  int64_t count;
  int64_t records; /* that the index may name */
  int32_t ranks;
  int32_t stays_at; /* the rank whose records are not shipped, or -1 */
  bool may_drop;
} tenon_lists;

/* An entry's route is its destination, or else the number of ranks plus one of these. */
enum { TENON_STAYS, TENON_DROPPED, TENON_NO_RANK, TENON_NO_RECORD, TENON_ODD_ROUTES };

typedef struct tenon_entry {
  int32_t rank;
  uint64_t record; /* past the last if the index is out of range; 0 with no index */
} tenon_entry;

TENON_ANYWHERE static inline tenon_entry tenon_entry_at(const tenon_lists *lists, uint32_t i) {
  tenon_entry entry = {lists->destinations[i], 0};
  if (lists->index.data)
    entry.record = (uint64_t)tenon_stored_index(lists->index, i) - (uint64_t)lists->index.origin;
  return entry;
}

/* Record 0 stands in for one that is out of range, so that it is safe to read. */
TENON_ANYWHERE static inline uint32_t tenon_record_of(const tenon_lists *lists, tenon_entry entry) {
  return entry.record < (uint64_t)lists->records ? (uint32_t)entry.record : 0;
}

TENON_ANYWHERE static inline uint32_t tenon_route_of(const tenon_lists *lists, tenon_entry entry) {
  const uint32_t odd = (uint32_t)lists->ranks;
  if (lists->index.data && entry.record >= (uint64_t)lists->records)
    return odd + TENON_NO_RECORD;
  if (entry.rank < 0 || entry.rank >= lists->ranks)
    return odd + (entry.rank < 0 && lists->may_drop ? TENON_DROPPED : TENON_NO_RANK);
  return entry.rank == lists->stays_at ? odd + TENON_STAYS : (uint32_t)entry.rank;
}

#endif
