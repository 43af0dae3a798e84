/*
 * Builders take the batch's regions in turn, on all cores. A builder folds a region, resolves it
 * and packs it as one shard. A region with too many keys for that is first split into partitions of
 * the builder's own, which spill like the batch's, and each of those is built in the same way.
 *
 * How many keys a region's rows have is not known until they are folded. A builder expects the
 * share that it found last, and splits a region after all if its fold overflows.
 */
#include "dict/build/build.h"

#include "dict/base/deadline.h"
#include "dict/build/batch_private.h"
#include "dict/build/run_writer.h"

/* Splitting wider than this writes to more places than the first-level cache holds. */
#define MOST_SPLIT_BITS 8

/* With less memory than this each, more builders would only make smaller shards. */
#define LEAST_BUILDER_MEMORY (2 * MIB)

/* What the builders of one run share. */
struct shared_build {
    struct task task;
    const struct build *build;
    struct batch *batch;
    struct amount all;
    struct fold_rules rules;
    struct cell expiry;
    size_t builder_memory;
    struct fold_limits limits;
    struct run_writer writer;
    unsigned depth;         /* of the regions that builders take */
    _Atomic uint32_t taken; /* how many of them */
    _Atomic int failure;

    pthread_mutex_t lock; /* for what follows */
    struct error error;
    struct built built;
};

struct builder {
    struct shared_build *shared;
    struct fold fold;
    struct fold_limits limits; /* of the fold in hand */
    uint64_t rows_folded;      /* into it */
    double keys_a_row;
    struct packer packer;
    struct buffer scratch;
    struct partitions splits[ADDRESS_BITS]; /* by the depth of the region that was split */
    struct tally tally;
    uint64_t spilled_bytes;
};

/* How many bits to split by, so that the parts fill two thirds of a fold at most. */
static unsigned bits_to_fit(struct amount amount, double keys_a_row, struct fold_limits limits)
{
    double by_rows = (double)amount.rows / (double)limits.rows;
    double by_bytes = (double)amount.bytes / (double)limits.bytes;

    return bit_width((uint64_t)(1.5 * keys_a_row * MAX(by_rows, by_bytes)));
}

static int fold_records(void *context, struct span records, struct error *error)
{
    struct builder *builder = context;

    while (records.size > 0) {
        int64_t taken = fold_add(&builder->fold, &records, builder->limits, error);

        if (taken < 0)
            return (int)taken;
        builder->rows_folded += (uint64_t)taken;
        if (records.size > 0 && builder->fold.rows.count > 1)
            return FOLD_FULL;
        /* No split can part one key's rows. */
        if (records.size > 0)
            builder->limits.bytes *= 2;
    }
    return 0;
}

static int fold_region(struct builder *builder, const struct partitions *from, struct region region,
                       uint64_t rows, struct error *error)
{
    const struct shared_build *shared = builder->shared;
    const struct fold_limits none = {SIZE_MAX / 2, SIZE_MAX / 2};

    builder->limits = region.depth < ADDRESS_BITS ? shared->limits : none;
    builder->rows_folded = 0;
    if (fold_reset(&builder->fold, &shared->rules, MIN(rows, shared->limits.rows)) < 0)
        return error_memory(error);

    int r = partitions_read(from, region, &builder->scratch, fold_records, builder, error);

    if (r >= 0)
        builder->keys_a_row = (double)builder->fold.rows.count / (double)builder->rows_folded;
    return r;
}

static int write_region(struct builder *builder, struct region region, struct error *error)
{
    struct run_writer *writer = &builder->shared->writer;
    double kept = (double)builder->fold.rows.count / (double)builder->rows_folded;

    if (writer->trainer)
        writer->expected_rows = (uint64_t)(kept * (double)builder->shared->all.rows);
    return run_writer_add(writer, &builder->packer, &builder->fold.rows, region, error);
}

