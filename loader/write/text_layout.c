/*
 * The text of a shard's own rows never changes, so a layout inherits that measure from an earlier
 * one. What newer runs hide of it is found from their side, since they are the smaller ones.
 */
#include "loader/write/text_layout.h"

#define ROWS_AT_ONCE 256
#define UNMEASURED UINT64_MAX

struct shard_text {
    uint64_t run_serial;
    uint32_t run, shard;     /* its place in the version */
    uint64_t own;            /* the text of its rows that are not marked deleted */
    _Atomic uint64_t hidden; /* the part of that which newer runs overwrite or delete */
    uint64_t start;
};

struct text_layout {
    _Atomic unsigned references;
    const struct schema *schema;
    uint64_t size;
    size_t count;
    struct shard_text shards[]; /* in the order of version_next */
};

/* Leads from a hit to the measures of its shard. */
struct shard_owner {
    const struct shard *shard;
    struct shard_text *text;
};

struct job {
    struct task task;
    const struct version *version;
    struct line_measure measure;
    const struct measuring *measuring;
    struct text_layout *layout;
    struct shard_owner *owners; /* sorted; NULL if there is just one run */
    _Atomic size_t next;
    _Atomic int failure;
    struct error error;
};

/* What one thread works with. */
struct workspace {
    struct grant grant;
    struct buffer row;
    struct arena scratch;
    struct cell keys[ROWS_AT_ONCE];
    struct hit hits[ROWS_AT_ONCE], older[ROWS_AT_ONCE];
};

struct text_layout *text_layout_ref(struct text_layout *layout)
{
    layout->references++;
    return layout;
}

void text_layout_unref(struct text_layout *layout)
{
    if (--layout->references > 0)
        return;
    schema_unref(layout->schema);
    free(layout);
}

static int compare_owners(const void *a, const void *b)
{
    uintptr_t x = (uintptr_t)((const struct shard_owner *)a)->shard;
    uintptr_t y = (uintptr_t)((const struct shard_owner *)b)->shard;

    return (x > y) - (x < y);
}

static int list_owners(struct job *job, struct error *error)
{
    struct text_layout *layout = job->layout;

    job->owners = calloc(layout->count + 1, sizeof(*job->owners));
    if (!job->owners)
        return error_memory(error);
    for (size_t i = 0; i < layout->count; i++) {
        struct shard_text *text = &layout->shards[i];
        struct run *run = job->version->runs[text->run];
        int r = run_fetch_ahead(run, text->shard, error)
                    ?: run_shard(run, text->shard, &job->owners[i].shard, error);

        if (r < 0)
            return r;
        job->owners[i].text = text;
    }
    qsort(job->owners, layout->count, sizeof(*job->owners), compare_owners);
    return 0;
}

static uint64_t row_size(const struct job *job, struct workspace *space, struct cell key,
                         const struct hit *hit)
{
    if (!hit->shard || hit_mark(hit) & MARK_DELETED)
        return 0;
    space->row.size = 0;
    render_row(job->measure.notation, job->version->schema, key, hit, &space->row);
    return job->measure.of_line ? job->measure.of_line(buffer_span(&space->row)) : space->row.size;
}

static int measure_hidden(const struct job *job, struct workspace *space, size_t run, size_t count,
                          struct error *error)
{
    const struct version *version = job->version;
    int r = runs_find(version->runs + run + 1, version->run_count - run - 1, space->keys, count,
                      space->older, error);

    for (size_t i = 0; r == 0 && i < count; i++) {
        uint64_t size = row_size(job, space, space->keys[i], &space->older[i]);
        struct shard_owner wanted = {.shard = space->older[i].shard};

        if (size) {
            const struct shard_owner *owner =
                bsearch(&wanted, job->owners, job->layout->count, sizeof(wanted), compare_owners);

            owner->text->hidden += size;
        }
    }
    return r;
}

static int measure_shard(const struct job *job, struct workspace *space, struct shard_text *text,
                         struct error *error)
{
    bool measures_own = text->own == UNMEASURED, hides = text->run + 1 < job->version->run_count;
    struct shard_cursor cursor = {0};
    uint64_t own = 0;

    if (!measures_own && !hides)
        return 0;
    if (job->measuring->cancelled && job->measuring->cancelled(job->measuring->context))
        return error_set(error, -EINTR, "the caller has given up");

    int r = run_whole_shard(job->version->runs[text->run], text->shard, &cursor.shard, error);

