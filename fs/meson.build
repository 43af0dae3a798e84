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
executable('dictctl', dictctl_sources, dependencies: loader, install: true)

fuse = dependency('fuse3', version: '>=3.14')