static int pack_region(struct builder *builder, struct region region, struct error *error)
{
    struct shared_build *shared = builder->shared;
    const struct build *build = shared->build;

    if (shared->batch->origin == ORIGIN_SNAPSHOT)
        rows_remove_deleted(&builder->fold.rows);

    if (build->mode == BUILD_UNRESOLVED)
        return write_region(builder, region, error);

    struct resolving how = {
        .change = shared->batch->change,
        .below = build->below,
        .expiry = shared->expiry,
        .keeps_unchanged = build->mode == BUILD_OVERRIDES,
        /* The states below may be far larger than the rows that are added to them. */
        .most_bytes = builder->fold.arena.used + builder->limits.bytes,
    };
    struct tally tally;
    int r = resolve(&builder->fold, &how, &tally, error);

    if (r != 0 || build->mode == BUILD_TRIAL)
        return r;
    tally_add(&builder->tally, &tally);
    return write_region(builder, region, error);
}

static int split_records(void *context, struct span records, struct error *error)
{
    return partitions_add(context, records, error);
}

/* After a split, a part may fit if it is only a little too large, or if it may be all one key's. */
static bool may_fit(const struct builder *builder, const struct partitions *from,
                    struct amount amount, unsigned bits)
{
    if (from == &builder->shared->batch->partitions)
        return amount.rows == 1;
    return bits == 1 || amount.rows <= 2 ||
           amount.rows == partitions_amount(from, from->region).rows;
}

static int build_region(struct builder *builder, const struct partitions *from,
                        struct region region, struct error *error)
{
    struct amount amount = partitions_amount(from, region);
    unsigned bits = bits_to_fit(amount, builder->keys_a_row, builder->shared->limits);
    int r;

    if (amount.rows == 0 || builder->shared->failure)
        return 0;
    if (cancel_check(builder->shared->build->cancel, error) < 0)
        return -ECANCELED;

    if (bits == 0 || region.depth == ADDRESS_BITS || may_fit(builder, from, amount, bits)) {
        r = fold_region(builder, from, region, amount.rows, error);
        if (r == 0)
            r = pack_region(builder, region, error);
        if (r != FOLD_FULL)
            return r;
        bits = bit_width(amount.rows * 3 / 2 / builder->rows_folded);
    }

    struct partitions *split = &builder->splits[region.depth];

    bits = MIN(bits, MIN(MOST_SPLIT_BITS, ADDRESS_BITS - region.depth));
    if (partitions_reset(split, region, bits) < 0)
        return error_memory(error);
    r = partitions_read(from, region, &builder->scratch, split_records, split, error);
    builder->spilled_bytes += split->spill.size;
    for (size_t part = 0; r == 0 && part < (size_t)1 << bits; part++)
        r = build_region(builder, split, region_part(region, bits, part), error);
    return r;
}

static void builder_init(struct builder *builder, struct shared_build *shared)
{
    const struct build_context *context = shared->batch->context;
    struct grant *grant = shared->batch->grant;

    *builder = (struct builder){.shared = shared, .scratch.grant = grant};
    fold_init(&builder->fold, context, shared->writer.seed, grant);
    packer_init(&builder->packer, grant);
    for (size_t depth = 0; depth < ADDRESS_BITS; depth++)
        partitions_init(&builder->splits[depth], shared->writer.seed, context->spill, grant,
                        shared->builder_memory / 8);
}

static void builder_free(struct builder *builder)
{
    fold_free(&builder->fold);
    packer_free(&builder->packer);
    buffer_free(&builder->scratch);
    for (size_t depth = 0; depth < ADDRESS_BITS; depth++)
        partitions_free(&builder->splits[depth]);
}

static void builder_report(const struct builder *builder, int failure, const struct error *error)
{
    struct shared_build *shared = builder->shared;
    HOLD(&shared->lock);

    if (failure && !shared->failure) {
        shared->failure = failure;
        shared->error = *error;
    }
    tally_add(&shared->built.tally, &builder->tally);
    shared->built.spilled_bytes += builder->spilled_bytes;
}

static void work(struct task *task)
{
    struct shared_build *shared = CONTAINER_OF(task, struct shared_build, task);
    struct builder builder;
    struct error error;
    int r = 0;

    builder_init(&builder, shared);
    for (uint32_t next; r == 0 && (next = shared->taken++) < 1U << shared->depth;)
        r = build_region(&builder, &shared->batch->partitions, (struct region){next, shared->depth},
                         &error);
    builder_report(&builder, r, &error);
    builder_free(&builder);
}

