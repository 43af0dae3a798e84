/* Loads the input as a snapshot, with its sizes and checksums made right. What loads must read. */
#include "dict/catalog/catalog.h"
#include "loader/load/load.h"
#include "loader/snapshot/snapshot_format.h"
#include "tests/fuzz/stored.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void repair(char *file, size_t size)
{
    if (size < SNAPSHOT_AT_SCHEMA)
        return;

    size_t header = CLAMP(load64(file + SNAPSHOT_AT_HEADER_SIZE), SNAPSHOT_AT_SCHEMA, size);
    uint64_t digest = 0, shards = 0;

    for (size_t at = header; size - at >= SHARD_PREFIX; shards++) {
        size_t shard = CLAMP(shard_stated_size(file + at), SHARD_PREFIX, size - at);

        store64(file + at + 8, shard);
        digest = snapshot_digest(digest, repair_shard(file + at, shard));
        at += shard;
    }
    store64(file, load64(SNAPSHOT_MAGIC));
    store64(file + SNAPSHOT_AT_FILE_SIZE, size);
    store64(file + SNAPSHOT_AT_SHARDS, shards);
    store64(file + SNAPSHOT_AT_DIGEST, digest);
    store64(file + SNAPSHOT_AT_CHECKSUM, snapshot_header_checksum((struct span){file, header}));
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
