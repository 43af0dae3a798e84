foreach name : ['digest', 'fold_table', 'shards', 'stopwatch']
  executable(name, name + '.c', dependencies: dict)
endforeach
executable('generate', 'generate.c', 'shape.c', dependencies: dict)
executable('idlefs', 'idlefs.c', dependencies: [dict, fuse])

if add_languages('cpp', native: false, required: false)
  if meson.get_compiler('cpp').check_header('sparsehash/sparse_hash_map')
    executable('sparse_hash', 'sparse_hash.c', 'sparse_map.cc', include_directories: root)
  endif
endif
