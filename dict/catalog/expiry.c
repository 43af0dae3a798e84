/* Rows are found and deleted within one edit, so a row that has just been renewed is never lost. */
#include "dict/catalog/expiry.h"

#include "dict/build/finish.h"
#include "dict/build/overlay.h"
#include "dict/build/record.h"
#include "dict/catalog/compactor.h"
#include "dict/catalog/edit.h"
#include "dict/index/sorted.h"

/* What one edit reads at most, which takes some tens of milliseconds. */
#define STEP_ROWS 131072

#define ROWS_AT_ONCE 64

/* All rows before this position in the run's index are dead. */
struct position {
    uint64_t run; /* its serial */
    uint64_t first_live;
};

struct sweep {
    struct edit edit;
    struct dictionary *dictionary;
    uint64_t now;
    struct grant grant;
    struct arena scratch;

    /* The progress, as it will be if the edit is published. */
    uint64_t generation;
    size_t column;
    struct buffer positions; /* one for each run of the version in hand */
};

static void sweep_free(struct sweep *sweep)
{
    arena_free(&sweep->scratch);
    buffer_free(&sweep->positions);
}

static struct position *position_at(const struct buffer *positions, size_t index)
{
    return (struct position *)positions->data + index;
}

static uint64_t known_position(const struct expiry_progress *progress, uint64_t run)
{
    for (size_t i = 0; i < progress->positions.size / sizeof(struct position); i++)
        if (position_at(&progress->positions, i)->run == run)
            return position_at(&progress->positions, i)->first_live;
    return 0;
}

static int recall_progress(struct sweep *sweep, const struct version *version, struct error *error)
{
    struct expiry_progress *progress = &sweep->dictionary->expiry;
    struct position *positions =
        buffer_array(&sweep->positions, version->run_count + 1, sizeof(*positions));

    if (!positions)
        return error_memory(error);
    sweep->positions.size -= sizeof(*positions);
    sweep->column = (size_t)(version->schema->expires - version->schema->columns);

    HOLD(&progress->lock);
    sweep->generation = progress->generation;
    for (size_t i = 0; i < version->run_count; i++) {
        uint64_t run = run_serial(version->runs[i]);

        positions[i] = (struct position){
            run, progress->column == sweep->column ? known_position(progress, run) : 0};
    }
    return 0;
}

static void keep_progress(struct sweep *sweep)
{
    struct expiry_progress *progress = &sweep->dictionary->expiry;
    HOLD(&progress->lock);

    if (progress->generation != sweep->generation)
        return;
    buffer_free(&progress->positions);
    progress->positions = sweep->positions;
    progress->column = sweep->column;
    sweep->positions = (struct buffer){0};
}

void expiry_forget(struct dictionary *dictionary)
{
    struct expiry_progress *progress = &dictionary->expiry;
    HOLD(&progress->lock);

    progress->generation++;
    buffer_clear(&progress->positions);
}

/* Finds the row at a position, and its time. After the last row that has one, that is never. */
static int read_row(struct sweep *sweep, const struct schema *schema, struct sorted_index *index,
                    uint64_t position, struct hit *hit, uint64_t *time, struct error *error)
{
    *time = EXPIRY_NEVER;
    if (position >= index->valued)
        return 0;

    int r = sorted_index_row(index, position, hit, error);

    if (r < 0)
        return r;

    struct cell cell = row_cell(schema, schema->expires, hit, &sweep->scratch);

    if (sweep->scratch.failed)
        return error_memory(error);
    if (cell.kind == CELL_NULL || !type_datetime.holds(schema->expires, cell))
        return image_damaged(index->image, "its index names a row that has no time", error);
    *time = time_of_cell(cell);
    return 0;
}

/* The earliest time of any row that is not known to be dead. */
static int find_next(struct sweep *sweep, uint64_t *next, struct error *error)
{
    CLEANUP(version_unrefp) struct version *version = NULL;

    /* A dictionary that is damaged or dropped has no rows to remove. */
    *next = EXPIRY_NEVER;
    if (dictionary_pin(sweep->dictionary, &version, error) < 0 || !version->schema->expires)
        return 0;

    const struct schema *schema = version->schema;
    int r = recall_progress(sweep, version, error);

    for (size_t i = 0; r == 0 && i < version->run_count; i++) {
        struct sorted_index index;
        struct hit hit;
        uint64_t time = EXPIRY_NEVER;

        r = sorted_index_open(version->runs[i], schema, schema->expires, &index, error)
                ?: read_row(sweep, schema, &index, position_at(&sweep->positions, i)->first_live,
                            &hit, &time, error);
        *next = MIN(*next, time);
    }
    return r;
}

