#!/usr/bin/env bash
# A spec with formulas in a program's own build, and what its compilers say of mistakes.
# shellcheck source=tests/projects/common.sh
source "$(dirname "$0")/../projects/common.sh"
install_tenon "$build_dir"
answer="875 particles inside, with energy 875"
has_cuda=$(pkg-config --variable=has_cuda tenon)

copy_example projects/formulas
prints "" meson setup project/build project
prints "" ninja -C project/build
prints "$answer" project/build/main

copy_example projects/formulas
prints "" cmake -S project -B project/build
prints "" cmake --build project/build
prints "$answer" project/build/main

copy_example projects/formulas
build() { make -C project "FC=${FC:-gfortran}" "$@"; }
prints "" build
prints "$answer" project/build/main
if $has_cuda; then
  rm project/build/main
  refuses "tenon_compile_gas_cuda_cu_with_nvcc_and_link_it" build objects=build/gas-c.o
  refuses "--fmad=false -DTENON_UNFUSED" nvcc "${cflags[@]}" -E project/build/gas-cuda.cu -o /dev/null
fi
refuses "without -ffast-math" "${CC:-cc}" "${cflags[@]}" -ffast-math -fsyntax-only project/build/gas-c.c

sed -i 's/a.z \* b.z/a.w * b.z/; s/tenon_grid3/tenon_gird3/; s/p.pos.x += dt \* p.vel.x;/p.pos.x += dx;/' project/gas.lua
for line in 4 11 23; do
  refuses "gas.lua:$line:" build build/gas-c.o
done
! $has_cuda || refuses "gas.lua(23): error" build build/gas-cuda.o

# A type of the program's own, whose header is not C++, and names that CUDA and <math.h> use.
echo 'typedef struct { double y1; int *class; } other_t; typedef struct { float I; int id; } mark_t;' >marks.h
cat >own.lua <<'END'
struct "mark" { extern { header = "marks.h", c = "mark_t" }, float32 "I", int32 "id", key "k" { computed(int8, "r.I") } }
struct "float3" { float32 "x", mark "complex" }
map "y1" { input(mark "mark_t"), update(float3 "float3"), value(float32 "exp"), body = "float3.x = mark_t.I * exp;" }
END
tenon own.lua -o gen
"${CC:-cc}" -Wall -Wextra -Werror -march=native -I. "${cflags[@]}" -c gen/own-c.c
"${FC:-gfortran}" "${cflags[@]}" -c gen/own.F90
read -ra cuda_flags <<<"$(pkg-config --variable=cuda_flags tenon)"
! $has_cuda || nvcc "${cuda_flags[@]}" "${cflags[@]}" -c gen/own-cuda.cu
