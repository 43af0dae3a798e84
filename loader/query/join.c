/*
 * The reader's handler for questions. A few short keys can ask for any amount of output, so work on
 * a chunk stops when its output is full, and goes on when that has been delivered.
 */
#include "loader/query/join.h"

#include <inttypes.h>

#include "loader/query/reply.h"
#include "loader/read/reader.h"

/* A lookup takes about as much memory as this much output. */
#define BYTES_PER_LOOKUP 384

struct join {
    struct join_options options;
    struct grant grant;
    struct version *version;
    struct reader reader; /* it holds the schema of the first version */
    struct plan plan;
    struct join_counts counts;
};

static struct join *join_of(struct reader *reader)
{
    return CONTAINER_OF(reader, struct join, reader);
}

static int write_out(const struct join *join, struct span bytes, struct error *error)
{
    return bytes.size > 0 ? join->options.write(join->options.context, bytes, error) : 0;
}

/* No chunk is under way yet, so a header's answer comes first. */
static int open_table(struct reader *reader, struct file_table *table,
                      const struct heading *heading, struct error *error)
{
    struct join *join = join_of(reader);
    CLEANUP(buffer_free) struct buffer header = {.grant = &join->grant};
    int r = plan_open(&join->plan, table, heading, &header, error);

    return r < 0 ? r : write_out(join, buffer_span(&header), error);
}

static int parse(struct reader *reader, const struct file_table *table, struct chunk *chunk)
{
    const struct join *join = join_of(reader);
    const struct plan *plan = &join->plan;
    size_t keys = runs_batch_keys(join->version->runs, join->version->run_count);

    if (!chunk->work)
        chunk->work = lookups_new(plan, table, MIN(chunk->output_most / BYTES_PER_LOOKUP, keys));

    struct lookups *lookups = chunk->work;

    while (lookups && !chunk->output.failed) {
        if (lookups->answered < lookups->count && chunk->output.size >= chunk->output_most)
            return READ_AGAIN;
        if (lookups->answered < lookups->count) {
            reply_rows(plan, lookups, chunk->output_most, &chunk->output);
            continue;
        }

        int r = lookups->failure ?: lookups_refill(lookups, plan, table, join->version, chunk);

        if (r < 0 || lookups->count == 0)
            return r < 0 ? r : lookups->failure;
    }
    return error_memory(&chunk->error);
}

static int deliver(struct reader *reader, struct chunk *chunk, struct error *error)
{
    struct join *join = join_of(reader);
    struct lookups *lookups = chunk->work;
    int r = version_check(join->version, error);

    join->counts.lookups += chunk->rows;
    join->counts.misses += lookups->misses;
    join->counts.unparsed += lookups->unparsed;
    chunk->rows = lookups->misses = lookups->unparsed = 0;
    return r < 0 ? r : write_out(join, buffer_span(&chunk->output), error);
}

/* A miss is an answer like any other, so nothing else would show that a file was misread. */
static int end_table(struct reader *reader, const struct file_table *table,
                     UNUSED struct error *error)
{
    const struct join *join = join_of(reader);
    uint64_t lookups = join->counts.lookups, unparsed = join->counts.unparsed;

    if (2 * unparsed > lookups)
        source_warn(&reader->source,
                    "%" PRIu64 " of %" PRIu64 " keys are absent or do not parse, and so missed%s%s",
                    unparsed, lookups, join->plan.advice ? ": " : "", join->plan.advice ?: "");
    else if (join->counts.misses == lookups && join->plan.advice && !join->plan.has_second)
        source_warn(table->source, "every key missed: %s", join->plan.advice);
    return 0;
}

static void free_work(struct chunk *chunk)
{
    lookups_free(chunk->work);
}

static const struct row_handler handler = {
    .most_chunk = 128 * KIB,
    .growth = 3,
    .open = open_table,
    .parse = parse,
    .deliver = deliver,
    .end = end_table,
    .free_work = free_work,
};

