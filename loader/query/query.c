/*
 * The writer's thread cuts the input into chunks of whole lines, any thread answers a chunk, and
 * the pipeline hands the answers over in order.
 *
 * Work on a chunk stops when its output is full. Its delivery, which can empty that, does the rest.
 */
#include "loader/query/query.h"

#include <inttypes.h>

#include "dict/base/limit.h"
#include "loader/query/answer.h"
#include "loader/query/query_chunk.h"
#include "loader/read/pipeline.h"

#define LEAST_CHUNK (32 * KIB)
#define MOST_CHUNK (128 * KIB)

/* A chunk's answers may take this many times its size, and all its buffers twice as much. */
#define ANSWER_GROWTH ((size_t)3)
#define CHUNK_COST (2 * ANSWER_GROWTH)

/* The chunks of a 1 MiB write, so that the pool answers one write while the next arrives. */
#define LEAST_DEPTH 8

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
    struct query_chunk *chunks[PIPELINE_MOST_DEPTH]; /* each made on first use */
};

struct query {
    struct answer answer;
    struct inquiry *inquiry;
    int failure;
    struct error error;
};

static void work(void *context, size_t slot)
{
    const struct inquiry *inquiry = context;

    query_chunk_work(inquiry->chunks[slot], &inquiry->question, inquiry->version,
                     ANSWER_GROWTH * inquiry->chunk_size);
}

/* Puts the place in front of the message, if the input is at fault. */
static int blame_line(int code, uint64_t lines_before, struct error *error)
{
    if (code != -EBADMSG)
        return code;
    return error_prefix(error, code, "line %" PRIu64 ": ", lines_before + 1);
}

/* A buffer that one huge row has stretched does not stay so. */
static void recycle(const struct inquiry *inquiry, struct buffer *buffer)
{
    if (buffer->capacity > CHUNK_COST * inquiry->chunk_size)
        buffer_free(buffer);
    buffer_clear(buffer);
}

static int pass_on(struct inquiry *inquiry, struct query_chunk *chunk, struct error *error)
{
    if (chunk->failure) {
        *error = chunk->error;
        return blame_line(chunk->failure, inquiry->lines_delivered + chunk->lines, error);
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
    struct query_chunk *chunk = inquiry->chunks[slot];
    struct dictionary_counters *counters = dictionary_counters(inquiry->dictionary);
    int r;

    while ((r = pass_on(inquiry, chunk, error)) == 0 && !query_chunk_is_done(chunk))
        work(inquiry, slot);
    counters->lookups += chunk->lookups;
    counters->misses += chunk->misses;
    inquiry->lines_delivered += chunk->lines;
    chunk->lookups = chunk->misses = 0;
    recycle(inquiry, &chunk->input);
    return r;
}

/* Makes a chunk of the first `size` bytes of the input. */
static int submit(struct inquiry *inquiry, size_t size, bool share, struct error *error)
{
    int slot = pipeline_slot(inquiry->pipeline, error);

    if (slot < 0)
        return slot;
    if (!inquiry->chunks[slot])
        inquiry->chunks[slot] = query_chunk_new(&inquiry->question, &inquiry->grant);

    struct query_chunk *chunk = inquiry->chunks[slot];

    if (!chunk)
        return error_memory(error);

    struct buffer full = inquiry->input;

    inquiry->input = chunk->input;
    chunk->input = full;
    chunk->sheet.rest = (struct span){full.data, size};
    buffer_put(&inquiry->input, span_from(buffer_span(&full), size));
    pipeline_submit(inquiry->pipeline, share);
    return inquiry->input.failed ? error_memory(error) : 0;
}

/* No chunk is under way yet, so a header's answer comes first. */
static int open_question(struct inquiry *inquiry, struct error *error)
{
    CLEANUP(buffer_free) struct buffer header = {.grant = &inquiry->grant};
    struct span text = buffer_span(&inquiry->input), rest = text;
    int r = question_open(&inquiry->question, &rest, &header, error);

    inquiry->opened = r > 0;
    inquiry->lines_delivered += scan_count_lines(span_between(text.data, rest.data));
    buffer_consume(&inquiry->input, text.size - rest.size);
    if (r < 0)
        return blame_line(r, inquiry->lines_delivered, error);
    return answer_append(inquiry->answer, buffer_span(&header), error);
}

/* Submits the whole lines of the input. */
static int cut(struct inquiry *inquiry, bool last, struct error *error)
{
    int r = inquiry->opened ? 0 : open_question(inquiry, error);
    struct span text = buffer_span(&inquiry->input);

    if (r < 0 || !inquiry->opened)
        return r;

    /* A CR may be the first half of a line's end. */
    text.size -= text.size > 0 && text.data[text.size - 1] == '\r';
    text.size = delimited_whole(&inquiry->question.dialect, text);
    return text.size ? submit(inquiry, text.size, !last, error) : 0;
}

/* An earlier line's failure comes first, and only delivered lines have been counted. */
static int refuse_unended(struct inquiry *inquiry, const char *cause, struct error *error)
{
    int r = pipeline_drain(inquiry->pipeline, error);

    if (r < 0)
        return r;
    r = error_set(error, -EBADMSG, "%s %s", excerpt(buffer_span(&inquiry->input)).text, cause);
    return blame_line(r, inquiry->lines_delivered, error);
}

static int cut_and_plan(struct inquiry *inquiry, struct error *error)
{
    int r = cut(inquiry, false, error);
    size_t unended = inquiry->input.size, most = inquiry->line_limit + strlen("\r\n");

    if (r == 0 && unended >= most)
        return refuse_unended(inquiry,
                              "is longer than a row's limit, which is 16 MiB or a sixteenth of "
                              "work_mem, whichever is less",
                              error);

    /* Doubling keeps the searches of one long line linear in its length. */
    inquiry->cut_at = CLAMP(2 * unended, inquiry->chunk_size, most);
    return r;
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
            r = cut_and_plan(inquiry, error);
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

    int r = cut(inquiry, true, error);

    if (r == 0 && input->size > 0)
        return refuse_unended(inquiry, "has a quote that never closes", error);
    return r < 0 ? r : pipeline_drain(inquiry->pipeline, error);
}

static void inquiry_free(struct inquiry *inquiry)
{
    if (!inquiry)
        return;
    pipeline_free(inquiry->pipeline);
    for (size_t i = 0; i < ARRAY_SIZE(inquiry->chunks); i++)
        query_chunk_free(inquiry->chunks[i]);
    buffer_free(&inquiry->input);
    question_free(&inquiry->question);
    grant_return_share(&inquiry->grant);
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
        r = question_init(&inquiry->question, inquiry->version->schema, file_name, &inquiry->grant,
                          error);
    if (r < 0)
        return r;

    /* The input that is being gathered, and the sheets, take the share of one more chunk. */
    size_t room = grant_share(&inquiry->grant) / CHUNK_COST;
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
