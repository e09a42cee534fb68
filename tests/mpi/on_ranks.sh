#!/bin/sh
# Usage: on_ranks.sh RANKS PROGRAM [ARGUMENT]... runs a program on so many ranks of this machine.
# The settings are Open MPI's 4 and 5: root may run it, and ranks may outnumber cores.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none
# Shared memory only, which spares the search for networks.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl="${OMPI_MCA_btl:-self,vader}"
export OMP_NUM_THREADS=1
exec "${MPIEXEC:-mpiexec}" -n "$@"