static int find_index(struct source *source, const char *name, struct error *error)
{
    const struct schema *schema = source->schema;

    for (size_t i = 0; i < schema->part_count + schema->value_count; i++) {
        const struct column *column = schema_shown(schema, i);

        if (strcmp(column->name, name) == 0 ||
            (!source->by && spelling_alike(span_of(column->name), span_of(name))))
            source->by = column;
    }
    if (!source->by)
        return error_set(error, -EINVAL, "the dictionary has no column %s to ask by",
                         excerpt(span_of(name)).text);
    if (!source->by->indexed)
        return error_set(error, -EINVAL, "asking by %s needs its `index` in the schema",
                         excerpt(span_of(name)).text);
    return 0;
}

static int join_start(struct join *join, struct error *error)
{
    struct source *source = &join->reader.source;
    TURN(&join->grant);
    int r = reader_set_name(&join->reader, span_of(join->options.file_name), error);

    if (r == 0)
        r = reading_init(&source->load_reading, source->schema, error);
    if (r == 0 && join->options.by)
        r = find_index(source, join->options.by, error);
    if (r < 0)
        return r;
    if (join->options.header != CHOICE_AUTO)
        source->name.header = join->options.header;
    source->reading.rows_path = source->load_reading.rows_path;
    return plan_init(&join->plan, source, &join->options, error);
}

int join_new(struct version *version, const struct join_options *options, struct pool *pool,
             struct budget *work, struct join **result, struct error *error)
{
    CLEANUP(join_freep) struct join *join = malloc(sizeof(*join));

    if (!join)
        return error_memory(error);
    *join = (struct join){
        .options = *options,
        .grant = GRANT(work),
        .version = version_ref(version),
        .reader = {.handler = &handler, .pool = pool},
    };
    join->reader.source = (struct source){
        .purpose = options->purpose,
        .schema = schema_ref(version->schema),
        .reading = {.delimiter_kind = options->delimiter_kind, .delimiter = options->delimiter},
        .on = options->on,
        .on_count = options->on_count,
        .grant = &join->grant,
        .row_limit = limit_row_size(work->limit),
        .note = options->note,
        .context = options->context,
    };

    int r = join_start(join, error);

    if (r == 0)
        *result = TAKE(join);
    return r;
}

void join_free(struct join *join)
{
    if (!join)
        return;
    reader_close(&join->reader);
    plan_free(&join->plan);
    grant_return_share(&join->grant);
    schema_unref(join->reader.source.schema);
    version_unref(join->version);
    free(join);
}

static int first_failure(struct join *join, int r, struct error *error)
{
    return r < 0 ? reader_first_failure(&join->reader, r, error) : 0;
}

int join_write(struct join *join, struct span bytes, struct error *error)
{
    TURN(&join->grant);

    return first_failure(join, reader_write(&join->reader, bytes, error), error);
}

int join_pause(struct join *join, struct error *error)
{
    return reader_pause(&join->reader, error);
}

bool join_knows_format(const struct join *join)
{
    return reader_knows_format(&join->reader);
}

int join_set_version(struct join *join, struct version *version, struct error *error)
{
    if (version == join->version)
        return 0;

    int r = reader_flush(&join->reader, error);

    if (r < 0)
        return r;
    if (!schema_same_shape(version->schema, join->plan.schema))
        return error_set(error, -EBUSY, "the dictionary's columns have changed");

    const struct column *by = join->reader.source.by;

    if (by && !version->schema->columns[by - join->plan.schema->columns].indexed)
        return error_set(error, -EBUSY, "the index of %s has been dropped",
                         excerpt(span_of(by->name)).text);
    version_unref(join->version);
    join->version = version_ref(version);
    return 0;
}

int join_end(struct join *join, struct error *error)
{
    TURN(&join->grant);

    return first_failure(join, reader_end(&join->reader, error), error);
}

size_t join_bytes(const struct join *join)
{
    return grant_held(&join->grant);
}

const struct join_counts *join_counts(const struct join *join)
{
    return &join->counts;
}
