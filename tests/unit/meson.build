# Each name is a program, built from test_NAME.c.
unit_tests = [
  'budget',
  'catalog',
  'damage',
  'engine',
  'export',
  'load',
  'load_delimited',
  'load_json',
  'merge',
  'names',
  'power_cut',
  'query',
  'range',
  'scan',
  'scarcity',
  'schema',
  'shard',
  'snapshot',
  'spilling',
  'table',
  'type',
]

# Functions that a program stands in front of, to make them fail.
wrapped = {
  'scarcity': [
    'aligned_alloc',
    'calloc',
    'malloc',
    'mmap64',
    'mremap',
    'pwrite64',
    'realloc',
    'reallocarray',
    'strdup',
    'strndup',
  ],
}

foreach name : unit_tests
  wraps = []
  foreach function : wrapped.get(name, [])
    wraps += '-Wl,--wrap=' + function
  endforeach
  program = executable('test_' + name, 'test_' + name + '.c', dependencies: [loader, names, cmocka], link_args: wraps)
  test(name, program, suite: 'unit', timeout: 300)
endforeach
