#include "loader/load/loading.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "dict/catalog/commit.h"

int intake_open(struct intake *intake, struct dictionary *dictionary,
                const struct load_options *options, struct error *error)
{
    struct engine *engine = dictionary_engine(dictionary);
    CLEANUP(version_unrefp) struct version *version = NULL;

    *intake = (struct intake){
        .dictionary = dictionary_ref(dictionary),
        .options = *options,
        .grant = GRANT(&engine->work),
        .row_limit = limit_row_size(engine->options.work_mem),
        .started = clock_now(),
        .schema_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    intake->options.file_name = NULL;

    int r = intake_begin_file(intake, span_of(options->file_name), error);

    if (r == 0)
        r = dictionary_pin(dictionary, &version, error);
    if (r != 0)
        return r;
    intake->original = schema_ref(version->schema);
    intake->schema = schema_ref(version->schema);
    intake->keyless =
        version->rows == 0 && !version->schema->key_declared && !intake_deletes(intake);
    return reading_init(&intake->reading, intake->original, error);
}

static void drop_batch(struct intake *intake)
{
    batch_free(TAKE(intake->batch));
    dictionary_counters(intake->dictionary)->loading_rows -= intake->rows;
    intake->rows = 0;
    intake->bytes = 0;
    grant_return_share(&intake->grant);
}

void intake_close(struct intake *intake)
{
    if (!intake->dictionary)
        return;
    drop_batch(intake);
    schema_unrefp(&intake->schema);
    schema_unrefp(&intake->original);
    free((char *)intake->options.file_name);
    dictionary_unref(TAKE(intake->dictionary));
}

int intake_begin_file(struct intake *intake, struct span name, struct error *error)
{
    char *copy = strndup(name.data, name.size);

    if (!copy)
        return error_memory(error);
    free((char *)intake->options.file_name);
    intake->options.file_name = copy;
    intake->name = file_name_parse(copy);
    return 0;
}

void intake_note(const struct intake *intake, const char *format, ...)
{
    struct error note;
    va_list arguments;

    if (!intake->options.note)
        return;
    va_start(arguments, format);
    vsnprintf(note.message, sizeof(note.message), format, arguments);
    va_end(arguments);
    error_prefix(&note, 0, "%.*s: ", NAME_MAX, intake->options.file_name);
    intake->options.note(intake->options.context, note.message);
}

int intake_bind(struct intake *intake, const struct span *names, size_t count, struct error *error)
{
    const struct schema *bound;
    int r = schema_bind(intake->original, names, count, &bound, error);

    if (r < 0)
        return r;

    HOLD(&intake->schema_lock);

    schema_unref(intake->schema);
    intake->schema = bound;
    return 0;
}

const struct schema *intake_schema(struct intake *intake)
{
    HOLD(&intake->schema_lock);

    return schema_ref(intake->schema);
}

int intake_batch(struct intake *intake, enum origin origin, struct error *error)
{
    if (intake->files > 1 && (origin == ORIGIN_SNAPSHOT || intake->origin == ORIGIN_SNAPSHOT))
        return error_set(error, -EBADMSG, "a snapshot must be the only file of its load");
    if (intake->batch)
        return 0;
    intake->origin = origin;
    return commit_new_batch(intake->dictionary, intake->options.change, origin, &intake->grant,
                     &intake->batch, error);
}

void intake_count(struct intake *intake, uint64_t rows)
{
    intake->rows += rows;
    intake->bytes = batch_bytes(intake->batch);
    dictionary_counters(intake->dictionary)->loading_rows += rows;
}

int intake_add(struct intake *intake, struct span records, uint64_t rows, struct error *error)
{
    /* With no columns there is nothing to delete, and a list of keys must not decide them. */
    if (rows == 0 || (intake_deletes(intake) && intake->original->naming == NAMING_UNBOUND))
        return 0;

    int r = intake_batch(intake, ORIGIN_FILE, error);

    if (r == 0)
        r = batch_add(intake->batch, intake->schema, records, error);
    if (r == 0)
        intake_count(intake, rows);
    return r;
}

int intake_park(struct intake *intake, struct error *error)
{
    int r = batch_park(intake->batch, error);

    intake->bytes = batch_bytes(intake->batch);
    grant_return_share(&intake->grant);
    return r;
}

int intake_refuse_key(const struct intake *intake, const char *unfit, struct error *error)
{
    const char *better = intake->suggestion.text;

    return error_set(error, -EBADMSG,
                     "the first column does not look like the key: %s. Name the key in the "
                     "schema%s%s%s, or write `key 1` if the first column is meant",
                     unfit, *better ? ", perhaps `key " : "", better, *better ? "`" : "");
}

static void note_result(const struct intake *intake, const struct load_figures *figures)
{
    static const char *const verbs[] = {
        [CHANGE_ADD] = "loaded",
        [CHANGE_REPLACE] = "replaced the dictionary with",
        [CHANGE_DELETE] = "deleted the keys of",
    };

    intake_note(intake,
                "%s %" PRIu64 " row%s in %.3f s: %" PRIu64 " duplicate%s, %" PRIu64 " skipped",
                verbs[intake->options.change], figures->rows, figures->rows == 1 ? "" : "s",
                (double)(clock_now() - intake->started) / SECOND, figures->duplicates,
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
    return intake_refuse_key(commit->context, unfit.message, error);
}

int intake_commit(struct intake *intake, struct error *error)
{
    struct commit commit = {
        .dictionary = intake->dictionary,
        .schema = intake->schema,
        .started = intake->started,
        .skipped = intake->skipped,
        .approve = intake->origin == ORIGIN_FILE && intake_may_doubt_key(intake) ? check_key : NULL,
        .context = intake,
    };
    int r = intake_deletes(intake) ? 0 : dictionary_check_room(intake->dictionary, 0, error);

    if (r == 0)
        r = intake_batch(intake, intake->origin, error);
    commit.batch = intake->batch;
    if (r == 0)
        r = commit_publish(&commit, error);
    drop_batch(intake);
    if (r == 0)
        note_result(intake, &commit.figures);
    return r;
}
