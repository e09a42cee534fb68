/* What the generated code of STEM_mpi calls. Not for programs. */
#ifndef TENON_MPI_GLUE_H
#define TENON_MPI_GLUE_H

#include "tenon_glue.h"

/* generator/tenon/collectives.lua gives each one's arguments. Only tenon_mpi_run takes these. */
tenon_operation tenon_op_migrate, tenon_op_global_sort;

tenon_status tenon_mpi_run(tenon_context *ctx, tenon_operation *operation, const char *signature,
                           const tenon_key *key, int32_t count, const tenon_array *arrays);

#define TENON_MPI_RUN(ctx, operation, signature, key, ...)                                         \
  tenon_mpi_run(ctx, operation, signature, key,                                                    \
                (int32_t)(sizeof((tenon_array[]){__VA_ARGS__}) / sizeof(tenon_array)),             \
                (const tenon_array[]){__VA_ARGS__})

#endif
