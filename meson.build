project(
  'dictfs',
  'c',
  version: '1.1.0',
  meson_version: '>=1.0.0',
  default_options: ['c_std=gnu17', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  '-DDICTFS_VERSION="@0@"'.format(meson.project_version()),
  '-Wconversion',
  '-Wformat=2',
  '-Wmissing-prototypes',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wundef',
  '-Wvla',
  '-Wwrite-strings',
  language: 'c',
)

root = include_directories('.')

subdir('dict')
subdir('loader')
subdir('fs')
subdir('fs/packaging')
subdir('docs/man')
subdir('tests')
