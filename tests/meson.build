cmocka = dependency('cmocka', required: get_option('unit_tests'))

subdir('mount/drivers')
if cmocka.found()
  subdir('unit')
endif
if get_option('bench')
  subdir('bench/tools')
endif
if get_option('fuzz')
  subdir('fuzz')
endif
