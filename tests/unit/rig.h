/* An engine in memory with one dictionary, loaded with records rather than files. */
#pragma once

#include "dict/build/record.h"
#include "dict/catalog/catalog.h"
#include "dict/catalog/commit.h"
#include "tests/unit/check.h"

struct rig {
    struct catalog *catalog;
    struct dictionary *dictionary;
};

static inline struct rig rig_open(size_t work_mem, unsigned threads, const char *settings)
{
    struct engine_options options = {
        .size = 4096 * MIB, .work_mem = work_mem, .max_load_factor = 0.9, .threads = threads};
    struct rig rig;
    struct error error;

    assert_int_equal(catalog_open(&options, &rig.catalog, &error), 0);
    assert_int_equal(catalog_create(rig.catalog, "d", (struct access){0}, &rig.dictionary, &error),
                     0);
    assert_int_equal(commit_schema(rig.dictionary, span_of(settings), false, &error), 0);
    return rig;
}

static inline void rig_close(struct rig *rig)
{
    dictionary_unref(rig->dictionary);
    catalog_close(rig->catalog);
}

static inline struct version *rig_pin(const struct rig *rig)
{
    struct version *version = NULL;
    struct error error;

    assert_int_equal(dictionary_pin(rig->dictionary, &version, &error), 0);
    return version;
}

/* Commits records, handed over in pieces as a loader would. Asserts nothing, so any thread may. */
static inline int rig_load(const struct rig *rig, enum change change, struct span records,
                           struct load_figures *figures, struct error *error)
{
    CLEANUP(grant_unreserve) struct grant grant = GRANT(&catalog_engine(rig->catalog)->work);
    CLEANUP(version_unrefp) struct version *version = NULL;
    CLEANUP(batch_freep) struct batch *batch = NULL;
    int r = dictionary_pin(rig->dictionary, &version, error);

    if (r == 0)
        r = grant_reserve(&grant, error);
    if (r == 0)
        r = batch_new(rig->dictionary, change, ORIGIN_FILE, &grant, &batch, error);
    while (r == 0 && records.size > 0) {
        size_t size = 0;

        while (size < MIN(records.size, 32 * KIB))
            size += record_size(records.data + size);
        r = batch_add(batch, version->schema, (struct span){records.data, size}, error);
        records = span_from(records, size);
    }
    if (r < 0)
        return r;

    struct commit commit = {.schema = version->schema, .started = clock_now()};

    r = commit_batch(batch, &commit, error);
    *figures = commit.figures;
    return r;
}

/* rig_load that must succeed, and empties `records`. */
static inline struct load_figures rig_commit(const struct rig *rig, enum change change,
                                             struct buffer *records)
{
    struct load_figures figures = {.rows = 0};
    struct error error;

    assert_int_equal(buffer_status(records), 0);
    if (rig_load(rig, change, buffer_span(records), &figures, &error) < 0)
        fail_msg("%s", error.message);
    buffer_free(records);
    return figures;
}

static inline struct hit rig_find(const struct version *version, struct cell key)
{
    struct hit hit;
    struct error error;

    assert_int_equal(version_find(version, &key, 1, &hit, &error), 0);
    return hit;
}
