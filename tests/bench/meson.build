# `meson test --benchmark -v` builds and runs these. No test depends on a time.
from_fortran = static_library('from_fortran', 'from_fortran.F90', dependencies: spec_deps['timed'], build_by_default: false)

programs = {'cpu': ['cpu.cpp']}
if has_cuda
  programs += {'gpu': ['column_sorts.cu', 'moves.cu', 'peers.cu', 'record_sorts.cu', 'sums.cu', 'timing.cu']}
endif
foreach engine, sources : programs
  program = executable(
    'bench_' + engine,
    sources,
    link_with: from_fortran,
    dependencies: spec_deps['timed'],
    cpp_args: '-fopenmp',
    link_language: 'fortran',
    build_by_default: false,
  )
  benchmark(engine, program, timeout: 0)
endforeach
