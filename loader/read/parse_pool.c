#include "loader/read/parse_pool.h"

#include <inttypes.h>

#include "loader/read/doubt.h"
#include "loader/read/pipeline.h"

#define LEAST_CHUNK (16 * KIB)
#define CHUNKS_PER_THREAD 4
#define SKIPS_LOGGED 100

struct parse_pool {
    struct reader *reader;
    const struct file_table *table;
    struct pipeline *pipeline;
    size_t chunk_size;

    uint64_t rowless; /* bytes delivered since the last row */
    uint64_t rowless_line;
    unsigned skips_logged;
    _Atomic unsigned doubts_told;

    size_t depth;
    struct chunk chunks[];
};

size_t parse_pool_chunk_size(const struct reader *reader)
{
    size_t size =
        CLAMP(grant_share(reader->source.grant) / 64, LEAST_CHUNK, reader->handler->most_chunk);

    return MIN(size, reader->source.row_limit);
}

static void parse(struct parse_pool *parsers, struct chunk *chunk)
{
    chunk->status = parsers->reader->handler->parse(parsers->reader, parsers->table, chunk);
}

static void work(void *context, size_t index)
{
    struct parse_pool *parsers = context;
    struct chunk *chunk = &parsers->chunks[index];

    doubts_find(parsers->table, chunk, parsers->doubts_told);
    parse(parsers, chunk);
}

static int pass_on(struct parse_pool *parsers, struct chunk *chunk, struct error *error)
{
    int r = parsers->reader->handler->deliver(parsers->reader, chunk, error);

    /* A buffer that one huge row has stretched does not stay so. */
    if (chunk->output.capacity > 2 * chunk->output_most)
        buffer_free(&chunk->output);
    buffer_clear(&chunk->output);
    return r;
}

/* Skips a chunk's bad row, or fails for it once the rows before it have been delivered. */
static int judge_failure(struct parse_pool *parsers, struct chunk *chunk, struct error *error)
{
    struct reader *reader = parsers->reader;

    if (chunk->status != -EBADMSG && chunk->status != READ_BROKEN) {
        *error = chunk->error;
        return chunk->status;
    }

    uint64_t line = chunk_line(chunk, chunk->place);

    if (chunk->status == READ_BROKEN || !reader->source.reading.skip_bad_rows)
        return pass_on(parsers, chunk, error)
                   ?: error_set(error, -EBADMSG, "line %" PRIu64 ": %s", line,
                                chunk->error.message);
    reader->skipped++;
    if (parsers->skips_logged < SKIPS_LOGGED) {
        parsers->skips_logged++;
        source_warn(&reader->source, "skipped line %" PRIu64 ": %s", line, chunk->error.message);
    }
    return 0;
}

/* A few compressed bytes can stand for blank lines without end, so these count as one long row. */
static int check_rowless(struct parse_pool *parsers, struct chunk *chunk, struct error *error)
{
    struct span text = buffer_span(&chunk->text), filled = chunk->filled;
    size_t row_limit = parsers->reader->source.row_limit;

    if (parsers->rowless == 0)
        parsers->rowless_line = chunk_line(chunk, text.data);
    parsers->rowless += filled.data ? (size_t)(filled.data - text.data) : text.size;
    if (parsers->rowless > row_limit)
        return error_set(error, -EBADMSG,
                         "line %" PRIu64
                         ": blank lines and comments go on past the limit of %zu KiB",
                         parsers->rowless_line, row_limit / KIB);
    if (!filled.data)
        return 0;
    parsers->rowless = (size_t)(text.data + text.size - (filled.data + filled.size));
    if (parsers->rowless > 0)
        parsers->rowless_line = chunk_line(chunk, filled.data + filled.size);
    return 0;
}

static void chunk_free(const struct parse_pool *parsers, struct chunk *chunk)
{
    if (chunk->work)
        parsers->reader->handler->free_work(chunk);
    chunk->work = NULL;
    buffer_free(&chunk->text);
    buffer_free(&chunk->output);
    arena_free(&chunk->scratch);
    json_object_free(&chunk->object);
}

