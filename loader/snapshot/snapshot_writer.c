/*
 * A snapshot is never built. Only its header is; the rest is read from the version's images. A
 * shard is verified before its bytes are given out, so a damaged store makes no snapshot.
 */
#include "loader/snapshot/snapshot.h"

/* Of a paged image. */
#define FETCHED_AT_ONCE (32 * SNAPSHOT_BLOCK)

/* An image that has bytes in the file. */
struct section {
    struct snapshot_entry entry;
    uint32_t index; /* of its entry */
    struct image *image;
    struct run *run; /* NULL for an attachment */

    /* These two are worked out when a read first needs them. */
    uint32_t *shards;                /* a run's, in the order in which they lie */
    char checksum[sizeof(uint64_t)]; /* an attachment's */
    bool has_checksum;
};

struct snapshot_writer {
    struct version *version;
    struct buffer header;
    struct buffer sections;
    uint64_t size;
};

static size_t sections_of(const struct snapshot_writer *writer, struct section **sections)
{
    *sections = (struct section *)writer->sections.data;
    return writer->sections.size / sizeof(**sections);
}

/* Adds an image to the header's list, and to the file unless it is there already. */
static void list_image(struct snapshot_writer *writer, uint32_t index, struct attachment image,
                       struct run *run)
{
    struct span bytes = image_bytes(image.image);
    struct snapshot_entry entry = {.kind = image.kind, .first = index, .size = bytes.size};
    struct section *sections;
    char stored[SNAPSHOT_ENTRY_SIZE];

    if (run) {
        entry.shards = run_shard_count(run);
        entry.checksum = load64(bytes.data + bytes.size - sizeof(uint64_t));
    }
    for (size_t left = sections_of(writer, &sections); left > 0; left--)
        if (sections[left - 1].image == image.image)
            entry.first = sections[left - 1].index;

    struct section section = {.entry = entry, .index = index, .image = image.image, .run = run};

    if (entry.first == index)
        buffer_put(&writer->sections, (struct span){(char *)&section, sizeof(section)});
    store32(stored + SNAPSHOT_ENTRY_KIND, entry.kind);
    store32(stored + SNAPSHOT_ENTRY_FIRST, entry.first);
    store64(stored + SNAPSHOT_ENTRY_BYTES, entry.size);
    store64(stored + SNAPSHOT_ENTRY_SHARDS, entry.shards);
    store64(stored + SNAPSHOT_ENTRY_CHECKSUM, entry.checksum);
    buffer_put(&writer->header, (struct span){stored, sizeof(stored)});
}

/* Returns the number of entries. */
static uint32_t list_images(struct snapshot_writer *writer)
{
    uint32_t index = 0;

    for (size_t left = writer->version->run_count; left > 0; left--) {
        struct run *run = writer->version->runs[left - 1];
        const struct attachment *attachments;
        size_t count = run_attachments(run, &attachments);

        for (size_t i = 0; i < count; i++)
            list_image(writer, index++, attachments[i], NULL);
        list_image(writer, index++, (struct attachment){SNAPSHOT_RUN, run_image(run)}, run);
    }
    return index;
}

static void fill_header(struct snapshot_writer *writer, uint32_t entry_count)
{
    char *header = writer->header.data;
    struct section *sections;
    size_t count = sections_of(writer, &sections);

    writer->size = snapshot_align(writer->header.size);
    for (size_t i = 0; i < count; i++) {
        sections[i].entry.offset = writer->size;
        writer->size = snapshot_entry_end(&sections[i].entry);
    }
    store64(header, load64(SNAPSHOT_MAGIC));
    store64(header + SNAPSHOT_AT_VERSION, SNAPSHOT_VERSION);
    store64(header + SNAPSHOT_AT_HEADER_SIZE, writer->header.size);
    store64(header + SNAPSHOT_AT_FILE_SIZE, writer->size);
    store64(header + SNAPSHOT_AT_SEED, writer->version->seed);
    store64(header + SNAPSHOT_AT_ROWS, writer->version->rows);
    store64(header + SNAPSHOT_AT_ENTRIES, entry_count);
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

    uint32_t entry_count = list_images(writer);

    if (writer->header.failed || writer->sections.failed) {
        snapshot_writer_free(writer);
        return error_memory(error);
    }
    fill_header(writer, entry_count);
    *result = writer;
    return 0;
}

