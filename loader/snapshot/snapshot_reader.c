/*
 * A snapshot is input like any other. Its checksums catch accidents, but anyone can forge them, so
 * each shard is taken apart into rows, and each row is checked against the schema. Nothing of its
 * layout is kept.
 *
 * The file is a series of pieces, the header and then the shards, each of which tells its size in
 * its first bytes. So every stage knows how many bytes it wants, and runs when it has them.
 */
#include "loader/snapshot/snapshot_format.h"

#include <inttypes.h>

#include "dict/base/limit.h"
#include "dict/build/record.h"

/* Records go to the batch about this many bytes at a time. */
#define RECORDS_SIZE (32 * KIB)

struct snapshot_reader {
    struct batch *batch;
    size_t row_limit;

    int (*stage)(struct snapshot_reader *reader, struct error *error); /* NULL after the end */
    uint64_t wanted;     /* how much of the piece the stage needs */
    struct buffer piece; /* what has come of it */
    uint64_t offset;     /* where it starts */

    const struct schema *schema;
    uint64_t file_size, seed, shards_left, stated_digest;
    uint64_t digest, rows;

    struct cell cells[LIMIT_COLUMNS + 1]; /* a key's parts, then a row's values */
    struct buffer records;
};

static int damaged(const struct snapshot_reader *reader, const char *what, struct error *error)
{
    return error_set(error, -EBADMSG, "the snapshot is damaged at byte %" PRIu64 ": %s",
                     reader->offset, what);
}

static int read_values(struct snapshot_reader *reader, const struct hit *hit, struct error *error)
{
    size_t size = 0, largest_state = 0;

    for (size_t slot = 0; slot < reader->schema->value_count; slot++) {
        const struct column *column = reader->schema->slots[slot];
        struct cell cell = reader->cells[slot] = hit_value(hit, slot, NULL);

        if (!column_accepts(column, cell))
            return damaged(reader, "a value does not fit its schema", error);
        if (column->merge)
            largest_state = MAX(largest_state, cell.size);
        else
            size += cell.size;
    }
    if (MAX(size, largest_state) <= reader->row_limit)
        return 0;
    return error_set(error, -EBADMSG,
                     "a row of the snapshot has %zu bytes, and the limit is %zu: a sixteenth of "
                     "work_mem, up to 16 MiB",
                     MAX(size, largest_state), reader->row_limit);
}

static int flush(struct snapshot_reader *reader, struct error *error)
{
    struct span records = buffer_span(&reader->records);

    if (reader->records.failed)
        return error_memory(error);
    buffer_clear(&reader->records);
    return records.size ? batch_add(reader->batch, reader->schema, records, error) : 0;
}

static int read_rows(struct snapshot_reader *reader, const struct shard *shard, struct error *error)
{
    struct shard_cursor cursor = {.shard = shard};
    struct cell key;
    struct hit hit;

    while (shard_next(&cursor, &key, &hit, 1, NULL)) {
        uint8_t mark = hit_mark(&hit);
        size_t width = mark & MARK_DELETED ? 0 : reader->schema->value_count;

        if (!key_split(reader->schema, key, reader->cells))
            return damaged(reader, "a key does not fit its schema", error);

        int r = width > 0 ? read_values(reader, &hit, error) : 0;

        if (r < 0)
            return r;
        record_append(&reader->records, key, mark, 0, reader->cells, width);
        reader->rows++;
        r = reader->records.size >= RECORDS_SIZE ? flush(reader, error) : 0;
        if (r < 0)
            return r;
    }
    return flush(reader, error);
}

static int take_shard_prefix(struct snapshot_reader *reader, struct error *error);

static int end_piece(struct snapshot_reader *reader, struct error *error)
{
    reader->offset += reader->piece.size;
    buffer_clear(&reader->piece);
    reader->stage = reader->shards_left ? take_shard_prefix : NULL;
    reader->wanted = SHARD_PREFIX;
    if (!reader->stage &&
        (reader->digest != reader->stated_digest || reader->offset != reader->file_size))
        return damaged(reader, "its shards are not the ones that its header lists", error);
    return 0;
}

static int take_shard(struct snapshot_reader *reader, struct error *error)
{
    CLEANUP(shard_pool_free) struct shard_pool pool = {NULL};
    struct shard_context context = {.seed = reader->seed};
    const struct shard *shard;
    struct region region;
    int r = shard_open(buffer_span(&reader->piece), &context, &pool, &shard, &region);

    if (r == -ENOMEM)
        return error_memory(error);
    if (r < 0)
        return damaged(reader, "a shard does not match its checksum", error);
    r = read_rows(reader, shard, error);
    if (r < 0)
        return r;
    reader->digest = snapshot_digest(reader->digest, shard_stated_checksum(reader->piece.data));
    reader->shards_left--;
    return end_piece(reader, error);
}

