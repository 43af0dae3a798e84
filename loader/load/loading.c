#include "loader/load/loading.h"

#include <inttypes.h>

static enum purpose purpose_of(enum change change)
{
    if (change == CHANGE_UPDATE)
        return PURPOSE_UPDATE;
    return change == CHANGE_DELETE ? PURPOSE_DELETE : PURPOSE_LOAD;
}

int loading_open(struct loading *loading, struct dictionary *dictionary,
                 const struct load_options *options, const struct row_handler *handler,
                 struct error *error)
{
    struct engine *engine = dictionary_engine(dictionary);
    struct source *source = &loading->reader.source;
    CLEANUP(version_unrefp) struct version *version = NULL;

    *loading = (struct loading){
        .dictionary = dictionary_ref(dictionary),
        .change = options->change,
        .grant = GRANT(&engine->work),
        .log = {&loading->reader, options->note, .context = options->context},
        .commit = {.dictionary = dictionary,
                   .started = clock_now(),
                   .single_key = options->single_key,
                   .context = loading,
                   .cancel = {options->cancelled, options->context}},
        .reader = {.handler = handler, .pool = engine->pool},
        .schema_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    *source = (struct source){
        .purpose = purpose_of(options->change),
        .grant = &loading->grant,
        .row_limit = limit_row_size(engine->options.work_mem),
        .note = options->note ? load_log_note : NULL,
        .context = &loading->log,
    };

    int r = reader_set_name(&loading->reader, span_of(options->file_name), error);

    if (r == 0)
        r = dictionary_pin(dictionary, &version, error);
    if (r != 0)
        return r;
    loading->original = schema_ref(version->schema);
    source->schema = schema_ref(version->schema);
    source->key_is_guessed =
        version->rows == 0 && !version->schema->key_declared && !source_deletes(source);
    return reading_init(&source->reading, loading->original, error);
}

static void drop_batch(struct loading *loading)
{
    commit_clear(&loading->commit);
    batch_free(TAKE(loading->batch));
    dictionary_counters(loading->dictionary)->loading_rows -= loading->rows;
    loading->rows = 0;
    loading->spilled_bytes = 0;
    grant_return_share(&loading->grant);
}

void loading_close(struct loading *loading)
{
    if (!loading->dictionary)
        return;
    reader_close(&loading->reader);
    load_log_free(&loading->log);
    drop_batch(loading);
    schema_unrefp(&loading->reader.source.schema);
    schema_unrefp(&loading->original);
    dictionary_unref(TAKE(loading->dictionary));
}

void loading_set_schema(struct loading *loading, const struct schema *schema)
{
    HOLD(&loading->schema_lock);

    schema_unref(loading->reader.source.schema);
    loading->reader.source.schema = schema;
}

int loading_bind(struct loading *loading, const struct span *names, size_t count,
                 struct error *error)
{
    const struct schema *bound;
    int r = schema_bind(loading->original, names, count, &bound, error);

