/*
 * A snapshot is input like any other. Its checksums catch accidents, but anyone can forge them, so
 * each shard is taken apart into rows, and each row is checked against the schema. Nothing of its
 * layout is kept, and its indexes are only checked in passing.
 *
 * The file is a series of pieces, each of whose sizes is known from its first bytes or from the
 * header. So every stage knows how many bytes it wants, and runs when it has them.
 */
#include "loader/snapshot/snapshot.h"

#include "dict/base/limit.h"
#include "dict/build/record.h"
#include "dict/coding/codebook.h"
#include "dict/run/run_layout.h"

/* Records go to the batch about this many bytes at a time. */
#define RECORDS_SIZE (32 * KIB)

typedef int stage_function(struct snapshot_reader *reader, struct error *error);

struct snapshot_reader {
    struct batch *batch;
    size_t row_limit;

    stage_function *stage; /* NULL after the end */
    uint64_t wanted;       /* how much of the piece the stage needs */
    struct buffer piece;   /* what has come of it */
    uint64_t offset;       /* where it starts */

    struct snapshot_header header;
    size_t next_entry;
    const struct snapshot_entry *entry; /* of the image that is being read; NULL in format 1 */
    uint64_t shards_left;
    uint64_t digest; /* of the image so far, or in format 1 of all shards so far */
    uint64_t rows;

    struct buffer *codebooks;  /* by entry: the bytes of those that a run still needs */
    struct codebook *codebook; /* of the run that is being read; or NULL */
    size_t codebook_entry;

    struct cell cells[LIMIT_COLUMNS + 1]; /* a key's parts, then a row's values */
    struct arena decoded;
    struct buffer records;
};

static int damaged(const struct snapshot_reader *reader, const char *what, struct error *error)
{
    return snapshot_damaged(reader->offset, what, error);
}

