#include "dict/run/run_parts.h"

#include "dict/shard/layout.h"

static const char zeros[SHARD_PADDING];

/* Stands where a run has no shard, which spares lookups a test. */
static const struct shard no_rows = {.directory = zeros, .stream = zeros, .spread.region.depth = 1};

static void run_free(struct run *run)
{
    for (size_t i = 0; i < run->entry_count; i++)
        free(run->entries[i].shard);
    free((void *)run->slots);
    free(run->slot_entries);
    image_unref(run->image);
    free(run);
}

static bool read_entry(const char *from, struct span shards, struct run_entry *entry)
{
    uint64_t offset = load64(from), size = load64(from + 8);

    if (offset > shards.size || size > shards.size - offset)
        return false;
    entry->bytes = (struct span){shards.data + offset, size};
    entry->checksum = load64(from + 16);
    entry->rows = load32(from + 28);
    return region_unpack(load32(from + 24), &entry->region) && entry->rows > 0;
}

static int fill_slot_entries(struct run *run)
{
    size_t slots = (size_t)run->slot_mask + 1;

    run->slots = calloc(slots, sizeof(*run->slots));
    run->slot_entries = malloc(slots * sizeof(*run->slot_entries));
    if (!run->slots || !run->slot_entries)
        return -ENOMEM;
    memset(run->slot_entries, 0xff, slots * sizeof(*run->slot_entries));

    for (uint32_t i = 0; i < run->entry_count; i++) {
        struct region region = run->entries[i].region;

        for (size_t slot = region.ending; slot < slots; slot += (size_t)1 << region.depth) {
            if (run->slot_entries[slot] != RUN_NO_ENTRY)
                return -EBADMSG;
            run->slot_entries[slot] = i;
        }
    }
    return 0;
}

static int read_entries(struct run *run, struct span shards)
{
    const char *entry = shards.data + shards.size;

    for (size_t i = 0; i < run->entry_count; i++, entry += RUN_ENTRY_SIZE) {
        if (!read_entry(entry, shards, &run->entries[i]))
            return -EBADMSG;
        run->slot_mask |= (1U << run->entries[i].region.depth) - 1;
        run->figures.rows += run->entries[i].rows;
    }
    run->figures.key_bytes = load64(entry);
    run->figures.value_bytes = load64(entry + 8);
    run->figures.dead_bytes = load64(entry + 16);
    return fill_slot_entries(run);
}

static int read_run(struct image *image, uint64_t seed, struct run **result)
{
    struct span bytes = image_bytes(image);

    if (bytes.size < RUN_FOOTER_SIZE)
        return -EBADMSG;

    const char *end = bytes.data + bytes.size;
    uint64_t count = load64(end - 16);

    if (count == 0 ||
        count > MIN((bytes.size - RUN_FOOTER_SIZE) / RUN_ENTRY_SIZE, 1U << ADDRESS_BITS))
        return -EBADMSG;

    size_t tail = count * RUN_ENTRY_SIZE + RUN_FOOTER_SIZE;

    image_read_ahead(image, (struct span){end - tail, tail});
    if (XXH3_64bits_withSeed(end - tail, tail - 8, seed) != load64(end - 8))
        return -EBADMSG;

    struct run *run = calloc(1, sizeof(*run) + count * sizeof(struct run_entry));

    if (!run)
        return -ENOMEM;
    run->seed = seed;
    run->image = image_ref(image);
    run->figures.bytes = bytes.size;
    run->references = 1;
    run->entry_count = count;
    *result = run;
    return read_entries(run, (struct span){bytes.data, bytes.size - tail});
}

int run_open(struct image *image, uint64_t seed, struct run **result, struct error *error)
{
    CLEANUP(run_unrefp) struct run *run = NULL;
    int r = read_run(image, seed, &run);

    if (r == -ENOMEM)
        return error_memory(error);
    if (r < 0)
        return image_damaged(image, "its list of shards does not match its checksum", error);
    r = image_check(image, error);
    if (r == 0)
        *result = TAKE(run);
    return r;
}

struct run *run_ref(struct run *run)
{
    run->references++;
    return run;
}

void run_unref(struct run *run)
{
    if (run && --run->references == 0)
        run_free(run);
}

struct image *run_image(const struct run *run)
{
    return run->image;
}

struct run_figures run_figures(const struct run *run)
{
    return run->figures;
}

size_t run_shard_count(const struct run *run)
{
    return run->entry_count;
}

struct span run_shard_bytes(const struct run *run, size_t index, uint64_t *checksum)
{
    *checksum = run->entries[index].checksum;
    return run->entries[index].bytes;
}

static bool is_as_entered(const struct shard *shard, const struct run_entry *entry)
{
    return shard_stated_checksum(entry->bytes.data) == entry->checksum &&
           shard->rows == entry->rows &&
           region_pack(shard->spread.region) == region_pack(entry->region);
}

int run_shard(struct run *run, size_t index, const struct shard **shard, struct error *error)
{
    struct run_entry *entry = &run->entries[index];
    struct shard *known = entry->shard;

    if (!known) {
        CLEANUP(freep) struct shard *opened = NULL;

        image_read_ahead(run->image, entry->bytes);

        int r = shard_open(entry->bytes, run->seed, &opened);

        if (r == -ENOMEM)
            return error_memory(error);
        if (r < 0 || !is_as_entered(opened, entry))
            return image_damaged(run->image, "a shard does not match its checksum", error);

        /* Threads may race to open a shard; all but the first drop their copy. */
        if (atomic_compare_exchange_strong(&entry->shard, &known, opened))
            known = TAKE(opened);
    }
    *shard = known;
    return 0;
}

int run_whole_shard(struct run *run, size_t index, const struct shard **shard, struct error *error)
{
    if (run->entries[index].shard)
        image_read_ahead(run->image, run->entries[index].bytes);
    return run_shard(run, index, shard, error);
}

int run_fill_slot(struct run *run, uint32_t slot, const struct shard **shard, struct error *error)
{
    uint32_t entry = run->slot_entries[slot];
    int r = 0;

    *shard = &no_rows;
    if (entry != RUN_NO_ENTRY)
        r = run_shard(run, entry, shard, error);
    if (r == 0)
        run->slots[slot] = *shard;
    return r;
}
