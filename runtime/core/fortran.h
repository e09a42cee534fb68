/* Fortran's arguments, for the entry points that take them. */
#ifndef TENON_FORTRAN_H
#define TENON_FORTRAN_H

#include "core/call.h"

struct tenon_fortran_array;

/* Fills in call->arrays[index] from given[index], or fails the call. */
bool tenon_view_from_fortran(tenon_call *call, const struct tenon_fortran_array *given, int index);

#endif
