/*
 * The writer's thread cuts the input into chunks of whole lines, any thread answers a chunk, and
 * the pipeline hands the answers over in order.
 *
 * A few short keys can ask for any amount of output. So a chunk's work stops when its buffer is
 * full, and its delivery, which can empty the buffer, does the rest.
 */
#include "loader/query.h"

#include "dict/limit.h"
#include "loader/answer.h"
#include "loader/pipeline.h"
#include "loader/question.h"

#define LEAST_CHUNK (32 * KIB)
#define MOST_CHUNK (128 * KIB)

/* A chunk's answers may take this many times its size, and all its buffers twice as much. */
#define ANSWER_GROWTH 3
#define CHUNK_COST (2 * ANSWER_GROWTH)

/* The chunks of a 1 MiB write, so that the pool answers one write while the next arrives. */
#define LEAST_DEPTH 8

struct chunk {
    struct buffer input, output, texts;
    struct sheet sheet;
    size_t answered; /* of the sheet's lines */
    uint64_t lookups, misses;
    int failure;
    struct error error;
};

/* What a query holds until its input ends. */
struct inquiry {
    struct answer *answer;
    struct dictionary *dictionary;
    struct version *version;
    struct grant grant;
    struct question question;
    struct pipeline *pipeline;

    struct buffer input; /* not yet in a chunk */
    size_t cut_at;       /* the size of `input` at which to look for whole lines */
    size_t chunk_size, line_limit;
    bool opened;
    uint64_t lines_delivered;
    struct chunk *chunks[PIPELINE_MOST_DEPTH]; /* each made on first use */
};

struct query {
    struct answer answer;
    struct inquiry *inquiry;
    int failure;
    struct error error;
};

static int chunk_look_up(const struct inquiry *inquiry, struct chunk *chunk)
{
    struct sheet *sheet = &chunk->sheet;
    size_t misses = 0;

    arena_clear(&sheet->scratch);
    sheet->count = chunk->answered = 0;

    int r = inquiry->question.format->read(&inquiry->question, sheet, &chunk->error);

    if (r == 0)
        r = version_lookup(inquiry->version, sheet->probes, sheet->count, sheet->hits,
                           &chunk->error);
    for (size_t i = 0; r == 0 && i < sheet->count; i++)
        misses += !sheet->hits[i].shard;
    chunk->lookups += sheet->count;
    chunk->misses += misses;
    return r;
}

static bool chunk_is_done(const struct chunk *chunk)
{
    return chunk->answered == chunk->sheet.count && chunk->sheet.rest.size == 0;
}

static void work(void *context, size_t slot)
{
    const struct inquiry *inquiry = context;
    struct chunk *chunk = inquiry->chunks[slot];
    size_t enough = ANSWER_GROWTH * inquiry->chunk_size;

    while (!chunk->failure && !chunk_is_done(chunk) && chunk->output.size < enough) {
        if (chunk->answered == chunk->sheet.count)
            chunk->failure = chunk_look_up(inquiry, chunk);
        else
            chunk->answered = question_answer(&inquiry->question, &chunk->sheet, chunk->answered,
                                              enough, &chunk->output);
        if (chunk->output.failed)
            chunk->failure = error_memory(&chunk->error);
    }
}

/* A buffer that one huge row has stretched does not stay so. */
static void recycle(const struct inquiry *inquiry, struct buffer *buffer)
{
    if (buffer->capacity > CHUNK_COST * inquiry->chunk_size)
        buffer_free(buffer);
    buffer_clear(buffer);
}

static int pass_on(struct inquiry *inquiry, struct chunk *chunk, struct error *error)
{
    if (chunk->failure) {
        *error = chunk->error;
        if (chunk->failure != -EBADMSG)
            return chunk->failure;
        return error_prefix(error, -EBADMSG, "line %ju: ",
                            (uintmax_t)(inquiry->lines_delivered + chunk->sheet.lines_read + 1));
    }

    int r = version_check(inquiry->version, error);

    if (r == 0)
        r = answer_append(inquiry->answer, buffer_span(&chunk->output), error);
    recycle(inquiry, &chunk->output);
    return r;
}

static int deliver(void *context, size_t slot, struct error *error)
{
    struct inquiry *inquiry = context;
    struct chunk *chunk = inquiry->chunks[slot];
    struct dictionary_counters *counters = dictionary_counters(inquiry->dictionary);
    int r;

    while ((r = pass_on(inquiry, chunk, error)) == 0 && !chunk_is_done(chunk))
        work(inquiry, slot);
    counters->lookups += chunk->lookups;
    counters->misses += chunk->misses;
    inquiry->lines_delivered += chunk->sheet.lines_read;
    chunk->lookups = chunk->misses = chunk->sheet.lines_read = 0;
    recycle(inquiry, &chunk->input);
    return r;
}

