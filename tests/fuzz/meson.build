# Every fuzz_NAME.c here is a target. `./dev fuzz` adds the coverage and the sanitizers.
found = run_command('find', meson.current_source_dir(), '-name', 'fuzz_*.c', '-printf', '%f ', check: true)

# fs/ is no library, so a target names the sources that it needs from there.
fs_parts = {'fuzz_names.c': ['../../fs/text/name.c', '../../fs/text/printable.c']}

fuzzers = []
foreach source : found.stdout().split()
  fuzzers += executable(
    source.split('.')[0],
    [source, fs_parts.get(source, [])],
    dependencies: [loader, source == 'fuzz_bucket.c' ? bucket : []],
    link_args: '-fsanitize=fuzzer',
  )
endforeach
alias_target('fuzzers', fuzzers)
