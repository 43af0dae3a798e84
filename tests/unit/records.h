/* Loading a fixture's dictionary with records rather than files. */
#pragma once

#include "dict/build/record.h"
#include "tests/unit/check.h"
#include "tests/unit/fixture.h"

/* Commits records, handed over in pieces as a loader would. Asserts nothing, so any thread may. */
static inline int fixture_load_records(const struct fixture *fixture, enum change change,
                                       struct span records, struct load_figures *figures,
                                       struct error *error)
{
    CLEANUP(grant_return_share) struct grant grant = GRANT(&catalog_engine(fixture->catalog)->work);
    CLEANUP(version_unrefp) struct version *version = NULL;
    CLEANUP(batch_freep) struct batch *batch = NULL;
    int r = dictionary_pin(fixture->dictionary, &version, error);

    if (r == 0)
        r = commit_new_batch(fixture->dictionary, change, ORIGIN_FILE, &grant, &batch, error);
    while (r == 0 && records.size > 0) {
        size_t size = 0;

        while (size < MIN(records.size, 32 * KIB))
            size += record_size(records.data + size);
        r = batch_add(batch, version->schema, (struct span){records.data, size}, error);
        records = span_from(records, size);
    }
    if (r < 0)
        return r;

    struct commit commit = {fixture->dictionary, batch, version->schema, .started = clock_now()};

    r = commit_publish(&commit, error);
    *figures = commit.figures;
    return r;
}

/* fixture_load_records that must succeed, and empties `records`. */
static inline struct load_figures fixture_commit(const struct fixture *fixture, enum change change,
                                                 struct buffer *records)
{
    struct load_figures figures = {.rows = 0};
    struct error error;

    assert_int_equal(buffer_status(records), 0);
    if (fixture_load_records(fixture, change, buffer_span(records), &figures, &error) < 0)
        fail_msg("%s", error.message);
    buffer_free(records);
    return figures;
}

static inline struct hit find_key(const struct version *version, struct cell key)
{
    struct hit hit;
    struct error error;

    assert_int_equal(version_find(version, &key, 1, &hit, &error), 0);
    return hit;
}
