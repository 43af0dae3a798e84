loader_sources = files(
  'pipeline.c',
)

loader_needs = [dict, dependency('zlib'), dependency('libzstd'), dependency('yajl')]
loader = declare_dependency(
  link_with: static_library('loader', loader_sources, dependencies: loader_needs),
  dependencies: loader_needs,
)
