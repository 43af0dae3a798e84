#include "dict/catalog/engine.h"

#include <assert.h>

#include "dict/base/spill.h"
#include "dict/catalog/compactor.h"
#include "dict/catalog/expiring_store.h"

static const char *default_spill(struct engine *engine)
{
    const char *temporary = getenv("TMPDIR");

    if (engine->store->spill)
        return engine->store->spill;
    return temporary && *temporary == '/' ? temporary : "/var/tmp";
}

/* A folder that the user named is checked now, not by the first large load. */
static int resolve_spill(const char *given, char *path, struct error *error)
{
    int r = spill_check_folder(given, error);

    if (r == 0 && !realpath(given, path))
        r = error_set(error, -errno, "%s: %s", given, strerror(errno));
    return r;
}

static int open_store(struct engine *engine, struct error *error)
{
    const struct engine_options *options = &engine->options;
    store_opener *open = options->store ? folder_store_open : memory_store_open;
    const struct store_options wanted = {
        .place = options->store,
        .size = &engine->size,
        .read_only = options->read_only,
        .report = options->report,
        .bucket = options->bucket,
        .io = options->io,
        .journal_slack = options->journal_slack,
    };

    return (options->open_store ?: open)(&wanted, &engine->store, error);
}

int engine_start(struct engine *engine, const struct engine_options *options, struct error *error)
{
    *engine = (struct engine){
        .options = *options,
        .size = BUDGET(options->size),
        .work = BUDGET(options->work_mem),
    };

    engine->work.for_turns = options->work_mem / 16;

    int r = options->spill ? resolve_spill(options->spill, engine->spill_path, error) : 0;

    if (r == 0)
        r = open_store(engine, error);
    if (r < 0)
        return r;
    engine->options.spill = options->spill ? engine->spill_path : default_spill(engine);

    r = pool_new(options->threads, &engine->pool);
    engine->build = (struct build_context){
        .pool = engine->pool,
        .images = engine->store->images,
        .spill = engine->options.spill,
        .work_mem = options->work_mem,
        .max_load_factor = options->max_load_factor,
        .fan_out_bits = options->fan_out_bits,
    };
    if (r == 0)
        r = compactor_new(&engine->compactor);
    if (r < 0)
        return error_set(error, r, "cannot start threads: %s", strerror(-r));
    return engine->store->is_read_only ? expiring_store_wrap(engine, error) : 0;
}

void engine_stop_compactor(struct engine *engine)
{
    compactor_free(TAKE(engine->compactor));
}

void engine_stop(struct engine *engine)
{
    engine_stop_compactor(engine);
    if (engine->pool)
        pool_free(engine->pool);
    store_close(engine->store);
    assert(engine->size.used == 0 && engine->work.used == 0 && engine->work.shared == 0);
}
