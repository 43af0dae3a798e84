#include "dict/build/sweep.h"

#include "dict/build/finish.h"
#include "dict/build/overlay.h"
#include "dict/build/record.h"
#include "dict/index/sorted.h"

#define STEP_ROWS 131072
#define ROWS_AT_ONCE 64

/* All rows before this position in the run's index are dead. */
struct position {
    uint64_t run; /* its serial */
    uint64_t first_live;
};

void sweep_progress_copy(const struct sweep_progress *progress, struct sweep_progress *copy)
{
    sweep_progress_free(copy);
    copy->column = progress->column;
    buffer_put(&copy->positions, buffer_span(&progress->positions));
}

void sweep_free(struct sweep *sweep)
{
    arena_free(&sweep->scratch);
    sweep_progress_free(&sweep->progress);
}

static struct position *position_at(const struct sweep_progress *progress, size_t index)
{
    return (struct position *)progress->positions.data + index;
}

static uint64_t known_position(const struct sweep_progress *progress, uint64_t run)
{
    for (size_t i = 0; i < progress->positions.size / sizeof(struct position); i++)
        if (position_at(progress, i)->run == run)
            return position_at(progress, i)->first_live;
    return 0;
}

/* Gives the progress one position for each run of the version. */
static int fit_progress(struct sweep_progress *progress, const struct version *version,
                        struct error *error)
{
    struct sweep_progress fitted = {
        .column = (size_t)(version->schema->expires - version->schema->columns)};

    for (size_t i = 0; i < version->run_count; i++) {
        struct position position = {.run = run_serial(version->runs[i])};

        if (progress->column == fitted.column)
            position.first_live = known_position(progress, position.run);
        buffer_put(&fitted.positions, (struct span){(const char *)&position, sizeof(position)});
    }
    sweep_progress_free(progress);
    *progress = fitted;
    return fitted.positions.failed ? error_memory(error) : 0;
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

int sweep_next_time(struct sweep *sweep, const struct version *version, uint64_t *time,
                    struct error *error)
{
    const struct schema *schema = version->schema;
    int r = fit_progress(&sweep->progress, version, error);

    *time = EXPIRY_NEVER;
    for (size_t i = 0; r == 0 && i < version->run_count; i++) {
        struct sorted_index index;
        struct hit hit;
        uint64_t first = EXPIRY_NEVER;

        r = sorted_index_open(version->runs[i], schema, schema->expires, &index, error)
                ?: read_row(sweep, schema, &index, position_at(&sweep->progress, i)->first_live,
                            &hit, &first, error);
        *time = MIN(*time, first);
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

/* Drops those keys of a run that a newer one has, and returns how many are left. */
static int keep_live(const struct version *version, size_t run, struct cell *keys, int count,
                     struct error *error)
{
    struct hit newer[ROWS_AT_ONCE];
    int kept = 0, r = runs_find(version->runs, run, keys, (size_t)count, newer, error);

    for (int i = 0; r == 0 && i < count; i++)
        if (!newer[i].shard)
            keys[kept++] = keys[i];
    return r < 0 ? r : kept;
}

static int pass_dead_of_run(struct sweep *sweep, const struct version *version, size_t run,
                            struct error *error)
{
    const struct schema *schema = version->schema;
    uint64_t *first_live = &position_at(&sweep->progress, run)->first_live, position = *first_live;
    struct cell keys[ROWS_AT_ONCE];
    struct sorted_index index;
    int r = sorted_index_open(version->runs[run], schema, schema->expires, &index, error);

    while (r == 0 && (r = take_keys(sweep, schema, &index, &position, keys, error)) > 0)
        if ((r = keep_live(version, run, keys, r, error) ?: version_check(version, error)) == 0)
            *first_live = position;
    return MIN(r, 0);
}

int sweep_pass_dead(struct sweep *sweep, const struct version *version, struct error *error)
{
    int r = fit_progress(&sweep->progress, version, error);

    for (size_t i = 0; r == 0 && i < version->run_count; i++)
        r = pass_dead_of_run(sweep, version, i, error);
    return r;
}

/* Adds the keys of a run's expired rows that live. */
static int gather_run(struct sweep *sweep, const struct version *version, size_t run,
                      struct batch *batch, uint64_t *rows_read, struct error *error)
{
    const struct schema *schema = version->schema;
    CLEANUP(buffer_free) struct buffer records = {.grant = sweep->grant};
    uint64_t *position = &position_at(&sweep->progress, run)->first_live;
    struct cell keys[ROWS_AT_ONCE];
    struct sorted_index index;
    int r = sorted_index_open(version->runs[run], schema, schema->expires, &index, error);

    while (r == 0 && *rows_read < STEP_ROWS) {
        int count = take_keys(sweep, schema, &index, position, keys, error);

        if (count <= 0)
            return count;
        *rows_read += (uint64_t)count;
        count = keep_live(version, run, keys, count, error);
        if (count < 0)
            return count;
        buffer_clear(&records);
        for (int i = 0; i < count; i++)
            record_append(&records, keys[i], 0, 0, NULL, 0);
        r = records.failed ? error_memory(error)
                           : batch_add(batch, schema, buffer_span(&records), error);
    }
    return r;
}

static int delete_rows(struct sweep *sweep, struct batch *batch, struct version *version,
                       struct version **result, struct error *error)
{
    struct indexing indexing = {sweep->context, sweep->grant, .overdraw = sweep->overdraw};
    struct build build = {batch, version->schema, .overdraw = sweep->overdraw};
    CLEANUP(overlay_clear) struct overlay overlay = {.is_built = false};
    CLEANUP(version_unrefp) struct version *next = NULL;
    int r = batch_flush(batch, error) ?: overlay_fit(&overlay, build, version, error)
                ?: overlay_apply(&overlay, version, version->schema, &next, error)
                ?: finish_version(&indexing, sweep->overdraw, &next, error);

    if (r == 0)
        *result = TAKE(next);
    return r;
}

int sweep_step(struct sweep *sweep, struct version *version, struct version **result,
               struct error *error)
{
    CLEANUP(batch_freep) struct batch *batch = NULL;
    uint64_t rows_read = 0;
    int r = fit_progress(&sweep->progress, version, error)
                ?: batch_new(sweep->context, version->seed, CHANGE_DELETE, ORIGIN_FILE,
                             sweep->grant, &batch, error);

    *result = NULL;
    for (size_t i = 0; r == 0 && i < version->run_count; i++)
        r = gather_run(sweep, version, i, batch, &rows_read, error);
    if (r != 0 || (r = version_check(version, error)) < 0 || batch_rows(batch) == 0)
        return r;
    return delete_rows(sweep, batch, version, result, error);
}
