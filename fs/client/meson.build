dictctl_sources = files(
  '../base/machine.c',
  'client.c',
  'command.c',
  'get.c',
  'history.c',
  'join.c',
  'ls.c',
  'main.c',
  'stats.c',
  'stream.c',
)
dictctl_dependencies = [library, loader, names]

dictctl_load_sources = files(
  'client.c',
  'command.c',
  'load/download.c',
  'load/load.c',
  'load/members.c',
  'load/producer.c',
  'load/progress.c',
  'load/seen.c',
  'load/source.c',
  'load/target.c',
  'load/transfer.c',
)
dictctl_load_dependencies = [
  loader,
  dependency('libarchive'),
  dependency('libcurl', version: '>=7.85'),
  dependency('zlib'),
]

dictctl_check_sources = files('check.c', 'command.c')
