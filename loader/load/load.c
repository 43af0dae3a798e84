#include "loader/load/load.h"

#include <stdio.h>

#include "loader/load/load_table.h"

/*
 * A shell or awk ignores an error from close, so a write below this size is checked before it
 * returns. Larger ones come from tools that do not, and are parsed while the next one arrives.
 */
#define SMALL_WRITE (32 * KIB)

struct load {
    struct loading loading;
    bool ended; /* the input has */
    bool committed;
    int failure;
    struct error error;
};

static int first_failure(struct loading *loading, int code, struct error *error)
{
    TURN(&loading->grant);

    return reader_first_failure(&loading->reader, code, error);
}

/* Makes a step's failure the load's own, and lets go of everything. */
static int keep_failure(struct load *load, int r, struct error *error)
{
    struct loading *loading = &load->loading;

    if (r >= 0)
        return 0;
    if (!load->failure) {
        load->failure = first_failure(loading, r, error);
        load->error = *error;
        load_log_end(&loading->log, true);
        error_prefix(&load->error, r, "%.*s: ", NAME_MAX, loading->reader.source.file_name);
        dictionary_counters(loading->dictionary)->failed_loads++;
        loading_close(loading);
    }
    *error = load->error;
    return load->failure;
}

int load_new(struct dictionary *dictionary, const struct load_options *options,
             struct load **result, struct error *error)
{
    CLEANUP(load_freep) struct load *load = calloc(1, sizeof(*load));

    if (!load)
        return error_memory(error);

    int r = loading_open(&load->loading, dictionary, options, &load_handler, error)
                ?: loading_check_room(&load->loading, 0, error);

    if (r < 0)
        return r;
    *result = TAKE(load);
    return 0;
}

void load_free(struct load *load)
{
    if (!load)
        return;
    loading_close(&load->loading);
    free(load);
}

static int take_bytes(struct loading *loading, struct span bytes, struct error *error)
{
    TURN(&loading->grant);
    int r = reader_write(&loading->reader, bytes, error);
    bool tight = budget_is_tight(loading->grant.budget);

    if (r == 0 && (bytes.size < SMALL_WRITE || tight))
        r = reader_flush(&loading->reader, error);
    return r == 0 && tight ? loading_spill(loading, error) : r;
}

int load_write(struct load *load, struct span bytes, struct error *error)
{
    int r = load->failure;

    if (r == 0 && load->ended)
        return error_set(error, -EBADF, "the load's input has already ended");
    if (r == 0)
        r = loading_check_room(&load->loading, MIN(bytes.size, COMMIT_SMALL), error);
    if (r == 0)
        r = take_bytes(&load->loading, bytes, error);
    return keep_failure(load, r, error);
}

/* What is said from here on is about all the files, so it must not seem to be about the last. */
static int name_after_all_files(struct reader *reader, struct error *error)
{
    char name[32];

    snprintf(name, sizeof(name), "%u files", reader->files);
    return reader_set_name(reader, span_of(name), error);
}

static int end_input(struct load *load, struct error *error)
{
    struct reader *reader = &load->loading.reader;

    if (load->failure || load->ended)
        return load->failure;

    TURN(&load->loading.grant);

    load->ended = true;

    int r = reader_end(reader, error);

    if (r == 0 && reader->files > 1)
        r = name_after_all_files(reader, error);
    if (r == 0)
        load_log_end(&load->loading.log, false);
    return r;
}

int load_park(struct load *load, struct error *error)
{
    int r = end_input(load, error);

    if (r == 0 && load->loading.batch)
        r = loading_park(&load->loading, error);
    return keep_failure(load, r, error);
}

int load_build(struct load *load, struct error *error)
{
    int r = end_input(load, error);

    if (r == 0)
        r = loading_build(&load->loading, error);
    return keep_failure(load, r, error) ?: load_park(load, error);
}

int load_commit(struct load *load, struct error *error)
{
    int r = end_input(load, error);

    if (r == 0 && !load->committed)
        r = loading_commit(&load->loading, error);
    load->committed = r == 0;
    return keep_failure(load, r, error);
}

uint64_t load_bytes(const struct load *load)
{
    const struct loading *loading = &load->loading;

    return grant_held(&loading->grant) + loading->spilled_bytes + commit_bytes(&loading->commit);
}
