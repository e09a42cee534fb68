runtime_sources += files(
  'bundle.cu',
  'device.c',
  'move.cu',
  'radix.cu',
  'resident_sort.cu',
  'small_sort.cu',
)
