/*
 * The engine under test: a catalog, in memory or in a folder of its own, and a dictionary to load
 * files into and show as text. The fuzz targets use it too, so it aborts where a test would assert.
 */
#pragma once

#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

#include "dict/catalog/catalog.h"
#include "dict/catalog/commit.h"
#include "dict/catalog/compactor.h"
#include "dict/store/io.h"
#include "loader/load/load.h"
#include "loader/write/render.h"

/* For decoded cells that a test looks at and forgets. */
static _Thread_local struct arena lasting_scratch;

static inline struct cell value_of(const struct hit *hit, size_t slot)
{
    return hit_value(hit, slot, &lasting_scratch);
}

struct fixture {
    struct engine_options options;
    char *path; /* of its store, or NULL */
    struct catalog *catalog;
    struct dictionary *dictionary; /* "d", once fixture_restart has made it */
    struct error error;
    struct buffer log;
    struct buffer shown;
    size_t first_write, later_writes; /* their sizes; 0 for all that is left */
};

static inline void fixture_require(bool condition)
{
    if (!condition)
        abort();
}

static inline struct fixture fixture_in_memory(size_t work_mem, unsigned threads)
{
    return (struct fixture){
        .options = {.size = 4096 * MIB,
                    .work_mem = work_mem,
                    .max_load_factor = 0.9,
                    .threads = threads},
    };
}

static inline int skip_sync(UNUSED int fd)
{
    return 0;
}

/* A fresh folder, as the store of a catalog that is not open yet. */
static inline void fixture_init(struct fixture *fixture)
{
    static struct io without_sync;

    without_sync = io_system;
    without_sync.sync = skip_sync;
    *fixture = fixture_in_memory(64 * MIB, 1);
    fixture_require(asprintf(&fixture->path, "%s/dictfs-test.XXXXXX", getenv("TMPDIR") ?: "/tmp") >
                    0);
    fixture_require(mkdtemp(fixture->path));
    fixture->options.store = fixture->path;
    fixture->options.io = &without_sync;
}

/* Closes the catalog, and leaves the store. */
static inline void fixture_close(struct fixture *fixture)
{
    dictionary_unref(TAKE(fixture->dictionary));
    catalog_close(TAKE(fixture->catalog));
}

static inline int fixture_reopen(struct fixture *fixture)
{
    fixture_close(fixture);
    return catalog_open(&fixture->options, &fixture->catalog, &fixture->error);
}

/* Counts the files in the folder, and with `remove` removes them. */
static inline size_t fixture_files(const struct fixture *fixture, bool remove)
{
    DIR *listing = opendir(fixture->path);
    size_t count = 0;

    for (struct dirent *entry; listing && (entry = readdir(listing));)
        if (entry->d_name[0] != '.')
            count += !remove || unlinkat(dirfd(listing), entry->d_name, 0) == 0;
    if (listing)
        closedir(listing);
    return count;
}

static inline void fixture_clear(struct fixture *fixture)
{
    fixture_close(fixture);
    fixture_files(fixture, true);
}

static inline void fixture_free(struct fixture *fixture)
{
    fixture_close(fixture);
    if (fixture->path) {
        fixture_files(fixture, true);
        rmdir(fixture->path);
    }
    free(TAKE(fixture->path));
    buffer_free(&fixture->log);
    buffer_free(&fixture->shown);
}

/* Waits until no compaction is running or due. */
static inline void fixture_settle(const struct fixture *fixture)
{
    compactor_settle(catalog_engine(fixture->catalog)->compactor);
}

/* Starts again with an empty dictionary, which is much quicker than a new catalog. */
static inline void fixture_restart(struct fixture *fixture, const char *settings)
{
    struct error *error = &fixture->error;

    if (fixture->dictionary) {
        fixture_require(catalog_drop(fixture->catalog, fixture->dictionary, error) == 0);
        dictionary_unref(fixture->dictionary);
    }
    buffer_clear(&fixture->log);
    fixture_require(catalog_create(fixture->catalog, "d", (struct access){0}, &fixture->dictionary,
                                   error) == 0);
    fixture_require(
        commit_schema(fixture->dictionary, span_of(settings ? settings : ""), false, error) == 0);
}

