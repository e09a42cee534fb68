project('simulation', 'c', 'fortran', meson_version: '>=1.8')

tenon = dependency('tenon')
sources = custom_target(
  input: 'dsmc.lua',
  output: ['dsmc.h', 'dsmc-c.c', 'dsmc.F90'],
  depfile: 'dsmc.d',
  command: [find_program('tenon'), '@INPUT@', '-o', '@OUTDIR@', '--depfile', '@DEPFILE@'],
)
dsmc = declare_dependency(
  sources: sources[0],
  link_with: static_library('dsmc', sources, dependencies: tenon),
  dependencies: tenon,
)

executable('from_fortran', 'main.F90', dependencies: dsmc, link_language: 'fortran')
executable('from_c', 'main.c', dependencies: dsmc, link_language: 'c')
