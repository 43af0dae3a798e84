#include "loader/read/parse_pool.h"

#include <inttypes.h>

#include "loader/read/pipeline.h"

/* A chunk and its records should stay in a core's own cache. */
#define CHUNK_MOST (256 * KIB)
#define CHUNK_LEAST (16 * KIB)

/* A chunk with its records and scratch takes about this many times the size of its text. */
#define CHUNK_GROWTH 4

#define CHUNKS_PER_THREAD 4
#define SKIPS_LOGGED 100

struct parse_pool {
    struct intake *intake;
    const struct format *format;
    void *state;
    struct pipeline *pipeline;
    size_t chunk_size;

    uint64_t rowless; /* bytes delivered since the last row */
    uint64_t rowless_line;
    bool told_of_encoding;

    size_t depth;
    struct chunk chunks[];
};

size_t parse_pool_chunk_size(struct intake *intake)
{
    size_t size = CLAMP(grant_share(&intake->grant) / 64, CHUNK_LEAST, CHUNK_MOST);

    return MIN(size, intake->row_limit);
}

int format_refuse_long_row(const struct intake *intake, struct span row, struct error *error)
{
    return error_set(error, FORMAT_BROKEN,
                     "the row %s is longer than the limit of %zu KiB (16 MiB, or a sixteenth of "
                     "work_mem)%s",
                     excerpt(row).text, intake->row_limit / KIB,
                     memchr(row.data, '"', row.size) ? "; perhaps a quote never closes" : "");
}

static void work(void *context, size_t slot)
{
    struct parse_pool *parsers = context;
    struct chunk *chunk = &parsers->chunks[slot];

    chunk->utf8_size = utf8_valid_size(chunk->rest);
    chunk->status = parsers->format->parse(parsers->state, parsers->intake, chunk);
}

static int add_records(struct parse_pool *parsers, struct chunk *chunk, struct error *error)
{
    int r = intake_add(parsers->intake, buffer_span(&chunk->records), chunk->rows, error);

    chunk->rows = 0;
    buffer_clear(&chunk->records);
    arena_clear(&chunk->scratch);
    return r;
}

/* Fails the load for the chunk's failure, or skips its bad row. */
static int judge_failure(struct intake *intake, struct chunk *chunk, struct error *error)
{
    if (chunk->status != -EBADMSG && chunk->status != FORMAT_BROKEN) {
        *error = chunk->error;
        return chunk->status;
    }

    uint64_t line = chunk_line(chunk, chunk->place);

    if (chunk->status == FORMAT_BROKEN || !intake->reading.skip_bad_rows)
        return error_set(error, -EBADMSG, "line %" PRIu64 ": %s", line, chunk->error.message);
    if (++intake->skipped <= SKIPS_LOGGED)
        intake_note(intake, "skipped line %" PRIu64 ": %s", line, chunk->error.message);
    return 0;
}

/* A few compressed bytes can stand for blank lines without end, so these count as one long row. */
static int check_rowless(struct parse_pool *parsers, struct chunk *chunk, struct error *error)
{
    struct span text = buffer_span(&chunk->text), filled = chunk->filled;

    if (parsers->rowless == 0)
        parsers->rowless_line = chunk_line(chunk, text.data);
    parsers->rowless += filled.data ? (size_t)(filled.data - text.data) : text.size;
    if (parsers->rowless > parsers->intake->row_limit)
        return error_set(error, -EBADMSG,
                         "line %" PRIu64
                         ": blank lines and comments go on past the limit of %zu KiB",
                         parsers->rowless_line, parsers->intake->row_limit / KIB);
    if (!filled.data)
        return 0;
    parsers->rowless = (size_t)(text.data + text.size - (filled.data + filled.size));
    if (parsers->rowless > 0)
        parsers->rowless_line = chunk_line(chunk, filled.data + filled.size);
    return 0;
}