/* An open catalog in memory, with its dictionary. */
static inline struct fixture fixture_open(size_t work_mem, unsigned threads, const char *settings)
{
    struct fixture fixture = fixture_in_memory(work_mem, threads);

    fixture_require(fixture_reopen(&fixture) == 0);
    fixture_restart(&fixture, settings);
    return fixture;
}

static inline struct version *fixture_pin(const struct fixture *fixture)
{
    struct version *version = NULL;
    struct error error;

    fixture_require(dictionary_pin(fixture->dictionary, &version, &error) == 0);
    return version;
}

static inline void fixture_note(void *log, const char *message)
{
    buffer_printf(log, "%s\n", message);
}

static inline struct load *fixture_begin(struct fixture *fixture, enum change change,
                                         const char *name)
{
    const struct load_options options = {change, name, fixture_note, .context = &fixture->log};
    struct load *load = NULL;

    fixture_require(load_new(fixture->dictionary, &options, &load, &fixture->error) == 0);
    return load;
}

static inline int fixture_load(struct fixture *fixture, enum change change, const char *name,
                               struct span bytes)
{
    CLEANUP(load_freep) struct load *load = fixture_begin(fixture, change, name);
    int r = 0;

    for (size_t size = fixture->first_write; r == 0 && bytes.size > 0;
         size = fixture->later_writes) {
        struct span piece = {bytes.data, size ? MIN(size, bytes.size) : bytes.size};

        r = load_write(load, piece, &fixture->error);
        bytes = span_from(bytes, piece.size);
    }
    return r < 0 ? r : load_commit(load, &fixture->error);
}

static inline const char *fixture_string(struct buffer *text)
{
    buffer_put_byte(text, '\0');
    fixture_require(!text->failed);
    text->size--;
    return buffer_span(text).data;
}

static inline int fixture_compare_rows(const void *a, const void *b)
{
    struct span first = buffer_span(a), second = buffer_span(b);
    int order = memcmp(first.data, second.data, MIN(first.size, second.size));

    return order ? order : (first.size > second.size) - (first.size < second.size);
}

/* The columns' names, unless the notation has them in each row; then the rows, sorted. */
static inline const char *fixture_show_as(struct fixture *fixture, const struct notation *notation)
{
    CLEANUP(version_unrefp) struct version *version = NULL;

    fixture_require(dictionary_pin(fixture->dictionary, &version, &fixture->error) == 0);

    CLEANUP(freep) struct buffer *rows = calloc(version->rows + 1, sizeof(*rows));
    struct version_cursor cursor = {.version = version};
    struct cell key;
    struct hit hit;

    fixture_require(rows);
    for (size_t i = 0; i < version->rows; i++) {
        fixture_require(version_next(&cursor, &key, &hit, 1, &lasting_scratch, &fixture->error) ==
                        1);
        render_row(notation, version->schema, key, &hit, &rows[i]);
    }
    qsort(rows, version->rows, sizeof(*rows), fixture_compare_rows);
    buffer_clear(&fixture->shown);
    if (!notation->objects)
        render_header(notation, version->schema, &fixture->shown);
    for (size_t i = 0; i < version->rows; i++) {
        buffer_put(&fixture->shown, buffer_span(&rows[i]));
        buffer_free(&rows[i]);
    }
    return fixture_string(&fixture->shown);
}

/* Raw cells between slashes, with ~ for null. */
static inline const char *fixture_show(struct fixture *fixture)
{
    const struct notation slashes = {'/', .null = SPAN("~"), .spell = notation_raw.spell};

    return fixture_show_as(fixture, &slashes);
}
