#include "core/paths.h"

#include <stdlib.h>
#include <strings.h>

#include "core/error.h"

tenon_status tenon_read_path(tenon_path *path) {
  static const char *const names[] = {"auto", "general", "resample", "nearly-sorted", "low-memory"};
  const char *name = getenv("TENON_PATH");
  for (*path = TENON_PATH_AUTO; *path <= TENON_PATH_LOW_MEMORY; ++*path)
    if (!name || !*name || strcasecmp(name, names[*path]) == 0)
      return TENON_OK;
  return tenon_fail(
      TENON_ERROR_ENGINE,
      "TENON_PATH is '%.40s', not auto, general, resample, nearly-sorted or low-memory", name);
}
