#include "dict/version/version.h"

#include "dict/index/range.h"
#include "dict/version/match.h"
#include "dict/version/ranges.h"

/* How many rows a cursor fetches at a time. */
#define STRETCH 256

static int open_ranges(struct version *version, struct error *error)
{
    int r = 0;

    for (size_t i = 0; i < version->run_count; i++)
        if (!run_attachment(version->runs[i], ATTACHMENT_RANGES))
            return 0;
    version->ranges = calloc(version->run_count, sizeof(struct range_index *));
    if (!version->ranges)
        return error_memory(error);
    for (size_t i = 0; r == 0 && i < version->run_count; i++)
        r = range_index_open(run_attachment(version->runs[i], ATTACHMENT_RANGES), version->runs[i],
                             &version->ranges[i], error);
    return r;
}

static int read_lengths(struct version *version, struct error *error)
{
    int r = 0;

    for (size_t i = 0; r == 0 && i < version->run_count; i++) {
        const struct image *image = run_attachment(version->runs[i], ATTACHMENT_LENGTHS);

        r = image ? lengths_read(&version->lengths, version->runs[i], image, error) : 0;
    }
    return r;
}

int version_new(const struct version_parts *parts, struct version **result, struct error *error)
{
    CLEANUP(version_unrefp)
    struct version *version = malloc(sizeof(*version) + parts->run_count * sizeof(struct run *));

    if (!version)
        return error_memory(error);
    *version = (struct version){
        .schema = schema_ref(parts->schema),
        .seed = parts->seed,
        .number = parts->number,
        .rows = parts->rows,
        .references = 1,
        .run_count = parts->run_count,
    };
    for (size_t i = 0; i < parts->run_count; i++)
        version->runs[i] = run_ref(parts->runs[i]);

    int r = parts->run_count == 0 ? 0 : open_ranges(version, error) ?: read_lengths(version, error);

    if (r == 0)
        *result = TAKE(version);
    return r;
}

bool version_is_indexed(const struct version_parts *version)
{
    const struct schema *schema = version->schema;

    for (size_t i = 0; i < version->run_count; i++) {
        const struct image *ranges = run_attachment(version->runs[i], ATTACHMENT_RANGES);
        const struct image *lengths = run_attachment(version->runs[i], ATTACHMENT_LENGTHS);

        if (!ranges == schema_has_ranges(schema) || !lengths != !schema->matching ||
            (ranges && version->run_count > 1 && !range_index_has_links(ranges)))
            return false;
    }
    return true;
}

struct version_parts version_parts(const struct version *version)
{
    return (struct version_parts){
        .schema = version->schema,
        .seed = version->seed,
        .number = version->number,
        .rows = version->rows,
        .run_count = version->run_count,
        .runs = version->runs,
    };
}

struct version *version_ref(struct version *version)
{
    version->references++;
    return version;
}

void version_unref(struct version *version)
{
    if (!version || --version->references > 0)
        return;
    for (size_t i = 0; version->ranges && i < version->run_count; i++)
        range_index_free(version->ranges[i]);
    free(version->ranges);
    lengths_free(&version->lengths);
    for (size_t i = 0; i < version->run_count; i++)
        run_unref(version->runs[i]);
    schema_unref(version->schema);
    free(version);
}

int version_find(const struct version *version, const struct cell *keys, size_t count,
                 struct hit *hits, struct error *error)
{
    int r = runs_find(version->runs, version->run_count, keys, count, hits, error);

    /* The oldest run has nothing to delete, so a version of one run has no such rows. */
    for (size_t i = 0; r == 0 && version->run_count > 1 && i < count; i++)
        if (hits[i].shard && hit_mark(&hits[i]) & MARK_DELETED)
            hits[i].shard = NULL;
    return r;
}

int version_lookup(const struct version *version, const struct probe *probes, size_t count,
                   struct hit *hits, struct error *error)
{
    struct cell keys[SEARCH_KEYS];
    int r = 0;

    if (version->ranges)
        return version_find_ranges(version, probes, count, hits, error);
    if (version->schema->matching)
        return version_match(version, probes, count, hits, error);
    for (size_t done = 0; r == 0 && done < count; done += SEARCH_KEYS) {
        size_t stretch = MIN(count - done, SEARCH_KEYS);

        for (size_t i = 0; i < stretch; i++)
            keys[i] = probes[done + i].key;
        r = version_find(version, keys, stretch, hits + done, error);
    }
    return r;
}

