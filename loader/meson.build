loader_sources = files(
  'answer.c',
  'delimited.c',
  'export.c',
  'json_object.c',
  'notation.c',
  'pipeline.c',
  'probe_name.c',
  'query.c',
  'query_chunk.c',
  'query_csv.c',
  'query_json.c',
  'query_plain.c',
  'question.c',
  'render.c',
  'scan.c',
  'snapshot_reader.c',
  'snapshot_writer.c',
)

loader_needs = [dict, dependency('zlib'), dependency('libzstd'), dependency('yajl')]
loader = declare_dependency(
  link_with: static_library('loader', loader_sources, dependencies: loader_needs),
  dependencies: loader_needs,
)
