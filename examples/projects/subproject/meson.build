project('simulation', 'c', 'fortran', meson_version: '>=1.8')

subproject('tenon', default_options: {'specs': [meson.current_source_dir() / 'dsmc.lua']})
dsmc = dependency('dsmc')

executable('from_fortran', 'main.F90', dependencies: dsmc, link_language: 'fortran')
executable('from_c', 'main.c', dependencies: dsmc, link_language: 'c')
