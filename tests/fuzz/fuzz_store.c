/*
 * Opens a store whose journal is the input: once as it is, and once with the checksums of its
 * records, and of the runs that ride in them, made right.
 */
#include <fcntl.h>
#include <unistd.h>

#include "dict/run/run_layout.h"
#include "dict/store/folder_store.h"
#include "dict/store/journal.h"
#include "dict/store/stored_image.h"
#include "tests/fuzz/stored.h"

/* See docs/store.md. */
#define SALT_AT 16
#define RECORDS_AT 64
#define RECORD_HEAD 16

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char path[] = "/tmp/dictfs-fuzz.XXXXXX";
static int folder = -1, journal = -1;

static void remove_store(void)
{
    unlinkat(folder, JOURNAL_NAME, 0);
    rmdir(path);
}

static void make_store(void)
{
    if (!mkdtemp(path))
        abort();
    folder = open(path, O_RDONLY | O_DIRECTORY);
    journal = io_system.create(folder, JOURNAL_NAME);
    atexit(remove_store);
}

static void repair_records(char *file, size_t size)
{
    for (size_t at = RECORDS_AT; at + RECORD_HEAD <= size;) {
        size_t record = CLAMP(load64(file + at + 8), RECORD_HEAD, size - at);

        store64(file + at + 8, record);
        store64(file + at,
                XXH3_64bits_withSeed(file + at + 8, record - 8, load64(file + SALT_AT) + at));
        at += record;
    }
}

static void repair_run(char *run, size_t size, uint64_t seed)
{
    if (size < RUN_FOOTER_SIZE)
        return;

    size_t count = MIN(load64(run + size - 16), (size - RUN_FOOTER_SIZE) / RUN_ENTRY_SIZE);
    size_t tail = count * RUN_ENTRY_SIZE + RUN_FOOTER_SIZE;

    for (char *entry = run + size - tail; count-- > 0; entry += RUN_ENTRY_SIZE) {
        uint64_t offset = load64(entry), shard = load64(entry + 8);

        if (offset <= size && shard <= size - offset && shard >= SHARD_PREFIX)
            store64(entry + 16, repair_shard(run + offset, shard));
    }
    store64(run + size - 8, XXH3_64bits_withSeed(run + size - tail, tail - 8, seed));
}

static void use_manifest(struct store *store, const struct manifest *manifest)
{
    struct manifest_origin origin = folder_store_origin(store);
    struct error error;

    for (size_t i = 0; i < manifest->count; i++) {
        for (size_t j = 0; j < manifest->versions[i]->image_count; j++) {
            struct attachment part = manifest->versions[i]->images[j];

            if (part.kind == MANIFEST_RUN && stored_image_of(part.image)->tiny)
                repair_run(stored_image_of(part.image)->tiny, part.image->size, manifest->seed);
        }
    }
    if (manifest_open(manifest, &origin, &error) < 0)
        return;
    for (size_t i = 0; i < manifest->count; i++)
        if (manifest->versions[i]->opened)
            use_version(manifest->versions[i]->opened);
}

static void use_store(struct span file)
{
    struct budget size = BUDGET(SIZE_MAX);
    CLEANUP(store_closep) struct store *store = NULL;
    struct error error;
    size_t count;

    if (io_system.write(journal, file, 0) < 0 || io_system.truncate(journal, file.size) < 0)
        abort();
    if (folder_store_open(&(struct store_options){path, &size, .read_only = true}, &store, &error) <
        0)
        return;

    struct manifest *const *manifests = folder_store_manifests(store, &count);

    for (size_t i = 0; i < count; i++)
        use_manifest(store, manifests[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(freep) char *file = malloc(size + 1);

    if (!file)
        abort();
    if (journal < 0)
        make_store();
    memcpy(file, data, size);
    use_store((struct span){file, size});
    repair_records(file, size);
    use_store((struct span){file, size});
    return 0;
}
