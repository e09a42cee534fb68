/* Moving a call's records to and from the boxes that they travel in. There each record's values
 * stand together, so that a group too is one message for a rank. */
#ifndef TENON_BOXES_H
#define TENON_BOXES_H

#include "core/steps.h"

int64_t tenon_record_bytes(const tenon_call *call);

/* The array that holds whole records, just as a box does, or null if there is none. */
const tenon_array *tenon_whole_records(const tenon_call *call);

bool tenon_has_whole_records_on_gpu(const tenon_call *call);

tenon_array tenon_section_of(const tenon_array *column, int64_t first, int64_t count);

/* Boxes the `count` records from place `first` of the order. With no order, from that position. */
void tenon_pack(tenon_call *call, tenon_indices order, int64_t first, int64_t count, char *box);

/* Writes `count` records from a box, at position `first` and on. If they are whole records, the
 * box may be in pinned memory. */
void tenon_unpack(tenon_call *call, const char *box, int64_t first, int64_t count);

#endif