/* Goes on to gather the rest of a piece, if the size that it states can be true. */
static int want_piece(struct snapshot_reader *reader, uint64_t size,
                      int (*stage)(struct snapshot_reader *, struct error *), struct error *error)
{
    if (size < reader->piece.size || size > reader->file_size - reader->offset)
        return damaged(reader, "it states an impossible size", error);
    reader->stage = stage;
    reader->wanted = size;
    return 0;
}

static int take_shard_prefix(struct snapshot_reader *reader, struct error *error)
{
    return want_piece(reader, shard_stated_size(reader->piece.data), take_shard, error);
}

static int take_header(struct snapshot_reader *reader, struct error *error)
{
    struct span header = buffer_span(&reader->piece);

    if (load64(header.data + SNAPSHOT_AT_CHECKSUM) != snapshot_header_checksum(header))
        return damaged(reader, "its header does not match its checksum", error);
    reader->seed = load64(header.data + SNAPSHOT_AT_SEED);
    reader->shards_left = load64(header.data + SNAPSHOT_AT_SHARDS);
    reader->stated_digest = load64(header.data + SNAPSHOT_AT_DIGEST);

    int r = schema_parse(span_from(header, SNAPSHOT_AT_SCHEMA), &reader->schema, error);

    if (r < 0)
        return error_prefix(error, r, "the snapshot's schema: ");
    if (reader->shards_left > 0 && reader->schema->naming == NAMING_UNBOUND)
        return damaged(reader, "it has rows but no columns", error);
    return end_piece(reader, error);
}

static int take_header_prefix(struct snapshot_reader *reader, struct error *error)
{
    const char *header = reader->piece.data;
    uint64_t version = load64(header + SNAPSHOT_AT_VERSION);

    if (load64(header) != load64(SNAPSHOT_MAGIC) || version == 0)
        return damaged(reader, "it does not start as a snapshot does", error);
    if (version > SNAPSHOT_VERSION)
        return error_set(error, -EBADMSG,
                         "the snapshot has format version %" PRIu64 ", but this dictfs reads "
                         "version %d: it is from a newer dictfs, or damaged",
                         version, SNAPSHOT_VERSION);
    reader->file_size = load64(header + SNAPSHOT_AT_FILE_SIZE);
    return want_piece(reader, load64(header + SNAPSHOT_AT_HEADER_SIZE), take_header, error);
}

int snapshot_reader_new(struct batch *batch, struct grant *grant, struct snapshot_reader **result,
                        struct error *error)
{
    struct snapshot_reader *reader = calloc(1, sizeof(*reader));

    if (!reader)
        return error_memory(error);
    reader->batch = batch;
    reader->row_limit = limit_row_size(grant->budget->limit);
    reader->stage = take_header_prefix;
    reader->wanted = SNAPSHOT_AT_SCHEMA;
    reader->piece.grant = reader->records.grant = grant;
    *result = reader;
    return 0;
}

void snapshot_reader_free(struct snapshot_reader *reader)
{
    if (!reader)
        return;
    schema_unrefp(&reader->schema);
    buffer_free(&reader->piece);
    buffer_free(&reader->records);
    free(reader);
}

int64_t snapshot_reader_write(struct snapshot_reader *reader, struct span bytes,
                              struct error *error)
{
    uint64_t rows_before = reader->rows;

    while (reader->stage) {
        size_t taken = MIN(reader->wanted - reader->piece.size, bytes.size);

        buffer_put(&reader->piece, (struct span){bytes.data, taken});
        bytes = span_from(bytes, taken);
        if (reader->piece.failed)
            return error_memory(error);
        if (reader->piece.size < reader->wanted)
            break;

        int r = reader->stage(reader, error);

        if (r < 0)
            return r;
    }
    if (bytes.size > 0)
        return damaged(reader, "more bytes follow its end", error);
    return (int64_t)(reader->rows - rows_before);
}

int snapshot_reader_end(struct snapshot_reader *reader, const struct schema **schema,
                        struct error *error)
{
    if (reader->stage)
        return error_set(error, -EBADMSG, "the snapshot is cut short after %" PRIu64 " bytes",
                         reader->offset + reader->piece.size);
    *schema = schema_ref(reader->schema);
    return 0;
}
