configure_file(
  output: 'tenon_config.h',
  configuration: {'TENON_HAS_CUDA': has_cuda.to_int()},
  install_dir: get_option('includedir') / 'tenon',
)
install_headers(
  'tenon_bodies.cuh',
  'tenon_bodies.h',
  'tenon_formula.h',
  'tenon_formula.hpp',
  'tenon_glue.h',
  'tenon_helpers.h',
  'tenon_kernels.cuh',
  'tenon_runtime.h',
  'tenon_selftest.h',
  'tenon_shared.h',
  subdir: 'tenon',
)
