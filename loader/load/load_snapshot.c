/* The sink that takes a snapshot into a load. */
#include "loader/load/load_table.h"
#include "loader/read/sink.h"
#include "loader/snapshot/snapshot.h"

struct snapshot_sink {
    struct sink sink;
    struct snapshot_reader *reader;
};

static int snapshot_write(struct sink *sink, struct span bytes, struct error *error)
{
    struct snapshot_reader *reader = CONTAINER_OF(sink, struct snapshot_sink, sink)->reader;
    int64_t rows = snapshot_reader_write(reader, bytes, error);

    if (rows < 0)
        return (int)rows;
    loading_count(loading_of(sink->reader), (uint64_t)rows);
    return 0;
}

static int snapshot_end(struct sink *sink, struct error *error)
{
    struct snapshot_reader *reader = CONTAINER_OF(sink, struct snapshot_sink, sink)->reader;
    const struct schema *schema;
    int r = snapshot_reader_end(reader, &schema, error);

    if (r < 0)
        return r;
    loading_set_schema(loading_of(sink->reader), schema);
    return 0;
}

static void snapshot_release(struct sink *sink)
{
    struct snapshot_reader *reader = CONTAINER_OF(sink, struct snapshot_sink, sink)->reader;

    if (reader)
        snapshot_reader_free(reader);
}

int load_snapshot_open(struct reader *reader, struct sink **place, struct error *error)
{
    static const struct sink_operations operations = {sizeof(struct snapshot_sink), snapshot_write,
                                                      snapshot_end, snapshot_release};
    struct loading *loading = loading_of(reader);
    struct snapshot_sink *sink = sink_new(reader, &operations, place);

    if (!sink)
        return error_memory(error);

    int r = loading_batch(loading, ORIGIN_SNAPSHOT, error);

    return r < 0 ? r : snapshot_reader_new(loading->batch, &loading->grant, &sink->reader, error);
}
