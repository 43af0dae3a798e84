# Every fuzz_NAME.c here is a target. `./dev fuzz` adds the coverage and the sanitizers.
found = run_command('find', meson.current_source_dir(), '-name', 'fuzz_*.c', '-printf', '%f ', check: true)

foreach source : found.stdout().split()
  executable(source.split('.')[0], source, dependencies: loader, link_args: '-fsanitize=fuzzer')
endforeach
