dictctl_sources = files(
  'check.c',
  'client.c',
  'feed.c',
  'join.c',
  'layout.c',
  'load.c',
  'ls.c',
  'main.c',
)
dictctl_dependencies = [loader, names]