static int deliver(void *context, size_t index, struct error *error)
{
    struct parse_pool *parsers = context;
    struct chunk *chunk = &parsers->chunks[index];
    int r = 0;

    chunk->in_turn = true;
    while (r == 0 && chunk->status != 0) {
        r = chunk->status == READ_AGAIN ? pass_on(parsers, chunk, error)
                                        : judge_failure(parsers, chunk, error);
        if (r == 0)
            parse(parsers, chunk);
    }
    parsers->doubts_told = doubts_tell(&parsers->reader->source, chunk, parsers->doubts_told);
    parsers->reader->skipped += chunk->skipped;
    if (r == 0)
        r = check_rowless(parsers, chunk, error);
    if (r == 0)
        r = pass_on(parsers, chunk, error);
    if (chunk->text.capacity > 2 * parsers->chunk_size)
        chunk_free(parsers, chunk);
    return r;
}

int parse_pool_new(struct reader *reader, const struct file_table *table,
                   struct parse_pool **result, struct error *error)
{
    static const struct pipeline_stages stages = {work, deliver};
    struct grant *grant = reader->source.grant;
    size_t chunk_size = parse_pool_chunk_size(reader), threads = pool_threads(reader->pool);
    size_t output_most = reader->handler->growth * chunk_size;

    /*
     * A chunk costs about twice its output. The chunks get half the share, less the text that is
     * gathering.
     */
    size_t affordable = grant_share(grant) / 2 / (2 * output_most);
    size_t useful = threads == 1 ? 1 : MIN(CHUNKS_PER_THREAD * threads, PIPELINE_MOST_DEPTH);
    size_t depth = CLAMP(affordable, 2, useful + 1) - 1;
    struct parse_pool *parsers = malloc(sizeof(*parsers) + depth * sizeof(parsers->chunks[0]));

    if (!parsers)
        return error_memory(error);
    *parsers = (struct parse_pool){reader, table, .chunk_size = chunk_size, .depth = depth};
    for (size_t i = 0; i < depth; i++)
        parsers->chunks[i] = (struct chunk){
            .text.grant = grant,
            .scratch.grant = grant,
            .object.list.grant = grant,
            .output.grant = grant,
            .output_most = output_most,
        };
    if (pipeline_new(reader->pool, depth, &stages, parsers, &parsers->pipeline) < 0) {
        parse_pool_free(parsers);
        return error_memory(error);
    }
    *result = parsers;
    return 0;
}

void parse_pool_trim(struct parse_pool *parsers)
{
    for (size_t i = 0; i < parsers->depth; i++)
        chunk_free(parsers, &parsers->chunks[i]);
}

void parse_pool_free(struct parse_pool *parsers)
{
    if (!parsers)
        return;
    pipeline_free(parsers->pipeline);
    parse_pool_trim(parsers);
    free(parsers);
}

static void chunk_begin(struct chunk *chunk, uint64_t line, bool last)
{
    chunk->text.data[chunk->text.size] = '\n';
    chunk->rest = buffer_span(&chunk->text);
    chunk->counted = chunk->place = chunk->rest.data;
    chunk->filled = (struct span){NULL, 0};
    chunk->line = line;
    chunk->last = last;
    chunk->in_turn = chunk->closed = false;
    chunk->skipped = 0;
    memset(chunk->doubts, 0, sizeof(chunk->doubts));
}

int parse_pool_submit(struct parse_pool *parsers, struct buffer *text, size_t size, uint64_t line,
                      bool last, struct error *error)
{
    int index = pipeline_vacancy(parsers->pipeline, error);

    if (index < 0)
        return index;

    /* The buffers change places, so that only the unfinished row is copied. */
    struct chunk *chunk = &parsers->chunks[index];
    struct buffer spare = chunk->text;
    bool oversize = size > 2 * parsers->chunk_size;

    buffer_clear(&spare);
    buffer_put(&spare, span_from(buffer_span(text), size));
    if (spare.failed) {
        chunk->text = spare;
        return error_memory(error);
    }
    chunk->text = *text;
    chunk->text.size = size;
    *text = spare;
    chunk_begin(chunk, line, last);

    /* A small chunk is not worth waking a thread, and several large ones would not fit. */
    pipeline_submit(parsers->pipeline, !last && !oversize && size > parsers->chunk_size / 2);
    return oversize ? parse_pool_drain(parsers, error) : 0;
}

int parse_pool_drain(struct parse_pool *parsers, struct error *error)
{
    return pipeline_drain(parsers->pipeline, error);
}
