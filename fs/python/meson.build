python = import('python').find_installation(required: get_option('python'))
if not python.found()
  subdir_done()
endif
headers = python.dependency(version: '>=3.10', include_type: 'system', required: get_option('python'))
if not headers.found()
  subdir_done()
endif

# Not python.extension_module, which would name it for one version of Python.
shared_module(
  'dictfs',
  'cells.c',
  'dictionary.c',
  'iterator.c',
  'keys.c',
  'module.c',
  name_prefix: '',
  name_suffix: 'abi3.so',
  c_args: '-DPy_LIMITED_API=0x030A0000',
  include_directories: root,
  dependencies: [public_library, headers],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: python.get_install_dir(pure: false),
)

# Type checkers look for an installed module's stubs only in a package of this name.
install_data(
  'dictfs.pyi',
  rename: '__init__.pyi',
  install_dir: python.get_install_dir(pure: false) / 'dictfs-stubs',
)