static void chunk_free(struct chunk *chunk, struct grant *grant)
{
    if (!chunk)
        return;
    buffer_free(&chunk->input);
    buffer_free(&chunk->output);
    buffer_free(&chunk->texts);
    arena_free(&chunk->sheet.scratch);
    free(chunk);
    grant_release(grant, sizeof(*chunk));
}

static struct chunk *chunk_new(size_t width, struct grant *grant)
{
    if (!grant_charge(grant, sizeof(struct chunk)))
        return NULL;

    struct chunk *chunk = calloc(1, sizeof(*chunk));

    if (!chunk) {
        grant_release(grant, sizeof(*chunk));
        return NULL;
    }
    chunk->input.grant = chunk->output.grant = chunk->texts.grant = grant;
    chunk->sheet.scratch.grant = grant;
    chunk->sheet.texts = buffer_array(&chunk->texts, width, sizeof(struct span));
    return chunk;
}

/* Refuses what is not text, whose every line would quietly miss, and skips a byte order mark. */
static int inquiry_open(struct span *text, struct error *error)
{
    static const struct {
        struct span magic;
        const char *what;
    } foreign[] = {
        {{"\x1f\x8b", 2}, "compressed with gzip"},
        {{"\x28\xb5\x2f\xfd", 4}, "compressed with zstd"},
        {{"\xff\xfe", 2}, "in UTF-16"},
        {{"\xfe\xff", 2}, "in UTF-16"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(foreign); i++)
        if (text->size >= foreign[i].magic.size &&
            memcmp(text->data, foreign[i].magic.data, foreign[i].magic.size) == 0)
            return error_set(error, -EBADMSG, "a query must be plain UTF-8, but this one is %s",
                             foreign[i].what);
    if (text->size >= 3 && memcmp(text->data, "\xef\xbb\xbf", 3) == 0)
        *text = span_from(*text, 3);
    return 0;
}

/* Makes a chunk of the first `size` bytes of the input. */
static int submit(struct inquiry *inquiry, size_t size, bool share, struct error *error)
{
    int slot = pipeline_slot(inquiry->pipeline, error);

    if (slot < 0)
        return slot;
    if (!inquiry->chunks[slot])
        inquiry->chunks[slot] = chunk_new(inquiry->question.width, &inquiry->grant);

    struct chunk *chunk = inquiry->chunks[slot];

    if (!chunk || !chunk->sheet.texts)
        return error_memory(error);

    struct buffer full = inquiry->input;

    inquiry->input = chunk->input;
    chunk->input = full;
    chunk->sheet.rest = (struct span){full.data, size};
    buffer_put(&inquiry->input, span_from(buffer_span(&full), size));

    int r = inquiry->opened ? 0 : inquiry_open(&chunk->sheet.rest, error);

    inquiry->opened = true;
    if (r == 0)
        pipeline_submit(inquiry->pipeline, share);
    return r;
}

static int refuse_unended(struct inquiry *inquiry, const char *cause, struct error *error)
{
    int r = pipeline_drain(inquiry->pipeline, error);

    if (r < 0)
        return r;
    return error_set(error, -EBADMSG, "line %ju: %s %s", (uintmax_t)inquiry->lines_delivered + 1,
                     excerpt(buffer_span(&inquiry->input)).text, cause);
}

static int cut(struct inquiry *inquiry, struct error *error)
{
    size_t size = inquiry->input.size;
    size_t whole = inquiry->question.format->whole(buffer_span(&inquiry->input));

    if (whole == 0 && size > inquiry->line_limit)
        return refuse_unended(inquiry, "is longer than the limit of a row", error);

    /* Doubling keeps the searches of one long line linear in its length. */
    inquiry->cut_at = MIN(MAX(2 * (size - whole), inquiry->chunk_size), inquiry->line_limit + 1);
    return whole ? submit(inquiry, whole, true, error) : 0;
}

static int inquiry_write(struct inquiry *inquiry, struct span bytes, struct error *error)
{
    int r = 0;

    while (r == 0 && bytes.size > 0) {
        size_t size = MIN(bytes.size, inquiry->cut_at - inquiry->input.size);

        buffer_put(&inquiry->input, (struct span){bytes.data, size});
        bytes = span_from(bytes, size);
        if (inquiry->input.failed)
            r = error_memory(error);
        else if (inquiry->input.size == inquiry->cut_at)
            r = cut(inquiry, error);
    }
    return r;
}

static int inquiry_end(struct inquiry *inquiry, struct error *error)
{
    struct buffer *input = &inquiry->input;

    if (input->size > 0 && input->data[input->size - 1] != '\n')
        buffer_put_byte(input, '\n');
    if (input->failed)
        return error_memory(error);

    size_t whole = inquiry->question.format->whole(buffer_span(input));
    int r = whole ? submit(inquiry, whole, false, error) : 0;

    if (r == 0 && (input->size > 0 || input->failed))
        return refuse_unended(inquiry, "has a quote that never closes", error);
    return r < 0 ? r : pipeline_drain(inquiry->pipeline, error);
}

static void inquiry_free(struct inquiry *inquiry)
{
    if (!inquiry)
        return;
    pipeline_free(inquiry->pipeline);
    for (size_t i = 0; i < ARRAY_SIZE(inquiry->chunks); i++)
        chunk_free(inquiry->chunks[i], &inquiry->grant);
    buffer_free(&inquiry->input);
    question_free(&inquiry->question);
    grant_unreserve(&inquiry->grant);
    version_unref(inquiry->version);
    dictionary_unref(inquiry->dictionary);
    free(inquiry);
}

static int inquiry_start(struct inquiry *inquiry, const char *file_name, struct error *error)
{
    static const struct pipeline_stages stages = {.work = work, .deliver = deliver};
    struct engine *engine = dictionary_engine(inquiry->dictionary);
    int r = dictionary_pin(inquiry->dictionary, &inquiry->version, error);

    if (r == 0)
        r = grant_reserve(&inquiry->grant, error);
    if (r == 0)
        r = question_init(&inquiry->question, inquiry->version->schema, file_name, &inquiry->grant,
                          error);
    if (r < 0)
        return r;

    /* The input that is being gathered, and the sheets, take the share of one more chunk. */
    size_t room = inquiry->grant.reserved / CHUNK_COST;
    size_t depth = CLAMP(2 * pool_threads(engine->pool), LEAST_DEPTH, PIPELINE_MOST_DEPTH);

    depth = MIN(depth, room / LEAST_CHUNK - 1);
    inquiry->cut_at = inquiry->chunk_size = MIN(room / (depth + 1), MOST_CHUNK);
    inquiry->line_limit = limit_row_size(engine->work.limit);
    r = pipeline_new(engine->pool, depth, &stages, inquiry, &inquiry->pipeline);
    return r < 0 ? error_memory(error) : 0;
}

int query_new(struct dictionary *dictionary, const char *file_name, struct query **result,
              struct error *error)
{
    CLEANUP(query_freep) struct query *query = calloc(1, sizeof(*query));
    struct engine *engine = dictionary_engine(dictionary);

    if (!query)
        return error_memory(error);
    answer_init(&query->answer, engine);
    query->inquiry = malloc(sizeof(*query->inquiry));
    if (!query->inquiry)
        return error_memory(error);
    *query->inquiry = (struct inquiry){
        .answer = &query->answer,
        .dictionary = dictionary_ref(dictionary),
        .grant = GRANT(&engine->work),
        .input.grant = &query->inquiry->grant,
    };

    int r = inquiry_start(query->inquiry, file_name, error);

    if (r == 0)
        *result = TAKE(query);
    return r;
}

void query_free(struct query *query)
{
    if (!query)
        return;
    inquiry_free(query->inquiry);
    answer_free(&query->answer);
    free(query);
}

/* A query that has failed holds nothing but its message. */
static int report(struct query *query, struct error *error)
{
    if (query->failure) {
        inquiry_free(TAKE(query->inquiry));
        answer_free(&query->answer);
        *error = query->error;
    }
    return query->failure;
}

int query_write(struct query *query, struct span bytes, struct error *error)
{
    if (query->inquiry)
        query->failure = inquiry_write(query->inquiry, bytes, &query->error);
    else if (!query->failure)
        return error_set(error, -EPERM, "the query has already been answered");
    return report(query, error);
}

int query_end(struct query *query, struct error *error)
{
    if (query->inquiry) {
        query->failure = inquiry_end(query->inquiry, &query->error);
        inquiry_free(TAKE(query->inquiry));
        answer_trim(&query->answer);
    }
    return report(query, error);
}

uint64_t query_size(const struct query *query)
{
    return query->answer.size;
}

int query_read(const struct query *query, uint64_t offset, size_t size, struct buffer *out,
               struct error *error)
{
    return answer_read(&query->answer, offset, size, out, error);
}
