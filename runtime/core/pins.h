/* Host memory that the GPU reaches in place. */
#ifndef TENON_PINS_H
#define TENON_PINS_H

#include "core/call.h"

/* Whether every byte from the array's first to its last is pinned, by Tenon or by the program. */
bool tenon_is_pinned(const tenon_array *a);

#endif
