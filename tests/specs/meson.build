# Specs for the tests, the benchmarks and the examples. Their stems keep clear of users' own.
test_specs = {
  'test_formulas': files('../formulas/test_formulas.lua'),
  'test_names': files('test_names.lua'),
  'test_records': files('test_records.lua'),
  'timed': files('../bench/timed.lua'),
  'timed_formulas': files('../formulas/timed_formulas.lua'),
}

foreach seed : [1, 2, 3]
  stem = 'test_random_@0@'.format(seed)
  test_specs += {
    stem: custom_target(
      output: stem + '.lua',
      command: [lua, files('../generator/random_spec.lua'), seed.to_string()],
      capture: true,
    ),
  }
endforeach