static int read_values(struct snapshot_reader *reader, const struct hit *hit, struct error *error)
{
    size_t size = 0, largest_state = 0;

    for (size_t slot = 0; slot < reader->header.schema->value_count; slot++) {
        const struct column *column = reader->header.schema->slots[slot];
        struct cell cell = reader->cells[slot] = hit_value(hit, slot, &reader->decoded);

        if (reader->decoded.failed)
            return error_memory(error);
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
    return records.size ? batch_add(reader->batch, reader->header.schema, records, error) : 0;
}

static int read_rows(struct snapshot_reader *reader, const struct shard *shard, struct error *error)
{
    struct shard_cursor cursor = {.shard = shard};
    struct cell key;
    struct hit hit;

    for (; shard_next(&cursor, &key, &hit, 1, &reader->decoded); arena_clear(&reader->decoded)) {
        uint8_t mark = hit_mark(&hit);
        size_t width = mark & MARK_DELETED ? 0 : reader->header.schema->value_count;

        if (reader->decoded.failed)
            return error_memory(error);
        if (!key_split(reader->header.schema, key, reader->cells))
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

static stage_function take_block, take_padding, take_shard_prefix, take_run_tail;

static void drop_piece(struct snapshot_reader *reader)
{
    reader->offset += reader->piece.size;
    buffer_clear(&reader->piece);
}

/* Gathers `size` bytes of the piece for `stage`, if a size that the file states can be true. */
static int want(struct snapshot_reader *reader, uint64_t size, stage_function *stage,
                struct error *error)
{
    if (size < reader->piece.size || size > reader->header.file_size - reader->offset)
        return damaged(reader, "it states an impossible size", error);
    reader->stage = stage;
    reader->wanted = size;
    return 0;
}

static uint64_t image_end(const struct snapshot_reader *reader)
{
    return reader->entry->offset + reader->entry->size;
}

static int want_padding(struct snapshot_reader *reader, struct error *error)
{
    drop_piece(reader);
    return want(reader, snapshot_align(reader->offset) - reader->offset, take_padding, error);
}

static int open_codebook(struct snapshot_reader *reader, struct error *error)
{
    codebook_free(TAKE(reader->codebook));
    reader->codebook_entry = reader->entry->first;

    int r =
        codebook_open(buffer_span(&reader->codebooks[reader->codebook_entry]), &reader->codebook);

    if (r == -ENOMEM)
        return error_memory(error);
    return r < 0 ? damaged(reader, "a codebook does not match its checksum", error) : 0;
}

/* Keeps its bytes only if a later run shares them. */
static void close_codebook(struct snapshot_reader *reader)
{
    const struct snapshot_header *header = &reader->header;

    if (!reader->codebook)
        return;
    codebook_free(TAKE(reader->codebook));
    for (size_t i = reader->next_entry; i < header->entry_count; i++)
        if (header->entries[i].kind == ATTACHMENT_CODEBOOK &&
            header->entries[i].first == reader->codebook_entry)
            return;
    buffer_free(&reader->codebooks[reader->codebook_entry]);
}

static int take_attachment_checksum(struct snapshot_reader *reader, struct error *error)
{
    if (load64(reader->piece.data) != reader->digest)
        return damaged(reader, "an attachment does not match its checksum", error);

    int r = reader->entry->kind == ATTACHMENT_CODEBOOK ? open_codebook(reader, error) : 0;

    return r < 0 ? r : want_padding(reader, error);
}

static int want_block(struct snapshot_reader *reader, struct error *error)
{
    uint64_t left = image_end(reader) - reader->offset;

    if (left == 0)
        return want(reader, sizeof(uint64_t), take_attachment_checksum, error);
    return want(reader, MIN(left, SNAPSHOT_BLOCK), take_block, error);
}

static int take_block(struct snapshot_reader *reader, struct error *error)
{
    reader->digest = snapshot_blocks_checksum(reader->digest, buffer_span(&reader->piece));
    if (reader->entry->kind == ATTACHMENT_CODEBOOK) {
        struct buffer *codebook = &reader->codebooks[reader->entry->first];

        codebook->grant = reader->piece.grant;
        buffer_put(codebook, buffer_span(&reader->piece));
        if (codebook->failed)
            return error_memory(error);
    }
    drop_piece(reader);
    return want_block(reader, error);
}

static int wrong_shards(const struct snapshot_reader *reader, struct error *error)
{
    return damaged(reader, "its shards are not the ones that its header lists", error);
}

static int want_shard(struct snapshot_reader *reader, struct error *error)
{
    if (reader->shards_left > 0)
        return want(reader, SHARD_PREFIX, take_shard_prefix, error);
    if (reader->entry) {
        uint64_t tail = reader->entry->shards * RUN_ENTRY_SIZE + RUN_FOOTER_SIZE;

        return reader->offset + tail == image_end(reader) ? want(reader, tail, take_run_tail, error)
                                                          : wrong_shards(reader, error);
    }
    reader->stage = NULL;
    if (reader->digest != reader->header.digest || reader->offset != reader->header.file_size)
        return wrong_shards(reader, error);
    return 0;
}

/* A run's digest is the sum of these, since it lists its shards in an order of its own. */
static uint64_t shard_term(uint64_t offset, uint64_t checksum)
{
    return snapshot_digest(offset, checksum);
}

static int take_run_tail(struct snapshot_reader *reader, struct error *error)
{
    struct span tail = buffer_span(&reader->piece);
    uint64_t stated = load64(tail.data + tail.size - sizeof(uint64_t)), digest = 0;

    if (stated != reader->entry->checksum || stated != run_tail_checksum(tail, reader->header.seed))
        return damaged(reader, "a run's list of shards does not match its checksum", error);
    for (size_t i = 0; i < reader->entry->shards; i++) {
        const char *entry = tail.data + i * RUN_ENTRY_SIZE;

        digest += shard_term(load64(entry + RUN_ENTRY_OFFSET), load64(entry + RUN_ENTRY_CHECKSUM));
    }
    close_codebook(reader);
    return digest == reader->digest ? want_padding(reader, error) : wrong_shards(reader, error);
}

static int take_shard(struct snapshot_reader *reader, struct error *error)
{
    CLEANUP(shard_pool_free) struct shard_pool pool = {NULL};
    struct shard_context context = {reader->header.seed, reader->codebook};
    uint64_t checksum = shard_stated_checksum(reader->piece.data);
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
    if (reader->entry)
        reader->digest += shard_term(reader->offset - reader->entry->offset, checksum);
    else
        reader->digest = snapshot_digest(reader->digest, checksum);
    reader->shards_left--;
    drop_piece(reader);
    return want_shard(reader, error);
}

static int take_shard_prefix(struct snapshot_reader *reader, struct error *error)
{
    return want(reader, shard_stated_size(reader->piece.data), take_shard, error);
}

/* Goes on to the next entry that has bytes in the file, or ends. */
static int want_image(struct snapshot_reader *reader, struct error *error)
{
    while (reader->next_entry < reader->header.entry_count) {
        size_t index = reader->next_entry++;
        const struct snapshot_entry *entry = reader->entry = &reader->header.entries[index];

        if (entry->kind == SNAPSHOT_RUN) {
            reader->digest = 0;
            reader->shards_left = entry->shards;
            return want_shard(reader, error);
        }
        if (entry->first == index) {
            reader->digest = entry->offset;
            return want_block(reader, error);
        }

        int r = entry->kind == ATTACHMENT_CODEBOOK ? open_codebook(reader, error) : 0;

        if (r < 0)
            return r;
    }
    reader->stage = NULL;
    return 0;
}

static int take_padding(struct snapshot_reader *reader, struct error *error)
{
    for (size_t i = 0; i < reader->piece.size; i++)
        if (reader->piece.data[i] != 0)
            return damaged(reader, "its padding is not zeros", error);
    drop_piece(reader);
    return want_image(reader, error);
}

static int take_header(struct snapshot_reader *reader, struct error *error)
{
    int r = snapshot_header_finish(&reader->header, reader->piece.data, error);

    if (r < 0)
        return r;
    if (reader->header.format > 1) {
        reader->codebooks = calloc(reader->header.entry_count + 1, sizeof(*reader->codebooks));
        return reader->codebooks ? want_padding(reader, error) : error_memory(error);
    }
    drop_piece(reader);
    reader->shards_left = reader->header.shards;
    return want_shard(reader, error);
}

static int take_header_prefix(struct snapshot_reader *reader, struct error *error)
{
    int r = snapshot_header_start(&reader->header, reader->piece.data, error);

    return r < 0 ? r : want(reader, reader->header.size, take_header, error);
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
    reader->piece.grant = reader->records.grant = reader->decoded.grant = grant;
    *result = reader;
    return 0;
}

void snapshot_reader_free(struct snapshot_reader *reader)
{
    if (!reader)
        return;
    buffer_free(&reader->piece);
    buffer_free(&reader->records);
    arena_free(&reader->decoded);
    codebook_free(reader->codebook);
    for (size_t i = 0; reader->codebooks && i < reader->header.entry_count; i++)
        buffer_free(&reader->codebooks[i]);
    free(reader->codebooks);
    snapshot_header_free(&reader->header);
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
        return snapshot_cut_short(reader->offset + reader->piece.size, error);
    *schema = schema_ref(reader->header.schema);
    return 0;
}
