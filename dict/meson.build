dict_sources = files(
  'arena.c',
  'budget.c',
  'buffer.c',
  'error.c',
  'pool.c',
  'spill.c',
)

dict_needs = [dependency('threads'), dependency('libxxhash'), cc.find_library('m')]
dict = declare_dependency(
  link_with: static_library('dict', dict_sources, include_directories: root, dependencies: dict_needs),
  include_directories: root,
  dependencies: dict_needs,
)
