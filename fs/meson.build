fuse = dependency('fuse3', version: '>=3.14')

# Both programs and a unit test link these.
names = declare_dependency(
  link_with: static_library('names', 'text/name.c', 'text/printable.c', dependencies: dict),
  dependencies: dict,
)

subdir('client')
executable('dictctl', dictctl_sources, dependencies: dictctl_dependencies, install: true)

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
