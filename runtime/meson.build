subdir('include')
public_includes = include_directories('include')
runtime_sources = files(
  'core/cache.c',
  'core/context.c',
  'core/error.c',
  'core/formulas.c',
  'core/fortran.c',
  'core/memory.c',
  'core/paths.c',
  'core/pins.c',
  'core/placement.c',
  'core/run.c',
  'core/staging.c',
  'core/textures.c',
  'core/views.c',
  'cpu/engine.c',
  'cpu/move.c',
  'cpu/radix.c',
  'operations/accumulate.c',
  'operations/arguments.c',
  'operations/filter.c',
  'operations/map.c',
  'operations/move.c',
  'operations/search.c',
  'operations/sort.c',
  'selftest/selftest.c',
)

# Each of these is built once for each engine. Meson picks the compiler by the file's name.
foreach name : ['bin_sums', 'filter', 'formulas', 'indices', 'keys', 'parts', 'reduce', 'runs', 'scan']
  algorithm = files('algorithms' / name + '.cpp')
  runtime_sources += algorithm
  if has_cuda
    runtime_sources += configure_file(input: algorithm, output: name + '.cu', copy: true)
  endif
endforeach

if has_cuda
  subdir('gpu')
else
  runtime_sources += files('cpu/no_device.c')
endif

runtime = static_library(
  'tenon-runtime',
  runtime_sources,
  include_directories: public_includes,
  c_args: ['-D_GNU_SOURCE', '-fopenmp', cuda_include_args],
  cpp_args: ['-fopenmp', '-fno-exceptions'],
  pic: true,
)

runtime_fortran = files('fortran/tenon_glue.F90', 'fortran/tenon_runtime.F90', 'fortran/tenon_selftest.F90')
install_data(runtime_fortran, install_dir: get_option('datadir') / 'tenon/fortran')
