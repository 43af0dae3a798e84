fuse = dependency('fuse3', version: '>=3.14')

# Both programs and a unit test link these.
names = declare_dependency(
  link_with: static_library('names', 'text/name.c', 'text/printable.c', dependencies: dict),
  dependencies: dict,
)

share = declare_dependency(link_with: static_library('share', 'share/socket.c', dependencies: dict_read))

subdir('library')
subdir('python')
subdir('client')
executable('dictctl', dictctl_sources, dependencies: dictctl_dependencies, install: true)
executable('dictctl-load', dictctl_load_sources, dependencies: dictctl_load_dependencies, install: true)
executable('dictctl-check', dictctl_check_sources, dependencies: bucket, install: true)

dictfs_sources = files(
  'base/log.c',
  'base/machine.c',
  'base/options.c',
  'base/process.c',
  'base/quota.c',
  'base/report.c',
  'daemon/daemon.c',
  'daemon/handlers.c',
  'daemon/listener.c',
  'daemon/main.c',
  'daemon/mountpoint.c',
  'daemon/reclaimer.c',
  'daemon/storage.c',
  'fuse/mounted.c',
  'fuse/beacon.c',
  'fuse/handle.c',
  'fuse/handover.c',
  'fuse/hint.c',
  'fuse/kernel.c',
  'fuse/kind.c',
  'fuse/listing.c',
  'fuse/name_cache.c',
  'fuse/node.c',
  'fuse/request.c',
  'fuse/workers.c',
  'tree/ancestors.c',
  'tree/columns.c',
  'tree/dictionary.c',
  'tree/digest.c',
  'tree/export.c',
  'tree/figures.c',
  'tree/fixed.c',
  'tree/indexes.c',
  'tree/key_list.c',
  'tree/key_path.c',
  'tree/keys.c',
  'tree/library.c',
  'tree/loads.c',
  'tree/log.c',
  'tree/metrics.c',
  'tree/paged_image.c',
  'tree/query.c',
  'tree/readable.c',
  'tree/restore.c',
  'tree/root.c',
  'tree/row_write.c',
  'tree/rows.c',
  'tree/schema.c',
  'tree/stats.c',
  'tree/text.c',
  'tree/uploads.c',
  'tree/versions.c',
  'upload/buffered.c',
  'upload/holder_search.c',
  'upload/last_close.c',
  'upload/open.c',
  'upload/pending_close.c',
  'upload/table.c',
  'upload/temporary.c',
  'upload/upload.c',
  'upload/writer.c',
)
executable(
  'dictfs',
  dictfs_sources,
  c_args: '-DFUSE_USE_VERSION=314',
  dependencies: [loader, bucket, names, share, fuse],
  install: true,
)
