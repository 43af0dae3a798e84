# Each name is a program, built from test_NAME.c.
unit_tests = [
  'bucket',
  'budget',
  'catalog',
  'coding',
  'damage',
  'engine',
  'export',
  'index',
  'load',
  'load_delimited',
  'load_json',
  'load_settings',
  'merge',
  'names',
  'overtaking',
  'power_cut',
  'query',
  'range',
  'scan',
  'scarcity',
  'schema',
  'shard',
  'shared_store',
  'snapshot',
  'spilling',
  'table',
  'type',
  'upgrade',
  'util',
  'writers',
]

# Functions that a program stands in front of, to make them fail.
wrapped = {
  'scarcity': [
    'aligned_alloc',
    'calloc',
    'malloc',
    'mmap64',
    'pwrite64',
    'realloc',
    'reallocarray',
    'strdup',
    'strndup',
  ],
}

golden = '-DGOLDEN="@0@"'.format(meson.project_source_root() / 'tests/golden')

foreach name : unit_tests
  wraps = []
  foreach function : wrapped.get(name, [])
    wraps += '-Wl,--wrap=' + function
  endforeach
  program = executable(
    'test_' + name,
    'test_' + name + '.c',
    c_args: golden,
    dependencies: [loader, names, cmocka, name == 'bucket' ? bucket : []],
    link_args: wraps,
  )
  test(name, program, suite: 'unit', timeout: 300)
endforeach

# This links all of the read path and nothing else, so whatever more that comes to need is missing.
# Wrapping a function of the C library makes it missing too.
read_path = executable(
  'test_read_path',
  'test_read_path.c',
  c_args: golden,
  link_whole: [loader_read_library, dict_read_library],
  link_args: [
    '-Wl,--wrap=pthread_create,--wrap=pthread_mutex_lock,--wrap=thrd_create',
    '-Wl,--wrap=sigaction,--wrap=signal',
  ],
  include_directories: root,
  dependencies: [dict_read_needs, cmocka],
)
test('read_path', read_path, suite: 'unit')
