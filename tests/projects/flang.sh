#!/usr/bin/env bash
# The installed Fortran sources under a second compiler, as plain Fortran and as CUDA Fortran.
# With a third argument, the CUDA Fortran programs are left in that folder.
keep=${3:+$(realpath "$3")}
# shellcheck source=tests/projects/common.sh
source "$(dirname "$0")/common.sh"
command -v flang-22 >/dev/null || exit 77
# This is the system's flang, so it links with the system's C compiler, not an environment's.
export CC=/usr/bin/cc
unset CFLAGS FFLAGS LDFLAGS CMAKE_ARGS
install_tenon "$build_dir"
sources=$(pkg-config --variable=fortran_sources tenon)
read -ra libs <<<"$(pkg-config --libs sample)"

copy_example projects/cmake
FC=flang-22 cmake -S project -B project/build >/dev/null
builds_and_follows_spec cmake --build project/build

# Only -fc1 checks CUDA Fortran, and its device allocations need a pass of their own.
cuda_fortran() {
  local name
  name=$(basename "$1" .F90)
  flang-22 -fc1 -emit-fir -x cuda "$1" -o "$name.fir"
  fir-opt-22 --cuf-convert "$name.fir" -o "$name.converted.fir"
  flang-22 -fc1 -emit-obj -mrelocation-model pic -pic-level 2 -x fir "$name.converted.fir" -o "$name.o"
}
modules=(tenon_glue tenon_runtime tenon_selftest tenon sample)
for name in "${modules[@]}" sample-test; do
  cuda_fortran "$sources/$name.F90"
done
cuda_fortran "$source_dir/examples/offload/cuda_fortran.F90"
cat >mixed.F90 <<'END'
subroutine mixed(on_host, on_device, managed, kept)
  use tenon
  logical :: on_host(:)
  real, device :: on_device(:)
  integer, managed :: managed(:)
  integer, device :: kept
  call tenon_sort_by_key(managed, on_device)
  call tenon_compact(on_host, on_device, kept)
end subroutine
END
flang-22 -fc1 -fsyntax-only -x cuda mixed.F90

[[ ${libs[*]} == *cudart* ]] || exit 0
nvcc -c "$source_dir/tests/projects/flang_stand_in.cu" -I"$(dirname "$(realpath "$(command -v flang-22)")")/../include/flang"
"${CC:-cc}" "${cflags[@]}" -c "$sources/sample-test-cases.c"
flang-22 cuda_fortran.o flang_stand_in.o "${modules[@]/%/.o}" -o cuda_fortran "${libs[@]}"
flang-22 sample-test.o sample-test-cases.o flang_stand_in.o "${modules[@]/%/.o}" -o cuda_self_test "${libs[@]}"
[[ -z $keep ]] || cp cuda_fortran cuda_self_test "$keep"
status=0
./cuda_self_test || status=$?
((status != 77)) || exit 0 # no GPU: compiling and linking was the test
((status == 0)) || fail "the self-test on device arrays"
prints "sorted device arrays" env TENON_ENGINE=device ./cuda_fortran