    while (r == 0 && cursor.row < cursor.shard->rows) {
        arena_clear(&space->scratch);

        size_t count = shard_next(&cursor, space->keys, space->hits, ROWS_AT_ONCE, &space->scratch);

        if (space->scratch.failed)
            return error_memory(error);
        for (size_t i = 0; measures_own && i < count; i++)
            own += row_size(job, space, space->keys[i], &space->hits[i]);
        if (hides)
            r = measure_hidden(job, space, text->run, count, error);
    }
    if (measures_own)
        text->own = own;
    return r == 0 && space->row.failed ? error_memory(error) : r;
}

static void measure_shards(struct task *task)
{
    struct job *job = CONTAINER_OF(task, struct job, task);
    struct workspace space = {
        .grant = GRANT(job->measuring->work),
        .row.grant = &space.grant,
        .scratch.grant = &space.grant,
    };
    struct error error;

    for (size_t i; !job->failure && (i = job->next++) < job->layout->count;) {
        int none = 0, r = measure_shard(job, &space, &job->layout->shards[i], &error);

        if (r < 0 && atomic_compare_exchange_strong(&job->failure, &none, r))
            job->error = error;
    }
    buffer_free(&space.row);
    arena_free(&space.scratch);
}

/* The measures of a run's shards, or NULL. */
static const struct shard_text *find_run(const struct text_layout *layout, uint64_t serial)
{
    for (size_t i = 0; layout && i < layout->count; i++)
        if (layout->shards[i].run_serial == serial)
            return &layout->shards[i];
    return NULL;
}

static size_t count_shards(const struct version *version)
{
    size_t count = 0;

    for (size_t run = 0; run < version->run_count; run++)
        count += run_shard_count(version->runs[run]);
    return count;
}

static struct text_layout *inherit(const struct version *version, const struct text_layout *earlier)
{
    struct text_layout *layout =
        calloc(1, sizeof(*layout) + count_shards(version) * sizeof(*layout->shards));

    if (!layout)
        return NULL;
    layout->references = 1;
    layout->schema = schema_ref(version->schema);
    if (earlier && earlier->schema != version->schema)
        earlier = NULL;
    for (uint32_t run = 0; run < version->run_count; run++) {
        uint64_t serial = run_serial(version->runs[run]);
        const struct shard_text *known = find_run(earlier, serial);

        for (uint32_t shard = 0; shard < run_shard_count(version->runs[run]); shard++)
            layout->shards[layout->count++] = (struct shard_text){
                serial, run, shard, .own = known ? known[shard].own : UNMEASURED};
    }
    return layout;
}

static int run_job(struct job *job, struct error *error)
{
    struct pool *pool = job->layout->count > 1 ? job->measuring->pool : NULL;

    if (pool)
        pool_offer(pool, &job->task, pool_threads(pool) - 1);
    measure_shards(&job->task);
    if (pool)
        pool_withdraw(pool, &job->task);
    if (job->failure)
        *error = job->error;
    return job->failure ?: version_check(job->version, error);
}

int text_layout_new(const struct version *version, struct line_measure measure,
                    const struct text_layout *earlier, const struct measuring *measuring,
                    struct text_layout **result, struct error *error)
{
    CLEANUP(text_layout_unrefp) struct text_layout *layout = inherit(version, earlier);
    struct job job = {{.run = measure_shards}, version, measure, measuring, .layout = layout};

    if (!layout)
        return error_memory(error);

    int r = version->run_count > 1 ? list_owners(&job, error) : 0;

    if (r == 0)
        r = run_job(&job, error);
    free(job.owners);
    if (r < 0)
        return r;
    for (struct shard_text *text = layout->shards; text < layout->shards + layout->count; text++) {
        text->start = layout->size;
        layout->size += text->own - text->hidden;
    }
    *result = TAKE(layout);
    return 0;
}

bool text_layout_fits(const struct text_layout *layout, const struct version *version)
{
    size_t at = 0;

    if (layout->schema != version->schema || layout->count != count_shards(version))
        return false;
    for (size_t run = 0; run < version->run_count; run++) {
        size_t count = run_shard_count(version->runs[run]);

        if (count && layout->shards[at].run_serial != run_serial(version->runs[run]))
            return false;
        at += count;
    }
    return true;
}

uint64_t text_layout_size(const struct text_layout *layout)
{
    return layout->size;
}

uint64_t text_layout_seek(const struct text_layout *layout, uint64_t offset,
                          struct version_cursor *cursor)
{
    size_t low = 0, high = layout->count;

    if (!layout->count)
        return 0;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;

        *(layout->shards[middle].start <= offset ? &low : &high) = middle;
    }
    *cursor = (struct version_cursor){cursor->version, layout->shards[low].run,
                                      .shard = layout->shards[low].shard};
    return layout->shards[low].start;
}
