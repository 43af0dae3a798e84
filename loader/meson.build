# The rest of the read path: opening a snapshot in place, and rendering rows.
loader_read_sources = files(
  'snapshot/snapshot_copy.c',
  'snapshot/snapshot_header.c',
  'snapshot/snapshot_view.c',
  'text/reading.c',
  'text/scan.c',
  'write/notation.c',
  'write/render.c',
)

loader_sources = files(
  'detect/candidate.c',
  'detect/file_name.c',
  'detect/header.c',
  'detect/json_shape.c',
  'detect/sample.c',
  'detect/sniff.c',
  'load/column_map.c',
  'load/load.c',
  'load/load_row.c',
  'load/loading.c',
  'query/answer.c',
  'query/plan.c',
  'query/probe_name.c',
  'query/query.c',
  'query/query_chunk.c',
  'query/query_csv.c',
  'query/query_json.c',
  'query/query_plain.c',
  'read/bundle.c',
  'read/content.c',
  'read/decompress.c',
  'read/encoding.c',
  'read/format_delimited.c',
  'read/format_json.c',
  'read/parse_pool.c',
  'read/pipeline.c',
  'read/reader.c',
  'read/sink.c',
  'snapshot/snapshot_reader.c',
  'snapshot/snapshot_writer.c',
  'text/delimited.c',
  'text/json.c',
  'write/export.c',
  'write/text_layout.c',
)

loader_read_library = static_library('loader_read', loader_read_sources, dependencies: dict_read)
loader_read = declare_dependency(link_with: loader_read_library, dependencies: dict_read)

loader_needs = [loader_read, dict, dependency('zlib'), dependency('libzstd'), dependency('yajl')]
loader = declare_dependency(
  link_with: static_library('loader', loader_sources, dependencies: loader_needs),
  dependencies: loader_needs,
)
