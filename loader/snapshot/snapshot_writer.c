/*
 * A snapshot is never built. Only its header is; the rest is read from the version's shards, whose
 * sizes and checksums their runs already list.
 */
#include "loader/snapshot/snapshot_format.h"

/* A shard, and where it lies in the file. */
struct place {
    size_t run; /* counted from the oldest */
    size_t shard;
    uint64_t offset;
};

struct snapshot_writer {
    struct version *version;
    struct buffer header;
    uint64_t size;
    struct place place; /* of the latest read, since the next one most likely follows it */
};

static struct run *run_at(const struct snapshot_writer *writer)
{
    return writer->version->runs[writer->version->run_count - 1 - writer->place.run];
}

static void go_to_start(struct snapshot_writer *writer)
{
    writer->place = (struct place){.offset = writer->header.size};
}

/* Returns the checksum of the shard that it passes. */
static uint64_t go_to_next(struct snapshot_writer *writer)
{
    struct place *place = &writer->place;
    const struct run *run = run_at(writer);
    struct shard_entry entry = run_entry(run, place->shard);

    place->offset += entry.bytes.size;
    if (++place->shard == run_shard_count(run)) {
        place->shard = 0;
        place->run++;
    }
    return entry.checksum;
}

static void fill_header(struct snapshot_writer *writer)
{
    char *header = writer->header.data;
    uint64_t digest = 0, shards = 0;

    for (go_to_start(writer); writer->place.run < writer->version->run_count; shards++)
        digest = snapshot_digest(digest, go_to_next(writer));
    writer->size = writer->place.offset;

    store64(header, load64(SNAPSHOT_MAGIC));
    store64(header + SNAPSHOT_AT_VERSION, SNAPSHOT_VERSION);
    store64(header + SNAPSHOT_AT_HEADER_SIZE, writer->header.size);
    store64(header + SNAPSHOT_AT_FILE_SIZE, writer->size);
    store64(header + SNAPSHOT_AT_SEED, writer->version->seed);
    store64(header + SNAPSHOT_AT_SHARDS, shards);
    store64(header + SNAPSHOT_AT_DIGEST, digest);
    store64(header + SNAPSHOT_AT_CHECKSUM, snapshot_header_checksum(buffer_span(&writer->header)));
}

int snapshot_writer_new(struct version *version, struct snapshot_writer **result,
                        struct error *error)
{
    struct snapshot_writer *writer = calloc(1, sizeof(*writer));

    if (!writer)
        return error_memory(error);
    writer->version = version_ref(version);
    buffer_extend(&writer->header, SNAPSHOT_AT_SCHEMA);
    schema_format(version->schema, &writer->header);
    if (writer->header.failed) {
        snapshot_writer_free(writer);
        return error_memory(error);
    }
    fill_header(writer);
    *result = writer;
    return 0;
}

void snapshot_writer_free(struct snapshot_writer *writer)
{
    if (!writer)
        return;
    version_unref(writer->version);
    buffer_free(&writer->header);
    free(writer);
}

uint64_t snapshot_writer_size(const struct snapshot_writer *writer)
{
    return writer->size;
}

/* The bytes from `offset` to the end of the header or shard that it is in. */
static int piece_at(struct snapshot_writer *writer, uint64_t offset, struct span *piece,
                    struct error *error)
{
    const struct place *place = &writer->place;
    const struct shard *verified;

    if (offset < writer->header.size) {
        *piece = span_from(buffer_span(&writer->header), offset);
        return 0;
    }
    if (offset < place->offset)
        go_to_start(writer);
    while (offset - place->offset >= run_entry(run_at(writer), place->shard).bytes.size)
        go_to_next(writer);
    *piece = span_from(run_entry(run_at(writer), place->shard).bytes, offset - place->offset);
    if (offset == place->offset)
        return run_whole_shard(run_at(writer), place->shard, &verified, error);
    return run_shard(run_at(writer), place->shard, &verified, error);
}

int snapshot_writer_read(struct snapshot_writer *writer, uint64_t offset, size_t size,
                         struct buffer *out, struct error *error)
{
    while (size > 0 && offset < writer->size) {
        struct span piece;
        int r = piece_at(writer, offset, &piece, error);

        if (r < 0)
            return r;
        piece.size = MIN(piece.size, size);
        buffer_put(out, piece);
        offset += piece.size;
        size -= piece.size;
    }
    return out->failed ? error_memory(error) : version_check(writer->version, error);
}
