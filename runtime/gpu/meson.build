runtime_sources += files(
  'bundle.cu',
  'device.c',
  'digit_sort.cu',
  'move.cu',
  'near_sort.cu',
  'radix.cu',
  'sample_sort.cu',
  'small_sort.cu',
)
