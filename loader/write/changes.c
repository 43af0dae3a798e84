/*
 * Each shard that a diff reads gives its own stretch of the file. So all cores can measure the
 * file, and with those measures a reader can start anywhere, and pass over the shards that give
 * nothing.
 */
#include "loader/write/changes.h"

#include "dict/base/bits.h"
#include "dict/base/parallel.h"
#include "dict/version/diff.h"
#include "loader/text/reading.h"

/* The lines of one shard. Set the first two and the grants, and zero the rest. */
struct stretch {
    struct version_diff diff;
    const struct notation *notation;
    struct arena scratch;
    struct buffer old_row;
    bool started;
    size_t count, rendered;
    struct row_change found[DIFF_STEP];
};

struct changes {
    struct version *before, *after;
    struct export_cache *cache;
    struct buffer compared;
    size_t shard_count;
    struct buffer starts; /* of each shard's stretch, and then the end; empty until measured */

    size_t next_shard;
    bool in_stretch;
    struct stretch stretch;
};

static void stretch_begin(struct stretch *stretch, const struct changes *changes, size_t shard)
{
    stretch->diff = version_diff_at(changes->before, changes->after, shard);
    stretch->notation =
        reading_has_escapes(changes->after->schema) ? &notation_tsv_nulls : &notation_tsv;
    stretch->started = false;
    stretch->count = stretch->rendered = 0;
}

static void stretch_free(struct stretch *stretch)
{
    arena_free(&stretch->scratch);
    buffer_free(&stretch->old_row);
}

static void put_change(struct stretch *stretch, const struct row_change *change, struct buffer *out)
{
    const struct schema *before = stretch->diff.before->schema,
                        *after = stretch->diff.after->schema;
    size_t start = out->size;

    if (!change->after.shard) {
        buffer_put(out, SPAN("-\t"));
        render_row(stretch->notation, before, change->key, &change->before, out);
        return;
    }
    buffer_put(out, change->before.shard ? SPAN("~\t") : SPAN("+\t"));
    render_row(stretch->notation, after, change->key, &change->after, out);
    if (!change->before.shard)
        return;

    /* Rows may be stored differently and read the same, such as one mean of more numbers. */
    buffer_clear(&stretch->old_row);
    buffer_put(&stretch->old_row, SPAN("~\t"));
    render_row(stretch->notation, before, change->key, &change->before, &stretch->old_row);
    out->failed |= stretch->old_row.failed;
    if (!out->failed &&
        span_equal(span_from(buffer_span(out), start), buffer_span(&stretch->old_row)))
        out->size = start;
}

/* As changes_next. */
static int stretch_next(struct stretch *stretch, struct buffer *out, size_t enough,
                        struct error *error)
{
    if (stretch->rendered == stretch->count) {
        if (stretch->started && !stretch->diff.rows.shard)
            return 0;

        int r =
            version_diff_step(&stretch->diff, stretch->found, DIFF_STEP, &stretch->scratch, error);

        if (r < 0)
            return r;
        stretch->started = true;
        stretch->count = (size_t)r;
        stretch->rendered = 0;
    }
    while (stretch->rendered < stretch->count && out->size < enough)
        put_change(stretch, &stretch->found[stretch->rendered++], out);
    return out->failed ? error_memory(error) : 1;
}

/* A version's number stands for its rows and settings, and its runs for the order of the rows. */
static void put_identity(const struct version *version, struct buffer *out)
{
    varint_put(out, version->number);
    varint_put(out, version->run_count);
    for (size_t i = 0; i < version->run_count; i++)
        varint_put(out, run_serial(version->runs[i]));
}

int changes_new(struct version *before, struct version *after, struct export_cache *cache,
                struct grant *grant, struct changes **result, struct error *error)
{
    struct changes *changes = malloc(sizeof(*changes));

    if (!changes)
        return error_memory(error);
    *changes = (struct changes){
        .before = version_ref(before),
        .after = version_ref(after),
        .cache = cache,
        .shard_count = version_diff_shards(before, after),
        .starts.grant = grant,
        .stretch = {.scratch.grant = grant, .old_row.grant = grant},
    };
    put_identity(before, &changes->compared);
    put_identity(after, &changes->compared);
    if (changes->compared.failed) {
        changes_free(changes);
        return error_memory(error);
    }
    *result = changes;
    return 0;
}