static void check_encoding(struct parse_pool *parsers, struct chunk *chunk)
{
    if (chunk->utf8_size == chunk->text.size || parsers->told_of_encoding)
        return;
    parsers->told_of_encoding = true;
    intake_note(parsers->intake,
                "line %" PRIu64 " is not UTF-8. Its bytes are kept, but JSON shows them as U+FFFD; "
                "a setting such as `encoding windows-1252` would convert them",
                chunk_line(chunk, chunk->text.data + chunk->utf8_size));
}

static void chunk_free(struct chunk *chunk)
{
    buffer_free(&chunk->text);
    buffer_free(&chunk->records);
    arena_free(&chunk->scratch);
}

static int deliver(void *context, size_t slot, struct error *error)
{
    struct parse_pool *parsers = context;
    struct chunk *chunk = &parsers->chunks[slot];
    int r = 0;

    check_encoding(parsers, chunk);
    chunk->in_turn = true;
    while (r == 0 && chunk->status != 0) {
        if (chunk->status != FORMAT_AGAIN)
            r = judge_failure(parsers->intake, chunk, error);
        if (r == 0 && chunk_is_full(chunk))
            r = add_records(parsers, chunk, error);
        if (r == 0)
            chunk->status = parsers->format->parse(parsers->state, parsers->intake, chunk);
    }
    if (r == 0)
        r = check_rowless(parsers, chunk, error);
    if (r == 0)
        r = add_records(parsers, chunk, error);
    if (chunk->text.capacity > 2 * parsers->chunk_size)
        chunk_free(chunk);
    return r;
}

int parse_pool_new(struct intake *intake, const struct format *format, void *state,
                   struct parse_pool **result, struct error *error)
{
    static const struct pipeline_stages stages = {work, deliver};
    struct pool *pool = dictionary_engine(intake->dictionary)->pool;
    size_t chunk_size = parse_pool_chunk_size(intake), threads = pool_threads(pool);
    size_t affordable = grant_share(&intake->grant) / 2 / (CHUNK_GROWTH * chunk_size) - 1;
    size_t useful = threads == 1 ? 1 : MIN(CHUNKS_PER_THREAD * threads, PIPELINE_MOST_DEPTH);
    size_t depth = CLAMP(affordable, 1, useful);
    struct parse_pool *parsers = malloc(sizeof(*parsers) + depth * sizeof(parsers->chunks[0]));

    if (!parsers)
        return error_memory(error);
    *parsers = (struct parse_pool){intake, format, state, .chunk_size = chunk_size, .depth = depth};
    for (size_t i = 0; i < depth; i++)
        parsers->chunks[i] = (struct chunk){
            .text.grant = &intake->grant,
            .records.grant = &intake->grant,
            .scratch.grant = &intake->grant,
            .records_most = 2 * chunk_size,
        };
    if (pipeline_new(pool, depth, &stages, parsers, &parsers->pipeline) < 0) {
        parse_pool_free(parsers);
        return error_memory(error);
    }
    *result = parsers;
    return 0;
}

void parse_pool_free(struct parse_pool *parsers)
{
    if (!parsers)
        return;
    pipeline_free(parsers->pipeline);
    for (size_t i = 0; i < parsers->depth; i++)
        chunk_free(&parsers->chunks[i]);
    free(parsers);
}

int parse_pool_submit(struct parse_pool *parsers, struct buffer *text, size_t size, uint64_t line,
                      bool last, struct error *error)
{
    int slot = pipeline_slot(parsers->pipeline, error);

    if (slot < 0)
        return slot;

    /* The buffers change places, so that only the unfinished row is copied. */
    struct chunk *chunk = &parsers->chunks[slot];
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

    chunk->rest = buffer_span(&chunk->text);
    chunk->counted = chunk->place = chunk->rest.data;
    chunk->filled = (struct span){NULL, 0};
    chunk->line = line;
    chunk->last = last;
    chunk->in_turn = chunk->closed = false;

    /* A small chunk is not worth waking a thread, and several large ones would not fit. */
    pipeline_submit(parsers->pipeline, !last && !oversize && size > parsers->chunk_size / 2);
    return oversize ? parse_pool_drain(parsers, error) : 0;
}

int parse_pool_drain(struct parse_pool *parsers, struct error *error)
{
    return pipeline_drain(parsers->pipeline, error);
}
