scdoc = find_program('scdoc', native: true, required: false)

foreach page : scdoc.found() ? ['dictctl.1', 'dictfs.1', 'libdictfs.3'] : []
  custom_target(
    input: page + '.scd',
    output: page,
    command: scdoc,
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / ('man' + page.split('.')[1]),
  )
endforeach
