completions = get_option('datadir') / 'bash-completion' / 'completions'

install_data('completion.bash', install_dir: completions, rename: 'dictfs')
install_symlink('dictctl', install_dir: completions, pointing_to: 'dictfs')

# Not libdir, which is lib/x86_64-linux-gnu or lib64 on many systems.
install_data(
  'dictfs@.service',
  'dictfs-refresh@.service',
  'dictfs-refresh@.timer',
  install_dir: 'lib' / 'systemd' / 'system',
)
