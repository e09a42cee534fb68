/* The message behind tenon_last_error. */
#ifndef TENON_ERROR_H
#define TENON_ERROR_H

#include "core/call.h"

/* Records the message for this thread, and returns the status. */
__attribute__((format(printf, 2, 3))) tenon_status tenon_fail(tenon_status status,
                                                              const char *format, ...);

/* Fails the call if a check on the data found a fault, and clears the report. */
void tenon_refuse_fault(tenon_call *call, tenon_report *report);

typedef struct tenon_name {
  char text[72];
} tenon_name;

/* What the caller knows one of the call's arrays as. */
tenon_name tenon_name_of(const tenon_call *call, const tenon_array *array);

#endif