void changes_free(struct changes *changes)
{
    stretch_free(&changes->stretch);
    buffer_free(&changes->starts);
    buffer_free(&changes->compared);
    version_unref(changes->before);
    version_unref(changes->after);
    free(changes);
}

/* The stretches' starts, or NULL if nobody has measured them. */
static const uint64_t *known_starts(struct changes *changes)
{
    if (changes->starts.size == 0) {
        struct export_cache *cache = changes->cache;
        HOLD(&cache->lock);

        if (span_equal(buffer_span(&cache->compared), buffer_span(&changes->compared)))
            buffer_put(&changes->starts, buffer_span(&cache->change_starts));
    }
    return changes->starts.size > 0 ? (const uint64_t *)changes->starts.data : NULL;
}

static void cache_starts(const struct changes *changes)
{
    struct export_cache *cache = changes->cache;
    HOLD(&cache->lock);

    buffer_free(&cache->compared);
    buffer_free(&cache->change_starts);
    buffer_put(&cache->change_starts, buffer_span(&changes->starts));
    buffer_put(&cache->compared, buffer_span(&changes->compared));
}

int changes_next(struct changes *changes, struct buffer *out, size_t enough, struct error *error)
{
    int r = changes->in_stretch ? stretch_next(&changes->stretch, out, enough, error) : 0;

    if (r != 0)
        return r;

    const uint64_t *starts = known_starts(changes);
    size_t shard = changes->next_shard;

    while (starts && shard < changes->shard_count && starts[shard] == starts[shard + 1])
        shard++;
    changes->in_stretch = shard < changes->shard_count;
    changes->next_shard = shard + changes->in_stretch;
    if (changes->in_stretch)
        stretch_begin(&changes->stretch, changes, shard);
    return changes->in_stretch;
}

int changes_check(const struct changes *changes, struct error *error)
{
    return version_check(changes->before, error) ?: version_check(changes->after, error);
}

void changes_rewind(struct changes *changes)
{
    changes->next_shard = 0;
    changes->in_stretch = false;
}

uint64_t changes_skip(struct changes *changes, uint64_t from, uint64_t to)
{
    const uint64_t *starts = known_starts(changes);
    size_t shard = changes->next_shard;

    while (starts && shard < changes->shard_count && starts[shard + 1] <= to)
        shard++;
    if (!starts || starts[shard] <= from || starts[shard] > to)
        return from;
    changes->next_shard = shard;
    changes->in_stretch = false;
    return starts[shard];
}

struct sizing {
    const struct changes *changes;
    const struct measuring *measuring;
    uint64_t *sizes;
};

static int measure_stretch(void *context, size_t shard, struct error *error)
{
    const struct sizing *sizing = context;
    const struct measuring *measuring = sizing->measuring;
    struct grant grant = GRANT(measuring->work);
    CLEANUP(stretch_free)
    struct stretch stretch = {.scratch.grant = &grant, .old_row.grant = &grant};
    CLEANUP(buffer_free) struct buffer lines = {.grant = &grant};
    uint64_t size = 0;
    int r;

    if (measuring->cancelled && measuring->cancelled(measuring->context))
        return error_set(error, -EINTR, "the caller has given up");
    stretch_begin(&stretch, sizing->changes, shard);
    for (; (r = stretch_next(&stretch, &lines, 16 * KIB, error)) > 0; buffer_clear(&lines))
        size += lines.size;
    sizing->sizes[shard] = size;
    return r;
}

static int measure_starts(struct changes *changes, const struct measuring *measuring,
                          struct error *error)
{
    buffer_free(&changes->starts);

    uint64_t *starts = buffer_array(&changes->starts, changes->shard_count + 1, sizeof(*starts));

    if (!starts)
        return error_memory(error);

    struct sizing sizing = {changes, measuring, starts + 1};
    int r = parallel_for(measuring->pool, changes->shard_count, measure_stretch, &sizing, error)
                ?: changes_check(changes, error);

    if (r < 0) {
        buffer_free(&changes->starts);
        return r;
    }
    starts[0] = 0;
    for (size_t shard = 0; shard < changes->shard_count; shard++)
        starts[shard + 1] += starts[shard];
    cache_starts(changes);
    return 0;
}

int changes_measure(struct changes *changes, const struct measuring *measuring, uint64_t *size,
                    struct error *error)
{
    int r = known_starts(changes) ? 0 : measure_starts(changes, measuring, error);

    if (r == 0)
        *size = known_starts(changes)[changes->shard_count];
    return r;
}
