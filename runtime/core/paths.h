/* A sort picks its path from the data. Tests and benchmarks force one through TENON_PATH. */
#ifndef TENON_PATHS_H
#define TENON_PATHS_H

#include "tenon_runtime.h"

typedef enum tenon_path {
  TENON_PATH_AUTO,
  TENON_PATH_GENERAL,       /* no short cut, whatever the keys */
  TENON_PATH_RESAMPLE,      /* the same, after a first sample that is as bad as can be */
  TENON_PATH_NEARLY_SORTED, /* that short cut, wherever it gives the right order */
  TENON_PATH_LOW_MEMORY
} tenon_path;

tenon_status tenon_read_path(tenon_path *path);

#endif