    if (r == 0)
        loading_set_schema(loading, bound);
    return r;
}

const struct schema *loading_schema(struct loading *loading)
{
    HOLD(&loading->schema_lock);

    return schema_ref(loading->reader.source.schema);
}

int loading_batch(struct loading *loading, enum origin origin, struct error *error)
{
    if (loading->reader.files > 1 &&
        (origin == ORIGIN_SNAPSHOT || loading->origin == ORIGIN_SNAPSHOT))
        return error_set(error, -EBADMSG, "a snapshot must be the only file of its load");
    if (loading->batch)
        return 0;
    loading->origin = origin;
    return commit_new_batch(loading->dictionary, loading->change, origin, &loading->grant,
                            &loading->batch, error);
}

void loading_count(struct loading *loading, uint64_t rows)
{
    loading->rows += rows;
    loading->spilled_bytes = batch_spilled_bytes(loading->batch);
    dictionary_counters(loading->dictionary)->loading_rows += rows;
}

int loading_add(struct loading *loading, struct span records, uint64_t rows, struct error *error)
{
    /* With no columns there is nothing to delete, and a list of keys must not decide them. */
    if (rows == 0 ||
        (source_deletes(&loading->reader.source) && loading->original->naming == NAMING_UNBOUND))
        return 0;

    int r = loading_batch(loading, ORIGIN_FILE, error);

    if (r == 0)
        r = batch_add(loading->batch, loading->reader.source.schema, records, error);
    if (r == 0)
        loading_count(loading, rows);
    return r;
}

int loading_check_room(const struct loading *loading, size_t bytes, struct error *error)
{
    return loading->change == CHANGE_DELETE
               ? 0
               : dictionary_check_room(loading->dictionary, bytes, error);
}

int loading_spill(struct loading *loading, struct error *error)
{
    if (!loading->batch)
        return 0;

    int r = batch_park(loading->batch, error);

    loading->spilled_bytes = batch_spilled_bytes(loading->batch);
    return r;
}

int loading_park(struct loading *loading, struct error *error)
{
    TURN(&loading->grant);
    int r = loading_spill(loading, error);

    grant_return_share(&loading->grant);
    return r;
}

int loading_refuse_key(const struct loading *loading, const char *unfit, struct error *error)
{
    const char *better = loading->suggestion.text;

    return error_set(error, -EBADMSG,
                     "the first column does not look like the key: %s. Name the key in the "
                     "schema%s%s%s, or write `key 1` if the first column is meant",
                     unfit, *better ? ", perhaps `key " : "", better, *better ? "`" : "");
}

static void note_result(const struct loading *loading, const struct load_figures *figures)
{
    static const char *const verbs[] = {
        [CHANGE_ADD] = "loaded",
        [CHANGE_REPLACE] = "replaced the dictionary with",
        [CHANGE_DELETE] = "deleted the keys of",
        [CHANGE_UPDATE] = "updated",
    };

    if (figures->rows == 0 && figures->skipped > 0)
        source_warn(&loading->reader.source, "every line was skipped; see `format` and `bad_rows`");
    if (*loading->commit.settings.text)
        source_warn(&loading->reader.source, "the snapshot has changed the settings: %s",
                    loading->commit.settings.text);
    source_note(&loading->reader.source,
                "%s %" PRIu64 " row%s in %.3f s: %" PRIu64 " duplicate%s, %" PRIu64 " skipped",
                verbs[loading->change], figures->rows, figures->rows == 1 ? "" : "s",
                (double)(clock_now() - loading->commit.started) / SECOND, figures->duplicates,
                figures->duplicates == 1 ? "" : "s", figures->skipped);
}

/* A key that nobody chose is unlikely to be the right one if most rows repeat it. */
static int check_key(const struct commit *commit, struct error *error)
{
    struct error unfit;

    if (commit->figures.duplicates <= commit->figures.rows / 2)
        return 0;
    error_set(&unfit, 0, "%" PRIu64 " of %" PRIu64 " rows would be overwritten",
              commit->figures.duplicates, commit->figures.rows);
    return loading_refuse_key(commit->context, unfit.message, error);
}

static int prepare_commit(struct loading *loading, struct error *error)
{
    const struct source *source = &loading->reader.source;
    struct commit *commit = &loading->commit;
    TURN(&loading->grant);
    int r = loading_batch(loading, loading->origin, error);

    commit->batch = loading->batch;
    commit->schema = source->schema;
    commit->skipped = loading->reader.skipped;
    if (loading->origin == ORIGIN_FILE && source_may_doubt_key(source))
        commit->approve = check_key;
    return r;
}

int loading_try(struct loading *loading, struct error *error)
{
    return prepare_commit(loading, error) ?: commit_try(&loading->commit, error);
}

int loading_build(struct loading *loading, struct error *error)
{
    return prepare_commit(loading, error) ?: commit_build(&loading->commit, error);
}

int loading_commit(struct loading *loading, struct error *error)
{
    int r = prepare_commit(loading, error) ?: commit_publish(&loading->commit, error);

    drop_batch(loading);
    if (r == 0)
        note_result(loading, &loading->commit.figures);
    return r;
}
