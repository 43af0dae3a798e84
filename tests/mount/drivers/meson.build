# The sanitizers are for the daemon. In a driver, they would only take its time.
fast = ['b_sanitize=none', 'optimization=2']
common = static_library(
  'drivers',
  'crowd.c',
  'driver.c',
  'ledger.c',
  'spawner.c',
  '../../../dict/base/budget.c',
  '../../../dict/base/buffer.c',
  '../../../dict/base/digits.c',
  '../../../dict/base/error.c',
  include_directories: root,
  override_options: fast,
)

foreach name, parts : {'model': ['replica.c', 'shape.c'], 'soak': [], 'spawning': []}
  executable(
    name,
    [name + '.c'] + parts,
    include_directories: root,
    link_with: common,
    dependencies: dependency('threads'),
    override_options: fast,
  )
endforeach

# These run the library, so they are sanitized with it.
foreach name : ['calls', 'readers']
  executable(
    name,
    name + '.c',
    include_directories: root,
    link_with: common,
    dependencies: [public_library, dependency('threads')],
  )
endforeach
executable('visitor', 'visitor.c', include_directories: root, link_with: common, dependencies: share)
