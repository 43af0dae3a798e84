foreach name : ['digest', 'fold_table', 'shards', 'stopwatch']
  executable(name, name + '.c', dependencies: dict)
endforeach
executable('generate', 'generate.c', 'shape.c', dependencies: dict)
executable('idlefs', 'idlefs.c', dependencies: [dict, fuse])

executable('client', 'client.c', include_directories: root, dependencies: public_library)
executable('peer_dictfs', 'peer.c', 'peer_dictfs.c', include_directories: root, dependencies: public_library)

cdb = cc.find_library('cdb', has_headers: 'cdb.h', required: false)
if cdb.found()
  executable('peer_cdb', 'peer.c', 'peer_cdb.c', include_directories: root, dependencies: cdb)
endif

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
