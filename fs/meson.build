fuse = dependency('fuse3', version: '>=3.14')

# The unit tests and the fuzz targets link these too.
names = declare_dependency(
  link_with: static_library('names', 'name.c', 'printable.c', dependencies: dict),
  dependencies: dict,
)

dictctl_sources = files(
  'dictctl/check.c',
  'dictctl/client.c',
  'dictctl/feed.c',
  'dictctl/join.c',
  'dictctl/layout.c',
  'dictctl/load.c',
  'dictctl/ls.c',
  'dictctl/main.c',
)
executable('dictctl', dictctl_sources, dependencies: [loader, names], install: true)
executable('dictctl', dictctl_sources, dependencies: loader, install: true)

fuse = dependency('fuse3', version: '>=3.14')

# A unit test links these too.
names = declare_dependency(
  link_with: static_library('names', 'name.c', 'printable.c', dependencies: dict),
  dependencies: dict,
)

dictfs_sources = files(
  'annex.c',
  'closer.c',
  'handle.c',
  'intent.c',
  'janitor.c',
  'kernel.c',
  'key_list.c',
  'key_path.c',
  'kind.c',
  'listing.c',
  'log.c',
  'machine.c',
  'main.c',
  'mount.c',
  'mountpoint.c',
  'node.c',
  'opening.c',
  'ops.c',
  'options.c',
  'process.c',
  'quota.c',
  'report.c',
  'request.c',
  'tray.c',
  'tree/census.c',
  'tree/columns.c',
  'tree/dictionary.c',
  'tree/export.c',
  'tree/figures.c',
  'tree/fixtures.c',
  'tree/keys.c',
  'tree/loads.c',
  'tree/log.c',
  'tree/memo.c',
  'tree/metrics.c',
  'tree/query.c',
  'tree/root.c',
  'tree/row_write.c',
  'tree/rows.c',
  'tree/schema.c',
  'tree/stats.c',
  'tree/text.c',
  'tree/uploads.c',
  'upload.c',
  'workers.c',
  'writer.c',
)
executable(
  'dictfs',
  dictfs_sources,
  c_args: '-DFUSE_USE_VERSION=314',
  dependencies: [loader, names, fuse],
  install: true,
)