/* A builder whose rows only go to the trainer, and count for nothing. */
static int rehearse(void *context, struct error *error)
{
    struct shared_build *shared = context;
    uint32_t half = 1U << (shared->depth - 1);
    struct builder builder;
    int r = 0;

    builder_init(&builder, shared);
    for (uint32_t i = 0; r == 0 && i < 2 * half; i++)
        r = build_region(&builder, &shared->batch->partitions,
                         (struct region){(i & (half - 1)) << 1 | (i < half), shared->depth}, error);
    builder_free(&builder);
    return r;
}

static int choose_codebook(struct shared_build *shared, struct error *error)
{
    struct rehearsal rehearsal = {
        .width = shared->rules.width,
        .memory = batch_memory(shared->batch),
        .grant = shared->batch->grant,
        .version = shared->build->below,
        .pass = rehearse,
        .context = shared,
    };

    if (shared->all.rows < FEWEST_CODED_ROWS || shared->build->mode == BUILD_TRIAL)
        return 0;
    return run_writer_learn(&shared->writer, &rehearsal, error);
}

/* Sizes the builders and their regions, and returns how many builders to use. */
static unsigned plan(struct shared_build *shared, const struct pool *pool)
{
    size_t memory = batch_memory(shared->batch);
    size_t builders = CLAMP(memory / LEAST_BUILDER_MEMORY, 1, pool_threads(pool));

    shared->builder_memory = memory / builders;
    shared->limits = fold_limits(shared->builder_memory, shared->rules.width);

    unsigned bits = bits_to_fit(shared->all, 1, shared->limits);

    shared->depth = MIN(1 + bits, shared->batch->partitions.bits);
    return (unsigned)MIN(builders, (size_t)1 << MIN(bits, ADDRESS_BITS));
}

/* Splitting in memory matters more than keeping the batch there, which is read only once. */
static int make_room(const struct shared_build *shared, unsigned builders, struct error *error)
{
    struct batch *batch = shared->batch;
    size_t wanted = builders * (3 * shared->all.bytes >> shared->depth);

    if (wanted <= batch_memory(batch) / 8 || batch->partitions.borrowed == 0)
        return 0;
    if (!grant_borrow(batch->grant, wanted))
        return partitions_evict(&batch->partitions, error);
    grant_repay(batch->grant, wanted);
    return 0;
}

/* The rows of a snapshot keep their times, and that includes never. */
static struct cell expiry_by_ttl(const struct build *build)
{
    if (!build->schema->ttl || !build->schema->expires || build->batch->origin != ORIGIN_FILE ||
        build->batch->change == CHANGE_DELETE)
        return CELL_EMPTY;
    return cell_of_time(clock_unix() / MILLISECOND * MILLISECOND + build->schema->ttl * SECOND);
}

int build_run(const struct build *build, struct built *built, struct error *error)
{
    struct batch *batch = build->batch;
    const struct build_context *context = batch->context;
    struct shared_build shared = {
        .task.run = work,
        .batch = batch,
        .all = partitions_amount(&batch->partitions, batch->partitions.region),
        .rules = batch_rules(batch, build->schema),
        .expiry = expiry_by_ttl(build),
        .build = build,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    unsigned builders = plan(&shared, context->pool);
    int r = run_writer_init(&shared.writer, context, batch->seed, build->overdraw, error);

    if (r == 0)
        r = make_room(&shared, builders, error);
    if (r == 0)
        r = choose_codebook(&shared, error);
    if (r == 0) {
        pool_offer(context->pool, &shared.task, builders - 1);
        work(&shared.task);
        pool_withdraw(context->pool, &shared.task);
        r = shared.failure;
        if (r < 0)
            *error = shared.error;
    }
    shared.built.spilled_bytes += batch->partitions.spill.size;
    if (r == 0 && build->below)
        r = version_check(build->below, error);
    if (r == 0)
        r = cancel_check(build->cancel, error);
    if (r == 0)
        r = run_writer_end(&shared.writer, shared.built.tally.dead_bytes, &shared.built.run, error);
    run_writer_free(&shared.writer);
    *built = shared.built;
    return r;
}
