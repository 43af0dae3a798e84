fuse = dependency('fuse3', version: '>=3.14')
