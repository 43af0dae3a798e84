/* Loads the input as a snapshot, with its sizes and checksums made right. What loads must read. */
#include "dict/catalog/catalog.h"
#include "dict/run/run_layout.h"
#include "loader/load/load.h"
#include "loader/snapshot/snapshot_format.h"
#include "tests/fuzz/stored.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Repairs the shard at `*at` and passes it. At least its prefix must lie before `end`. */
static uint64_t repair_next_shard(char *bytes, size_t *at, size_t end)
{
    char *shard = bytes + *at;
    size_t size = CLAMP(shard_stated_size(shard), SHARD_PREFIX, end - *at);

    store64(shard + 8, size);
    *at += size;
    return repair_shard(shard, size);
}

static void repair_format_1(char *file, size_t header, size_t size)
{
    uint64_t digest = 0, shards = 0;

    for (size_t at = header; size - at >= SHARD_PREFIX; shards++)
        digest = snapshot_digest(digest, repair_next_shard(file, &at, size));
    store64(file + SNAPSHOT_AT_SHARDS, shards);
    store64(file + SNAPSHOT_AT_DIGEST, digest);
}

/* Returns the checksum of its tail. */
static uint64_t repair_run(char *run, const struct snapshot_entry *entry, uint64_t seed)
{
    size_t end = entry->size - RUN_FOOTER_SIZE - entry->shards * RUN_ENTRY_SIZE, at = 0;

    for (size_t i = 0; i < entry->shards && end - at >= SHARD_PREFIX; i++) {
        size_t offset = at;
        uint64_t checksum = repair_next_shard(run, &at, end);

        for (size_t j = 0; j < entry->shards; j++)
            if (load64(run + end + j * RUN_ENTRY_SIZE + RUN_ENTRY_OFFSET) == offset)
                store64(run + end + j * RUN_ENTRY_SIZE + RUN_ENTRY_CHECKSUM, checksum);
    }

    uint64_t checksum = run_tail_checksum((struct span){run + end, entry->size - end}, seed);

    store64(run + entry->size - sizeof(checksum), checksum);
    return checksum;
}

static void repair_images(char *file)
{
    CLEANUP(snapshot_header_free) struct snapshot_header header = {.schema = NULL};
    struct error error;

    if (snapshot_header_start(&header, file, &error) < 0 ||
        snapshot_header_finish(&header, file, &error) < 0)
        return;
    for (size_t i = 0; i < header.entry_count; i++) {
        const struct snapshot_entry *entry = &header.entries[i];
        char *listed = file + header.size - (header.entry_count - i) * SNAPSHOT_ENTRY_SIZE;
        char *image = file + entry->offset;

        if (entry->kind == SNAPSHOT_RUN)
            store64(listed + SNAPSHOT_ENTRY_CHECKSUM, repair_run(image, entry, header.seed));
        else
            store64(image + entry->size,
                    snapshot_blocks_checksum(entry->offset, (struct span){image, entry->size}));
    }
}

static void repair(char *file, size_t size)
{
    if (size < SNAPSHOT_AT_SCHEMA)
        return;

    struct span header = {file,
                          CLAMP(load64(file + SNAPSHOT_AT_HEADER_SIZE), SNAPSHOT_AT_SCHEMA, size)};

    store64(file, load64(SNAPSHOT_MAGIC));
    store64(file + SNAPSHOT_AT_FILE_SIZE, size);
    store64(file + SNAPSHOT_AT_CHECKSUM, snapshot_header_checksum(header));
    if (load64(file + SNAPSHOT_AT_VERSION) == 1)
        repair_format_1(file, header.size, size);
    else
        repair_images(file);
    store64(file + SNAPSHOT_AT_CHECKSUM, snapshot_header_checksum(header));
}

static void load_and_use(struct catalog *catalog, struct span file)
{
    CLEANUP(dictionary_unrefp) struct dictionary *dictionary = NULL;
    CLEANUP(version_unrefp) struct version *version = NULL;
    CLEANUP(load_freep) struct load *load = NULL;
    struct error error;

    if (catalog_draft(catalog, "a", (struct access){0}, &dictionary, &error) < 0 ||
        load_new(dictionary, &(struct load_options){.file_name = "a.dict"}, &load, &error) < 0)
        abort();
    if (load_write(load, file, &error) < 0 || load_commit(load, &error) < 0)
        return;
    if (dictionary_pin(dictionary, &version, &error) < 0 || use_version(version) < 0)
        abort();
    catalog_drop(catalog, dictionary, &error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct engine_options options = {
        .size = 256 * MIB, .work_mem = 64 * MIB, .max_load_factor = 0.9, .threads = 1};
    static struct catalog *catalog;
    CLEANUP(freep) char *file = malloc(size + 1);
    struct error error;

    if (!file || (!catalog && catalog_open(&options, &catalog, &error) < 0))
        abort();
    memcpy(file, data, size);
    repair(file, size);
    load_and_use(catalog, (struct span){file, size});
    return 0;
}
