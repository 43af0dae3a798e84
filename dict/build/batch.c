#include "dict/build/batch_private.h"

#include "dict/build/record.h"

/* 256 partitions for numbers and as many for text. docs/benchmark.md has the sweep. */
#define FAN_OUT_BITS 8

/*
 * Up to this many bytes of records are not worth folding on arrival, nor more than two partitions.
 */
#define SMALL_BATCH (64 * KIB)

#define FLUSH_SIZE (16 * KIB)

static int start_partitions(struct batch *batch, unsigned bits, struct error *error)
{
    partitions_init(&batch->partitions, batch->seed, batch->context->spill, batch->grant,
                    batch_memory(batch) / 4);
    return partitions_reset(&batch->partitions, (struct region){0, 0}, bits) < 0
               ? error_memory(error)
               : 0;
}

int batch_new(const struct build_context *context, uint64_t seed, enum change change,
              enum origin origin, struct grant *grant, struct batch **result, struct error *error)
{
    CLEANUP(batch_freep) struct batch *batch = malloc(sizeof(*batch));

    if (!batch)
        return error_memory(error);
    *batch = (struct batch){
        .context = context,
        .seed = seed,
        .change = change,
        .origin = origin,
        .grant = grant,
        .next_trial = SMALL_BATCH + 1,
    };
    fold_init(&batch->hot, context, seed, grant);

    int r = start_partitions(batch, 1, error);

    if (r == 0)
        *result = TAKE(batch);
    return r;
}

int batch_new_like(const struct batch *batch, struct batch **result, struct error *error)
{
    return batch_new(batch->context, batch->seed, batch->change, batch->origin, batch->grant,
                     result, error);
}

static int add_records(void *partitions, struct span records, struct error *error)
{
    return partitions_add(partitions, records, error);
}

/* Gives a batch that is no longer small all its partitions. */
static int fan_out(struct batch *batch, struct error *error)
{
    CLEANUP(partitions_free) struct partitions few = batch->partitions;
    CLEANUP(buffer_free) struct buffer scratch = {.grant = batch->grant};
    unsigned bits = 1 + (batch->context->fan_out_bits ?: FAN_OUT_BITS);

    grant_share(batch->grant);
    return start_partitions(batch, MIN(bits, ADDRESS_BITS), error)
               ?: partitions_read(&few, few.region, &scratch, add_records, &batch->partitions,
                                  error);
}

static void free_hot(struct batch *batch)
{
    fold_free(&batch->hot);
    schema_unrefp(&batch->hot_schema);
    batch->hot_schema = NULL;
}

void batch_free(struct batch *batch)
{
    if (!batch)
        return;
    free_hot(batch);
    partitions_free(&batch->partitions);
    free(batch);
}

struct fold_rules batch_rules(const struct batch *batch, const struct schema *schema)
{
    if (batch->change == CHANGE_DELETE)
        return (struct fold_rules){schema, 0, DUPLICATES_LAST, false};
    if (batch->origin == ORIGIN_SNAPSHOT)
        return (struct fold_rules){schema, schema->value_count, DUPLICATES_LAST, false};
    return (struct fold_rules){schema, schema->value_count, schema->duplicates,
                               schema->merges && batch->change != CHANGE_UPDATE};
}

int batch_flush(struct batch *batch, struct error *error)
{
    CLEANUP(buffer_free) struct buffer records = {.grant = batch->grant};
    const struct rows *rows = &batch->hot.rows;

    if (!batch->hot_schema)
        return 0;
    for (size_t row = 0; row < rows->count; row++) {
        record_append(&records, rows->keys[row], rows->marks[row], 0, rows_values(rows, row),
                      rows->width);
        if (records.failed)
            return error_memory(error);
        if (records.size < FLUSH_SIZE && row + 1 < rows->count)
            continue;

        int r = partitions_add(&batch->partitions, buffer_span(&records), error);

        if (r < 0)
            return r;
        buffer_clear(&records);
    }

    /* Unless it did away with a quarter of its rows, leave it off for twice as long as so far. */
    if (rows->count > batch->hot_rows / 4 * 3)
        batch->next_trial = 3 * batch->bytes;
    batch->folded_rows += batch->hot_rows - rows->count;
    free_hot(batch);
    return 0;
}

/* Folds from the start of `records` until the hot fold is full. */
static int fold_hot(struct batch *batch, const struct schema *schema, struct span *records,
                    struct error *error)
{
    struct fold_rules rules = batch_rules(batch, schema);
    struct fold_limits limits = fold_limits(batch_memory(batch) / 2, rules.width);

    if (!batch->hot_schema) {
        if (fold_reset(&batch->hot, &rules, limits.rows) < 0)
            return error_memory(error);
        batch->hot_schema = schema_ref(schema);
        batch->hot_rows = 0;
    }

    int64_t taken = fold_add(&batch->hot, records, limits, error);

    if (taken < 0)
        return (int)taken;
    batch->hot_rows += (uint64_t)taken;
    return records->size > 0 ? batch_flush(batch, error) : 0;
}

int batch_add(struct batch *batch, const struct schema *schema, struct span records,
              struct error *error)
{
    /* A folded row has lost its line, which `duplicates error` has to name. */
    bool may_fold = batch->origin == ORIGIN_FILE && schema->duplicates != DUPLICATES_ERROR;
    int r = schema == batch->hot_schema ? 0 : batch_flush(batch, error);
    bool was_small = batch_is_small(batch);

    batch->bytes += records.size;
    if (r == 0 && was_small && !batch_is_small(batch))
        r = fan_out(batch, error);
    while (r == 0 && records.size > 0 && may_fold && batch->bytes >= batch->next_trial)
        r = fold_hot(batch, schema, &records, error);
    return r < 0 ? r : partitions_add(&batch->partitions, records, error);
}

int batch_park(struct batch *batch, struct error *error)
{
    int r = batch_flush(batch, error);

    /* A few rows take less memory than spilling them would. */
    return r < 0 || batch->bytes < FLUSH_SIZE ? r : partitions_evict(&batch->partitions, error);
}

void batch_release_records(struct batch *batch)
{
    batch->folded_rows = batch_rows(batch);
    partitions_free(&batch->partitions);
}

enum change batch_change(const struct batch *batch)
{
    return batch->change;
}

enum origin batch_origin(const struct batch *batch)
{
    return batch->origin;
}

struct grant *batch_grant(const struct batch *batch)
{
    return batch->grant;
}

uint64_t batch_rows(const struct batch *batch)
{
    uint64_t hot = batch->hot_schema ? batch->hot_rows : 0;

    return partitions_amount(&batch->partitions, batch->partitions.region).rows +
           batch->folded_rows + hot;
}

uint64_t batch_record_bytes(const struct batch *batch)
{
    return batch->bytes;
}

bool batch_is_small(const struct batch *batch)
{
    return batch->bytes <= SMALL_BATCH;
}

uint64_t batch_spilled_bytes(const struct batch *batch)
{
    return batch->partitions.spill.size;
}