void snapshot_writer_free(struct snapshot_writer *writer)
{
    struct section *sections;

    if (!writer)
        return;
    for (size_t left = sections_of(writer, &sections); left > 0; left--)
        free(sections[left - 1].shards);
    version_unref(writer->version);
    buffer_free(&writer->header);
    buffer_free(&writer->sections);
    free(writer);
}

uint64_t snapshot_writer_size(const struct snapshot_writer *writer)
{
    return writer->size;
}

static int compare_places(const void *a, const void *b, void *run)
{
    const char *first = run_entry(run, *(const uint32_t *)a).bytes.data;
    const char *second = run_entry(run, *(const uint32_t *)b).bytes.data;

    return (first > second) - (first < second);
}

static bool sort_shards(struct section *section)
{
    section->shards = calloc(section->entry.shards, sizeof(*section->shards));
    if (!section->shards)
        return false;
    for (uint32_t i = 0; i < section->entry.shards; i++)
        section->shards[i] = i;
    qsort_r(section->shards, section->entry.shards, sizeof(*section->shards), compare_places,
            section->run);
    return true;
}

/* Shortens `piece`, the rest of a run's image, to the end of the shard that it starts in. */
static int verify_piece(struct section *section, struct span *piece, struct error *error)
{
    size_t low = 0, high = section->entry.shards;
    const struct shard *verified;

    if (!section->shards && !sort_shards(section))
        return error_memory(error);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        struct span shard = run_entry(section->run, section->shards[middle]).bytes;

        if (shard.data + shard.size <= piece->data)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == section->entry.shards)
        return 0;

    size_t index = section->shards[low];
    struct span shard = run_entry(section->run, index).bytes;

    *piece = span_between(piece->data, shard.data + shard.size);
    if (piece->data == shard.data && !image_is_paged(section->image))
        return run_whole_shard(section->run, index, &verified, error);
    return run_shard(section->run, index, &verified, error);
}

static int work_out_checksum(struct section *section, struct error *error)
{
    uint64_t checksum = section->entry.offset;

    for (size_t at = 0; at < section->image->size; at += FETCHED_AT_ONCE) {
        struct span rest = span_from(image_bytes(section->image), at);

        if (image_fetch(section->image, at, FETCHED_AT_ONCE, error) < 0)
            return -EIO;
        rest.size = MIN(rest.size, FETCHED_AT_ONCE);
        checksum = snapshot_blocks_checksum(checksum, rest);
    }
    store64(section->checksum, checksum);
    section->has_checksum = true;
    return 0;
}

static struct span padding_at(uint64_t offset)
{
    static const char zeros[SNAPSHOT_ALIGNMENT];

    return (struct span){zeros, snapshot_align(offset) - offset};
}

/* Some bytes from `offset` on, of which the caller wants `wanted`. */
static int piece_at(struct snapshot_writer *writer, uint64_t offset, size_t wanted,
                    struct span *piece, struct error *error)
{
    struct section *section;

    if (offset < snapshot_align(writer->header.size)) {
        *piece = offset < writer->header.size ? span_from(buffer_span(&writer->header), offset)
                                              : padding_at(offset);
        return 0;
    }
    sections_of(writer, &section);
    while (offset >= snapshot_entry_end(&section->entry))
        section++;

    uint64_t within = offset - section->entry.offset, size = section->entry.size;

    if (within < size) {
        *piece = span_from(image_bytes(section->image), within);
        if (image_fetch(section->image, within, roundup(within + wanted, FETCHED_AT_ONCE) - within,
                        error) < 0)
            return -EIO;
        if (section->run)
            return verify_piece(section, piece, error);
        image_read_ahead(section->image, (struct span){piece->data, MIN(piece->size, wanted)});
    } else if (!section->run && within < size + sizeof(section->checksum)) {
        *piece =
            span_from((struct span){section->checksum, sizeof(section->checksum)}, within - size);
        return section->has_checksum ? 0 : work_out_checksum(section, error);
    } else {
        *piece = padding_at(offset);
    }
    return 0;
}

int snapshot_writer_read(struct snapshot_writer *writer, uint64_t offset, size_t size,
                         struct buffer *out, struct error *error)
{
    while (size > 0 && offset < writer->size) {
        struct span piece;
        int r = piece_at(writer, offset, size, &piece, error);

        if (r < 0)
            return r;
        piece.size = MIN(piece.size, size);
        buffer_put(out, piece);
        offset += piece.size;
        size -= piece.size;
    }
    return out->failed ? error_memory(error) : version_check(writer->version, error);
}
