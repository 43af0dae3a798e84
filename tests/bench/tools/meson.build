foreach name : ['digest', 'fold_table', 'shards', 'stopwatch']
  executable(name, name + '.c', dependencies: dict)
endforeach
executable('generate', 'generate.c', 'shape.c', dependencies: dict)
executable('idlefs', 'idlefs.c', dependencies: [dict, fuse])

lmdb = dependency('lmdb', required: false)
if lmdb.found()
  executable('peer_lmdb', 'peer.c', 'peer_lmdb.c', include_directories: root, dependencies: lmdb)
endif

if add_languages('cpp', native: false, required: false)
  marisa = dependency('marisa', required: false)
  if marisa.found()
    executable('peer_marisa', 'peer.c', 'peer_marisa.cc', include_directories: root, dependencies: marisa)
  endif
  if meson.get_compiler('cpp').check_header('sparsehash/sparse_hash_map')
    executable('sparse_hash', 'sparse_hash.c', 'sparse_map.cc', include_directories: root)
  endif
endif
