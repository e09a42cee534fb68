#include "core/call.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char latest[TENON_MESSAGE_SIZE];

const char *tenon_last_error(void) { return latest; }

tenon_status tenon_fail(tenon_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(latest, sizeof latest, format, arguments);
  va_end(arguments);
  return status;
}

bool tenon_refuse(tenon_call *call, tenon_status status, const char *format, ...) {
  if (call->status != TENON_OK)
    return false;
  char cause[TENON_MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  const char *signature = call->request->signature;
  call->status = tenon_fail(status, "%.*s: %s", (int)strcspn(signature, "("), signature, cause);
  return false;
}

tenon_name tenon_name_of(const tenon_call *call, const tenon_array *array) {
  const char *start = call->request->signature;
  for (ptrdiff_t i = 0; i <= array - call->arrays; i++)
    start += strcspn(start, "(,") + 1;
  tenon_name name;
  (void)snprintf(name.text, sizeof name.text, "'%.*s'", (int)strcspn(start, ",)"), start);
  return name;
}

void *tenon_scratch(tenon_call *call, size_t bytes) {
  void *memory = NULL;
  if (!tenon_arena_take(&call->scratch, bytes, &memory))
    tenon_refuse(call, TENON_ERROR_INTERNAL,
                 "a fault in Tenon: the call took more scratch than it planned");
  return memory;
}
