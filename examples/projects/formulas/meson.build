project('simulation', 'c', 'fortran', meson_version: '>=1.8', default_options: ['buildtype=release'])

tenon = dependency('tenon')
outputs = ['gas.h', 'gas-c.c', 'gas.F90']
if tenon.get_variable('has_cuda') == 'true'
  add_languages('cuda', native: false)
  add_project_arguments(tenon.get_variable('cuda_flags').split(), language: 'cuda')
  outputs += 'gas-cuda.cu'
endif
sources = custom_target(
  input: 'gas.lua',
  output: outputs,
  depfile: 'gas.d',
  command: [find_program('tenon'), '@INPUT@', '-o', '@OUTDIR@', '--depfile', '@DEPFILE@'],
)
gas = static_library('gas', sources, dependencies: tenon)

executable('main', 'main.F90', link_with: gas, dependencies: tenon, link_language: 'fortran')