/* Reads on through an index while its rows have expired. Returns how many keys that gave. */
static int take_keys(struct sweep *sweep, const struct schema *schema, struct sorted_index *index,
                     uint64_t *position, struct cell *keys, struct error *error)
{
    int count = 0;

    arena_clear(&sweep->scratch);
    for (; count < ROWS_AT_ONCE && sweep->scratch.used < 64 * KIB; ++*position) {
        struct hit hit;
        uint64_t time;
        int r = read_row(sweep, schema, index, *position, &hit, &time, error);

        if (r < 0)
            return r;
        if (time > sweep->now)
            break;
        keys[count++] = hit_key(&hit, &sweep->scratch);
    }
    return sweep->scratch.failed ? error_memory(error) : count;
}

/* Adds the keys of a run's expired rows, but for those that a newer run has. */
static int gather_run(struct sweep *sweep, const struct version *version, size_t run,
                      struct batch *batch, uint64_t *rows_read, struct error *error)
{
    const struct schema *schema = version->schema;
    CLEANUP(buffer_free) struct buffer records = {.grant = &sweep->grant};
    uint64_t *position = &position_at(&sweep->positions, run)->first_live;
    struct cell keys[ROWS_AT_ONCE];
    struct hit newer[ROWS_AT_ONCE];
    struct sorted_index index;
    int r = sorted_index_open(version->runs[run], schema, schema->expires, &index, error);

    while (r == 0 && *rows_read < STEP_ROWS) {
        int count = take_keys(sweep, schema, &index, position, keys, error);

        if (count <= 0)
            return count;
        *rows_read += (uint64_t)count;
        r = runs_find(version->runs, run, keys, (size_t)count, newer, error);
        buffer_clear(&records);
        for (int i = 0; r == 0 && i < count; i++)
            if (!newer[i].shard)
                record_append(&records, keys[i], 0, 0, NULL, 0);
        if (r == 0)
            r = records.failed ? error_memory(error)
                               : batch_add(batch, schema, buffer_span(&records), error);
    }
    return r;
}

static int delete_rows(struct sweep *sweep, struct batch *batch, struct version *version,
                       struct version **result, struct error *error)
{
    struct indexing indexing = {&dictionary_engine(sweep->dictionary)->build, &sweep->grant,
                                .overdraw = true};
    CLEANUP(overlay_clear) struct overlay overlay = {.is_built = false};
    struct build build = {batch, version->schema, .overdraw = true};

    return batch_flush(batch, error) ?: overlay_fit(&overlay, build, version, error)
               ?: overlay_apply(&overlay, version, version->schema, result, error)
               ?: finish_version(&indexing, true, result, error);
}

static int apply_sweep(struct edit *edit, const struct manifest *current, struct manifest **next,
                       struct error *error)
{
    struct sweep *sweep = CONTAINER_OF(edit, struct sweep, edit);
    CLEANUP(version_unrefp) struct version *swept = NULL;
    CLEANUP(batch_freep) struct batch *batch = NULL;
    struct version *version;
    uint64_t rows_read = 0;
    int r = manifest_version_at(current, 0, &version, error);

    buffer_clear(&sweep->positions);
    if (r < 0 || !version->schema->expires)
        return r;
    r = recall_progress(sweep, version, error)
            ?: batch_new(&dictionary_engine(sweep->dictionary)->build, version->seed, CHANGE_DELETE,
                         ORIGIN_FILE, &sweep->grant, &batch, error);
    for (size_t i = 0; r == 0 && i < version->run_count; i++)
        r = gather_run(sweep, version, i, batch, &rows_read, error);
    if (r != 0 || (r = version_check(version, error)) < 0 || batch_rows(batch) == 0)
        return r;
    r = delete_rows(sweep, batch, version, &swept, error);

    struct manifest_step step = {.version = swept};

    return r < 0 ? r : manifest_advance(current, &step, next, error);
}

int expiry_step(struct dictionary *dictionary, uint64_t now, uint64_t *next, struct error *error)
{
    struct engine *engine = dictionary_engine(dictionary);
    CLEANUP(sweep_free)
    struct sweep sweep = {
        .edit = {.apply = apply_sweep, .event = EVENT_ROWS, .grant = &sweep.grant},
        .dictionary = dictionary,
        .now = now,
        .grant = GRANT(&engine->work),
    };
    int r = find_next(&sweep, next, error);

    if (r < 0 || *next > now)
        return r;
    r = dictionary_edit(dictionary, &sweep.edit, error);
    grant_return_share(&sweep.grant);
    if (r < 0)
        return r == -ENOENT ? 0 : r;
    keep_progress(&sweep);
    compactor_wake(engine->compactor, dictionary);
    return find_next(&sweep, next, error);
}
