/* Reads and checks the header of a snapshot of either format. */
#include "loader/snapshot/snapshot_format.h"

#include <inttypes.h>

#include "dict/run/run_layout.h"

int snapshot_damaged(uint64_t offset, const char *what, struct error *error)
{
    return error_set(error, -EBADMSG, "the snapshot is damaged at byte %" PRIu64 ": %s", offset,
                     what);
}

int snapshot_cut_short(uint64_t size, struct error *error)
{
    return error_set(error, -EBADMSG, "the snapshot is cut short after %" PRIu64 " bytes", size);
}

int snapshot_header_start(struct snapshot_header *header, const char *bytes, struct error *error)
{
    *header = (struct snapshot_header){
        .format = load64(bytes + SNAPSHOT_AT_VERSION),
        .size = load64(bytes + SNAPSHOT_AT_HEADER_SIZE),
        .file_size = load64(bytes + SNAPSHOT_AT_FILE_SIZE),
        .seed = load64(bytes + SNAPSHOT_AT_SEED),
    };
    if (load64(bytes) != load64(SNAPSHOT_MAGIC) || header->format == 0)
        return snapshot_damaged(0, "it does not start as a snapshot does", error);
    if (header->format > SNAPSHOT_VERSION)
        return error_set(error, -EBADMSG,
                         "the snapshot has format version %" PRIu64 ", but this dictfs reads "
                         "version %d: it is from a newer dictfs, or damaged",
                         header->format, SNAPSHOT_VERSION);

    /* The bound keeps sums of sizes from overflowing. */
    if (header->size < SNAPSHOT_AT_SCHEMA || header->size > header->file_size ||
        header->file_size > UINT64_MAX / 4)
        return snapshot_damaged(0, "it states an impossible size", error);
    return 0;
}

static bool entry_is_sound(const struct snapshot_header *header, size_t index)
{
    const struct snapshot_entry *entry = &header->entries[index];

    if (entry->first > index || entry->size > header->file_size)
        return false;
    if (entry->kind == SNAPSHOT_RUN)
        return entry->first == index && entry->size >= RUN_FOOTER_SIZE && entry->shards > 0 &&
               entry->shards <= (entry->size - RUN_FOOTER_SIZE) / RUN_ENTRY_SIZE;

    const struct snapshot_entry *first = &header->entries[entry->first];

    return index + 1 < header->entry_count && first->first == entry->first &&
           first->kind == entry->kind && first->size == entry->size;
}

static int read_entries(struct snapshot_header *header, const char *from, struct error *error)
{
    uint64_t offset = snapshot_align(header->size);

    header->entries = calloc(header->entry_count + 1, sizeof(*header->entries));
    if (!header->entries)
        return error_memory(error);
    for (size_t i = 0; i < header->entry_count; i++, from += SNAPSHOT_ENTRY_SIZE) {
        struct snapshot_entry *entry = &header->entries[i];

        *entry = (struct snapshot_entry){
            .kind = load32(from + SNAPSHOT_ENTRY_KIND),
            .first = load32(from + SNAPSHOT_ENTRY_FIRST),
            .size = load64(from + SNAPSHOT_ENTRY_BYTES),
            .shards = load64(from + SNAPSHOT_ENTRY_SHARDS),
            .checksum = load64(from + SNAPSHOT_ENTRY_CHECKSUM),
            .offset = offset,
        };
        if (entry->kind >= ATTACHMENT_KINDS_END)
            return error_set(error, -EBADMSG, "the snapshot has an index from a newer dictfs");
        if (offset > header->file_size || !entry_is_sound(header, i))
            return snapshot_damaged(0, "its list of images cannot be true", error);
        if (entry->first == i)
            offset = snapshot_entry_end(entry);
        else
            entry->offset = header->entries[entry->first].offset;
    }
    return offset == header->file_size
               ? 0
               : snapshot_damaged(0, "its images do not add up to its size", error);
}

int snapshot_header_finish(struct snapshot_header *header, const char *bytes, struct error *error)
{
    struct span whole = {bytes, header->size}, schema = span_from(whole, SNAPSHOT_AT_SCHEMA);
    int r = 0;

    if (load64(bytes + SNAPSHOT_AT_CHECKSUM) != snapshot_header_checksum(whole))
        return snapshot_damaged(0, "its header does not match its checksum", error);
    if (header->format == 1) {
        header->shards = load64(bytes + SNAPSHOT_AT_SHARDS);
        header->digest = load64(bytes + SNAPSHOT_AT_DIGEST);
    } else {
        header->rows = load64(bytes + SNAPSHOT_AT_ROWS);
        header->entry_count = load64(bytes + SNAPSHOT_AT_ENTRIES);
        if (header->entry_count > schema.size / SNAPSHOT_ENTRY_SIZE)
            return snapshot_damaged(0, "it states an impossible size", error);
        schema.size -= header->entry_count * SNAPSHOT_ENTRY_SIZE;
        r = read_entries(header, schema.data + schema.size, error);
    }
    if (r < 0)
        return r;
    r = schema_parse(schema, &header->schema, error);
    if (r < 0)
        return error_prefix(error, r, "the snapshot's schema: ");
    if ((header->shards > 0 || header->entry_count > 0) && header->schema->naming == NAMING_UNBOUND)
        return snapshot_damaged(0, "it has rows but no columns", error);
    return 0;
}

int snapshot_header_read(struct snapshot_header *header, struct span file, struct error *error)
{
    if (file.size < SNAPSHOT_AT_SCHEMA)
        return snapshot_cut_short(file.size, error);

    int r = snapshot_header_start(header, file.data, error);

    if (r < 0)
        return r;
    if (file.size < header->file_size)
        return snapshot_cut_short(file.size, error);
    if (file.size > header->file_size)
        return snapshot_damaged(header->file_size, "more bytes follow its end", error);
    return snapshot_header_finish(header, file.data, error);
}

void snapshot_header_free(struct snapshot_header *header)
{
    schema_unrefp(&header->schema);
    free(header->entries);
}
