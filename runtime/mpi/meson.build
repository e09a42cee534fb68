# Builds and installs tenon_mpi, and over it STEM_mpi for each spec. No other library links MPI.
steps = files('steps.cpp')
if has_cuda
  steps += configure_file(input: 'steps.cpp', output: 'steps.cu', copy: true)
  steps += files('few_routes.cu')
endif

runtime_part = steps + files(
  'agreement.c',
  'boxes.c',
  'collective.c',
  'counts.c',
  'cuda_aware.c',
  'delivery.c',
  'exchange.c',
  'faults.c',
  'global_sort.c',
  'halo.c',
  'join.c',
  'local.c',
  'migrate.c',
  'mirror.c',
  'neighbours.c',
  'pieces.c',
  'routes.c',
  'transport.c',
)

mpi_deps = {}
mpi_libraries = {}

foreach stem, part : mpi_sources
  is_builtin = stem == 'tenon'
  is_installed = stem in spec_paths
  name = stem + '_mpi'
  base = [spec_deps[stem], is_builtin ? mpi : mpi_deps['tenon']]
  mpi_library = library(
    name,
    part['header'],
    part['sources'],
    is_builtin ? runtime_part : [],
    has_fortran ? part['fortran'] : [],
    include_directories: is_builtin ? include_directories('..') : [],
    dependencies: base,
    kwargs: is_builtin ? runtime_args : {'c_args': part['c_args']},
    # The wrappers do no work, so optimising them only slows the build.
    fortran_args: '-O1',
    override_options: fortran_standard + (is_builtin ? [] : ['optimization=1']),
    link_language: link_language,
    build_by_default: is_installed,
    install: is_installed,
    install_dir: library_dir,
    install_rpath: '$ORIGIN',
  )
  mpi_libraries += {stem: mpi_library}
  link_order = [mpi_library.full_path(), mpi_libraries['tenon'].full_path()] + link_orders[stem]
  mpi_deps += {
    stem: declare_dependency(
      sources: part['header'],
      link_with: mpi_library,
      link_args: repeats_archives ? ','.join(['-Wl'] + link_order) : [],
      dependencies: base,
    ),
  }

  if is_installed
    installed_libraries += mpi_library
    meson.override_dependency(name, mpi_deps[stem])
    pkgconfig.generate(
      name: name,
      description: 'Migration, halos and sorts across MPI ranks, for ' + stem,
      subdirs: 'tenon',
      install_dir: library_dir / 'pkgconfig',
      requires: (is_builtin ? [] : ['tenon_mpi = ' + meson.project_version()]) + [stem],
      # MPI's Fortran libraries suit one compiler only, so they are left to the program's mpifort.
      libraries: ['-L${prefix}' / library_dir, '-l' + name] + (is_builtin ? [mpi] : []),
    )
    if has_fortran
      meson.add_install_script(files('../../packaging/install-modules'), mpi_library, module_dir)
    endif
  endif
endforeach
