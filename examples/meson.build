# Each example checks its own result. On the GPU, those with host arrays have them staged.
foreach source : ['coo_to_csr.c', 'demo.F90', 'dsmc_step.F90', 'sph_neighbours.F90']
  program = executable(
    fs.stem(source),
    source,
    dependencies: spec_deps['sample'],
    link_language: 'fortran',
    build_by_default: false,
  )
  foreach engine : ['cpu', 'gpu']
    test('example ' + fs.stem(source) + ' ' + engine, on_engine, args: [engine, program], suite: engine)
  endforeach
endforeach
