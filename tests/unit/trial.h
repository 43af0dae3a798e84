/*
 * A trial loads files into a dictionary in memory, and shows what came of it as text. The fuzz
 * targets use it too, so it aborts where a test would assert.
 */
#pragma once

#include "dict/catalog/catalog.h"
#include "dict/catalog/commit.h"
#include "loader/load/load.h"
#include "loader/write/render.h"

struct trial {
    struct catalog *catalog;
    struct dictionary *dictionary;
    struct buffer log;
    struct buffer shown;
    struct error error;
    size_t first_write, later_writes; /* their sizes; 0 for all that is left */
};

static inline void trial_require(bool condition)
{
    if (!condition)
        abort();
}

/* Starts again with an empty dictionary, which is much quicker than a new catalog. */
static inline void trial_restart(struct trial *trial, const char *settings)
{
    struct error *error = &trial->error;

    if (trial->dictionary) {
        trial_require(catalog_drop(trial->catalog, trial->dictionary, error) == 0);
        dictionary_unref(trial->dictionary);
    }
    buffer_clear(&trial->log);
    trial_require(
        catalog_create(trial->catalog, "d", (struct access){0}, &trial->dictionary, error) == 0);
    trial_require(
        commit_schema(trial->dictionary, span_of(settings ? settings : ""), false, error) == 0);
}

static inline struct trial trial_open(size_t work_mem, unsigned threads, const char *settings)
{
    const struct engine_options options = {
        .size = 1024 * MIB, .work_mem = work_mem, .max_load_factor = 0.9, .threads = threads};
    struct trial trial = {0};

    trial_require(catalog_open(&options, &trial.catalog, &trial.error) == 0);
    trial_restart(&trial, settings);
    return trial;
}

static inline void trial_close(struct trial *trial)
{
    dictionary_unref(trial->dictionary);
    catalog_close(trial->catalog);
    buffer_free(&trial->log);
    buffer_free(&trial->shown);
}

static inline void trial_note(void *log, const char *message)
{
    buffer_printf(log, "%s\n", message);
}

static inline struct load *trial_begin(struct trial *trial, enum change change, const char *name)
{
    const struct load_options options = {change, name, trial_note, &trial->log};
    struct load *load = NULL;

    trial_require(load_new(trial->dictionary, &options, &load, &trial->error) == 0);
    return load;
}

static inline int trial_load(struct trial *trial, enum change change, const char *name,
                             struct span bytes)
{
    CLEANUP(load_freep) struct load *load = trial_begin(trial, change, name);
    int r = 0;

    for (size_t size = trial->first_write; r == 0 && bytes.size > 0; size = trial->later_writes) {
        struct span piece = {bytes.data, size ? MIN(size, bytes.size) : bytes.size};

        r = load_write(load, piece, &trial->error);
        bytes = span_from(bytes, piece.size);
    }
    return r < 0 ? r : load_commit(load, &trial->error);
}

static inline const char *trial_string(struct buffer *text)
{
    buffer_put_byte(text, '\0');
    trial_require(!text->failed);
    text->size--;
    return buffer_span(text).data;
}

static inline int trial_compare_rows(const void *a, const void *b)
{
    struct span first = buffer_span(a), second = buffer_span(b);
    int order = memcmp(first.data, second.data, MIN(first.size, second.size));

    return order ? order : (first.size > second.size) - (first.size < second.size);
}

/* The columns' names, unless the notation has them in each row; then the rows, sorted. */
static inline const char *trial_show_as(struct trial *trial, const struct notation *notation)
{
    CLEANUP(version_unrefp) struct version *version = NULL;

    trial_require(dictionary_pin(trial->dictionary, &version, &trial->error) == 0);

    CLEANUP(freep) struct buffer *rows = calloc(version->rows + 1, sizeof(*rows));
    struct version_cursor cursor = {.version = version};
    struct cell key;
    struct hit hit;

    trial_require(rows);
    for (size_t i = 0; i < version->rows; i++) {
        trial_require(version_next(&cursor, &key, &hit, 1, &trial->error) == 1);
        render_row(notation, version->schema, key, &hit, &rows[i]);
    }
    qsort(rows, version->rows, sizeof(*rows), trial_compare_rows);
    buffer_clear(&trial->shown);
    if (!notation->objects)
        render_header(notation, version->schema, &trial->shown);
    for (size_t i = 0; i < version->rows; i++) {
        buffer_put(&trial->shown, buffer_span(&rows[i]));
        buffer_free(&rows[i]);
    }
    return trial_string(&trial->shown);
}

/* Raw cells between slashes, with ~ for null. */
static inline const char *trial_show(struct trial *trial)
{
    const struct notation slashes = {'/', .null = SPAN("~"), .spell = notation_raw.spell};

    return trial_show_as(trial, &slashes);
}
