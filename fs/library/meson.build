library_sources = files(
  'cells.c',
  'file_image.c',
  'lookup.c',
  'paged_image.c',
  'results.c',
  'source.c',
  'view.c',
  'view_fetch.c',
  'view_snapshot.c',
)

# Of `dict` it takes only the building of a range index, for snapshots of format 1.
library_needs = [loader_read, dict, share]
library_objects = static_library(
  'dictfs_objects',
  library_sources,
  dependencies: library_needs,
  gnu_symbol_visibility: 'hidden',
)
library = declare_dependency(link_with: library_objects, dependencies: library_needs)

libdictfs = shared_library(
  'dictfs',
  link_whole: library_objects,
  dependencies: library_needs,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'dictfs.map',
  link_depends: 'dictfs.map',
  version: '1.0.0',
  install: true,
)

# For programs that use it as anybody's would.
public_library = declare_dependency(link_with: libdictfs, include_directories: '.')

install_headers('dictfs.h')
import('pkgconfig').generate(
  name: 'dictfs',
  description: 'Lookups in dictfs dictionaries and snapshots',
  libraries: ['-L${libdir}', '-ldictfs'],
)