int version_check(const struct version *version, struct error *error)
{
    int r = 0;

    for (size_t i = 0; r == 0 && i < version->run_count; i++)
        r = run_check(version->runs[i], error);
    return r;
}

static bool newer_run_has(const struct version *version, size_t run, const struct image *image)
{
    for (size_t i = 0; i < run; i++) {
        const struct attachment *attachments;

        for (size_t left = run_attachments(version->runs[i], &attachments); left > 0; left--)
            if (attachments[left - 1].image == image)
                return true;
    }
    return false;
}

/* The bytes of a run's attachments, less those that it shares with newer runs. */
static uint64_t attached_bytes(const struct version *version, size_t run)
{
    const struct attachment *attachments;
    size_t count = run_attachments(version->runs[run], &attachments);
    uint64_t bytes = 0;

    for (size_t i = 0; i < count; i++)
        if (!newer_run_has(version, run, attachments[i].image))
            bytes += image_bytes(attachments[i].image).size;
    return bytes;
}

struct version_sizes version_sizes(const struct version *version)
{
    struct version_sizes sizes = {.bytes = 0};

    for (size_t i = 0; i < version->run_count; i++) {
        struct run_figures run = run_figures(version->runs[i]);

        sizes.bytes += run.bytes + attached_bytes(version, i);
        sizes.key_bytes += run.key_bytes;
        sizes.value_bytes += run.value_bytes;
        sizes.stored_rows += run.rows;
    }
    sizes.index_bytes = sizes.bytes - sizes.key_bytes - sizes.value_bytes;
    return sizes;
}

/* Moves on to the next shard. Returns 0 if there is none. */
static int enter_shard(struct version_cursor *cursor, struct error *error)
{
    const struct version *version = cursor->version;

    for (; cursor->run < version->run_count; cursor->run++, cursor->shard = 0) {
        struct run *run = version->runs[cursor->run];

        if (cursor->shard < run_shard_count(run)) {
            cursor->rows = (struct shard_cursor){.shard = NULL};

            int r = run_whole_shard(run, cursor->shard, &cursor->rows.shard, error);

            if (r < 0)
                return r;
            cursor->shard++;
            return 1;
        }
    }
    return 0;
}

/* Keeps the rows that are not deleted and that no newer run has, and returns how many. */
static int keep_live(const struct version_cursor *cursor, struct cell *keys, struct hit *hits,
                     size_t count, struct error *error)
{
    struct hit newer[STRETCH];
    int kept = 0, r = runs_find(cursor->version->runs, cursor->run, keys, count, newer, error);

    for (size_t i = 0; r == 0 && i < count; i++) {
        if (newer[i].shard || hit_mark(&hits[i]) & MARK_DELETED)
            continue;
        keys[kept] = keys[i];
        hits[kept++] = hits[i];
    }
    return r < 0 ? r : kept;
}

int version_next(struct version_cursor *cursor, struct cell *keys, struct hit *hits, size_t most,
                 struct arena *scratch, struct error *error)
{
    for (;;) {
        arena_clear(scratch);

        size_t count = cursor->rows.shard
                           ? shard_next(&cursor->rows, keys, hits, MIN(most, STRETCH), scratch)
                           : 0;

        if (scratch->failed)
            return error_memory(error);

        int r = count ? keep_live(cursor, keys, hits, count, error) : enter_shard(cursor, error);

        if (r < 0 || (count > 0) == (r > 0))
            return r;
    }
}

int version_splice(struct version_parts parts, size_t first, size_t count, struct run *run,
                   struct version **result, struct error *error)
{
    CLEANUP(freep) struct run **runs = calloc(parts.run_count + 1, sizeof(*runs));
    size_t kept = 0;

    if (!runs)
        return error_memory(error);
    for (size_t i = 0; i < first; i++)
        runs[kept++] = parts.runs[i];
    if (run)
        runs[kept++] = run;
    for (size_t i = first + count; i < parts.run_count; i++)
        runs[kept++] = parts.runs[i];
    parts.runs = runs;
    parts.run_count = kept;
    return version_new(&parts, result, error);
}
