# Each name is a program, built from test_NAME.c.
unit_tests = [
  'budget',
  'engine',
  'shard',
  'spilling',
  'table',
]

foreach name : unit_tests
  program = executable('test_' + name, 'test_' + name + '.c', dependencies: [loader, cmocka])
  test(name, program, suite: 'unit', timeout: 300)
endforeach
