#include "loader/query/query_chunk.h"

struct query_chunk *query_chunk_new(const struct question *question, struct grant *grant)
{
    if (!grant_charge(grant, sizeof(struct query_chunk)))
        return NULL;

    struct query_chunk *chunk = calloc(1, sizeof(*chunk));

    if (!chunk) {
        grant_release(grant, sizeof(*chunk));
        return NULL;
    }
    chunk->input.grant = chunk->output.grant = chunk->texts.grant = grant;
    chunk->sheet.scratch.grant = grant;
    chunk->sheet.object = json_object_init(grant);
    chunk->sheet.texts =
        buffer_array(&chunk->texts, question->width + question->row_width, sizeof(struct span));
    if (!chunk->sheet.texts)
        query_chunk_free(TAKE(chunk));
    return chunk;
}

void query_chunk_free(struct query_chunk *chunk)
{
    if (!chunk)
        return;
    buffer_free(&chunk->input);
    buffer_free(&chunk->output);
    buffer_free(&chunk->texts);
    arena_free(&chunk->sheet.scratch);
    json_object_free(&chunk->sheet.object);
    grant_release(chunk->input.grant, sizeof(*chunk));
    free(chunk);
}

static int look_up_sheet(struct query_chunk *chunk, const struct question *question,
                         const struct version *version)
{
    struct sheet *sheet = &chunk->sheet;
    size_t misses = 0;

    arena_clear(&sheet->scratch);
    sheet->count = chunk->answered = 0;

    int r = question->format->read(question, sheet, &chunk->error);

    if (r == 0)
        r = version_lookup(version, sheet->probes, sheet->count, sheet->hits, &chunk->error);
    if (r < 0)
        return r;
    if (question->keep_hits && question->schema->value_count > 0)
        hits_values(sheet->hits, sheet->count, question->schema->values[0]->slot, sheet->firsts, 1,
                    &sheet->scratch);
    if (sheet->scratch.failed)
        return error_memory(&chunk->error);
    for (size_t i = 0; i < sheet->count; i++)
        misses += !sheet->hits[i].shard;
    chunk->lookups += sheet->count;
    chunk->misses += misses;
    return 0;
}

void query_chunk_work(struct query_chunk *chunk, const struct question *question,
                      const struct version *version, size_t enough)
{
    while (!chunk->failure && !query_chunk_is_done(chunk)) {
        if (chunk->output.size >= enough)
            return;
        if (chunk->answered == chunk->sheet.count)
            chunk->failure = look_up_sheet(chunk, question, version);
        else
            chunk->answered =
                question_answer(question, &chunk->sheet, chunk->answered, enough, &chunk->output);
        if (chunk->output.failed)
            chunk->failure = error_memory(&chunk->error);
    }
    chunk->lines = scan_count_lines(span_between(chunk->input.data, chunk->sheet.rest.data));
}
