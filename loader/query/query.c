/* A join whose options are in its name, and whose answer is kept to be read. */
#include "loader/query/query.h"

#include <stdio.h>

#include "loader/query/answer.h"
#include "loader/query/join.h"

struct query {
    struct answer answer;
    struct query_log log;
    struct dictionary *dictionary; /* these two until the input ends */
    struct join *join;
    int failure;
    struct error error;
};

static int keep_answer(void *context, struct span bytes, struct error *error)
{
    struct query *query = context;

    return answer_append(&query->answer, bytes, error);
}

static void pass_note(void *context, const char *message)
{
    const struct query *query = context;

    if (query->log.note)
        query->log.note(query->log.context, message);
}

/*
 * The column that follows `.by=` in a name, or NULL. A column's own name may have dots, so the
 * longest that fits is taken. If none does, `room` gets what stands there.
 */
static const char *column_in_name(const struct schema *schema, const char *file_name,
                                  char room[static NAME_MAX + 1])
{
    const char *mark = strcasestr(file_name, ".by="), *found = NULL;
    const char *text = mark ? mark + strlen(".by=") : file_name + strlen("by=");

    if (!mark && strncasecmp(file_name, "by=", strlen("by=")) != 0)
        return NULL;

    size_t longest = strcspn(text, ".");

    snprintf(room, NAME_MAX + 1, "%.*s", (int)longest, text);
    for (size_t i = 0; i < schema->part_count + schema->value_count; i++) {
        const char *name = schema_shown(schema, i)->name;
        size_t size = strlen(name);

        if (size > longest && strncmp(text, name, size) == 0 &&
            (!text[size] || text[size] == '.')) {
            found = name;
            longest = size;
        }
    }
    return found ? found : room;
}

int query_new(struct dictionary *dictionary, struct version *kept, const char *file_name,
              struct query_log log, struct query **result, struct error *error)
{
    CLEANUP(query_freep) struct query *query = calloc(1, sizeof(*query));
    CLEANUP(version_unrefp) struct version *version = NULL;
    struct engine *engine = dictionary_engine(dictionary);
    char by[NAME_MAX + 1];
    struct join_options options = {
        .purpose = PURPOSE_QUERY,
        .file_name = file_name,
        .only_hits = strcasestr(file_name, ".hits"),
        .only_misses = strcasestr(file_name, ".misses"),
        .write = keep_answer,
        .note = pass_note,
        .context = query,
    };

    if (!query)
        return error_memory(error);
    answer_init(&query->answer, engine);
    query->log = log;
    query->dictionary = dictionary_ref(dictionary);
    if (options.only_hits && options.only_misses)
        return error_set(error, -EINVAL, "a query's name cannot have both .hits and .misses");

    if (kept)
        version = version_ref(kept);

    int r = kept ? 0 : dictionary_pin(dictionary, &version, error);

    if (r != 0)
        return r;
    options.by = column_in_name(version->schema, file_name, by);
    r = join_new(version, &options, engine->pool, &engine->work, &query->join, error);
    if (r == 0)
        *result = TAKE(query);
    return r;
}

static void end_join(struct query *query)
{
    if (query->join) {
        struct dictionary_counters *counters = dictionary_counters(query->dictionary);
        const struct join_counts *counts = join_counts(query->join);

        counters->lookups += counts->lookups;
        counters->misses += counts->misses;
        counters->unparsed_keys += counts->unparsed;
        join_free(TAKE(query->join));
    }
    if (query->dictionary)
        dictionary_unref(TAKE(query->dictionary));
}

void query_free(struct query *query)
{
    if (!query)
        return;
    end_join(query);
    answer_free(&query->answer);
    free(query);
}

/* A query that has failed holds nothing but its message. */
static int report(struct query *query, struct error *error)
{
    if (query->failure) {
        end_join(query);
        answer_free(&query->answer);
        *error = query->error;
    }
    return query->failure;
}

int query_write(struct query *query, struct span bytes, struct error *error)
{
    if (query->join)
        query->failure = join_write(query->join, bytes, &query->error);
    else if (!query->failure)
        return error_set(error, -EPERM, "the query has already been answered");
    return report(query, error);
}

int query_end(struct query *query, struct error *error)
{
    if (query->join) {
        query->failure = join_end(query->join, &query->error);
        end_join(query);
        answer_trim(&query->answer);
    }
    return report(query, error);
}

uint64_t query_size(const struct query *query)
{
    return query->answer.size;
}

uint64_t query_bytes(const struct query *query)
{
    return query->answer.size + (query->join ? join_bytes(query->join) : 0);
}

int query_read(const struct query *query, uint64_t offset, size_t size, struct buffer *out,
               struct error *error)
{
    return answer_read(&query->answer, offset, size, out, error);
}
