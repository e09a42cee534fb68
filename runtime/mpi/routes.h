/* Sorting the caller's lists by destination, and reading off how many go to each rank. */
#ifndef TENON_ROUTES_H
#define TENON_ROUTES_H

#include "mpi/collective.h"

/* Finds the stable order of keys of so many bits, which it spoils. Returns them sorted, in scratch.
 */
const uint32_t *tenon_sort_words(tenon_call *call, uint32_t *keys, uint32_t *order, int64_t n,
                                 int bits);

static inline tenon_indices tenon_as_indices(const uint32_t *positions) {
  return (tenon_indices){(void *)positions, sizeof *positions, 0};
}

/* The runs may be in pinned memory that a shipment then takes. */
tenon_routes tenon_find_routes(tenon_call *call, tenon_lists lists);

/* Fills in the departures unless they are known, or fails the call for an entry out of range. */
void tenon_read_routes(tenon_call *call, const tenon_routes *routes);

static inline int tenon_bits_below(int64_t limit) {
  return 64 - __builtin_clzll((uint64_t)(limit > 1 ? limit - 1 : 1));
}

#endif
