/*
 * Format 1 has the shards of a version but not its runs' lists of them, so it cannot be read in
 * place. Its shards are copied into new runs, each of which ends before the first shard that
 * overlaps one of its own. Those need not be the runs that were, but later rows still win.
 */
#include "loader/snapshot/snapshot_view.h"

#include <search.h>

#include "dict/run/run_layout.h"
#include "loader/snapshot/snapshot_format.h"

struct copy {
    struct snapshot_header header;
    struct version *version; /* of the finished runs */
    struct image *image;     /* of the next run */
    struct buffer entries;
    void *regions; /* a tsearch tree of its shards' regions */
};

static void forget_run(struct copy *copy)
{
    image_unref(TAKE(copy->image));
    buffer_free(&copy->entries);
    tdestroy(TAKE(copy->regions), free);
}

static void copy_free(struct copy *copy)
{
    forget_run(copy);
    version_unref(copy->version);
    snapshot_header_free(&copy->header);
}

static int end_run(struct copy *copy, struct error *error)
{
    CLEANUP(run_unrefp) struct run *run = NULL;
    CLEANUP(version_unrefp) struct version *older = TAKE(copy->version);
    char footer[RUN_FOOTER_SIZE] = {0};
    struct buffer *tail = &copy->entries;
    uint64_t seed = copy->header.seed, offset;

    store64(footer + RUN_FOOTER_SHARDS, tail->size / RUN_ENTRY_SIZE);
    buffer_put(tail, (struct span){footer, sizeof(footer)});
    if (tail->failed)
        return error_memory(error);
    store64(tail->data + tail->size - sizeof(seed), run_tail_checksum(buffer_span(tail), seed));

    int r = image_append(copy->image, buffer_span(tail), &offset, error);

    if (r == 0)
        r = image_seal(copy->image, error);
    if (r == 0)
        r = run_open(copy->image, seed, NULL, 0, &run, error);
    forget_run(copy);
    return r < 0 ? r : version_splice(version_parts(older), 0, 0, run, &copy->version, error);
}

/* Regions that overlap are equal. */
static int compare_regions(const void *a, const void *b)
{
    const struct region *first = a, *second = b;
    uint32_t mask = (uint32_t)((UINT64_C(1) << MIN(first->depth, second->depth)) - 1);
    uint32_t one = address_rank(first->ending & mask), other = address_rank(second->ending & mask);

    return (one > other) - (one < other);
}

static bool deletes_rows(const struct shard *shard)
{
    for (uint32_t row = 0; row < shard->rows; row++) {
        struct hit hit = shard_row(shard, row, 0);

        if (hit_mark(&hit) & MARK_DELETED)
            return true;
    }
    return false;
}

static int add_to_run(struct copy *copy, struct span bytes, struct region region, uint32_t rows,
                      struct error *error)
{
    struct region *kept = malloc(sizeof(*kept));
    char *entry = buffer_extend(&copy->entries, RUN_ENTRY_SIZE);
    uint64_t offset = 0;

    if (kept)
        *kept = region;
    if (!kept || !entry || !tsearch(kept, &copy->regions, compare_regions)) {
        free(kept);
        return error_memory(error);
    }

    int r = copy->image ? 0 : image_on_heap(&copy->image, error);

    if (r == 0)
        r = image_append(copy->image, bytes, &offset, error);
    store64(entry + RUN_ENTRY_OFFSET, offset);
    store64(entry + RUN_ENTRY_BYTES, bytes.size);
    store64(entry + RUN_ENTRY_CHECKSUM, shard_stated_checksum(bytes.data));
    store32(entry + RUN_ENTRY_REGION, region_pack(region));
    store32(entry + RUN_ENTRY_ROWS, rows);
    return r;
}

static int copy_shard(struct copy *copy, struct span bytes, uint64_t offset, struct error *error)
{
    CLEANUP(shard_pool_free) struct shard_pool pool = {NULL};
    struct shard_context context = {.seed = copy->header.seed};
    const struct shard *shard;
    struct region region;
    int r = shard_open(bytes, &context, &pool, &shard, &region);

    if (r == -ENOMEM)
        return error_memory(error);
    if (r < 0)
        return snapshot_damaged(offset, "a shard does not match its checksum", error);

    /* A version does not expect deleted rows in its oldest run. */
    bool misplaced = copy->version->run_count == 0 && deletes_rows(shard);

    if (misplaced && !copy->image)
        return snapshot_damaged(offset, "its first shard deletes rows", error);
    if (misplaced || tfind(&region, &copy->regions, compare_regions))
        r = end_run(copy, error);
    return r < 0 ? r : add_to_run(copy, bytes, region, shard->rows, error);
}

static int copy_shards(struct copy *copy, struct span file, struct error *error)
{
    uint64_t offset = copy->header.size, digest = 0;

    for (uint64_t left = copy->header.shards; left > 0; left--) {
        struct span rest = span_from(file, offset);
        uint64_t size = rest.size < SHARD_PREFIX ? 0 : shard_stated_size(rest.data);

        if (size < SHARD_PREFIX || size > rest.size)
            return snapshot_damaged(offset, "it states an impossible size", error);

        int r = copy_shard(copy, (struct span){rest.data, size}, offset, error);

        if (r < 0)
            return r;
        digest = snapshot_digest(digest, shard_stated_checksum(rest.data));
        offset += size;
    }
    if (digest != copy->header.digest || offset != file.size)
        return snapshot_damaged(offset, "its shards are not the ones that its header lists", error);
    return copy->image ? end_run(copy, error) : 0;
}

static int count_rows(struct version *version, struct error *error)
{
    CLEANUP(arena_free) struct arena scratch = {.grant = NULL};
    struct version_cursor cursor = {.version = version};
    struct cell keys[256];
    struct hit hits[ARRAY_SIZE(keys)];
    int r;

    if (version->run_count == 1) {
        version->rows = run_figures(version->runs[0]).rows;
        return 0;
    }
    while ((r = version_next(&cursor, keys, hits, ARRAY_SIZE(keys), &scratch, error)) > 0)
        version->rows += (unsigned)r;
    return r;
}

int snapshot_copy(struct span file, struct version **result, struct error *error)
{
    CLEANUP(copy_free) struct copy copy = {.version = NULL};
    int r = snapshot_header_read(&copy.header, file, error);

    if (r < 0)
        return r;

    struct version_parts empty = {.schema = copy.header.schema, .seed = copy.header.seed};

    r = version_new(&empty, &copy.version, error);
    if (r == 0)
        r = copy_shards(&copy, file, error);
    if (r == 0)
        r = count_rows(copy.version, error);
    if (r == 0)
        *result = TAKE(copy.version);
    return r;
}
