/* Going through several rows. */
#include "dict/version/ancestors.h"
#include "fs/library/row.h"

/* How many rows a scan fetches at a time. */
#define SCAN_ROWS 256

static int scan_on(struct dictfs_row *row, struct error *error)
{
    struct cell *keys = buffer_array(&row->keys, SCAN_ROWS, sizeof(*keys));
    struct hit *hits = buffer_array(&row->hits, SCAN_ROWS, sizeof(*hits));
    int r;

    if (!keys || !hits)
        r = error_memory(error);
    else if (row->selection)
        r = scan_next(row->selection, keys, hits, SCAN_ROWS, &row->scratch, error);
    else
        r = version_next(&row->cursor, keys, hits, SCAN_ROWS, &row->scratch, error);
    if (r >= 0)
        r = version_check(row->view->version, error) ?: r;
    row->hits.size = (size_t)MAX(r, 0) * sizeof(*hits);
    return r;
}

int dictfs_scan(dictfs *dictionary, dictfs_row **row)
{
    struct error error;
    int r = row_begin(dictionary, row, &error);

    if (r != 0)
        return library_fail(r, &error);
    (*row)->cursor = (struct version_cursor){.version = (*row)->view->version};
    (*row)->refill = scan_on;
    return 0;
}

static int start_selection(struct dictfs_row *row, struct span name, enum dictfs_selector selector,
                           struct span text, struct error *error)
{
    static const enum selector selectors[] = {
        [DICTFS_EQUAL] = SELECT_EQUAL,
        [DICTFS_PREFIX] = SELECT_PREFIX,
        [DICTFS_ASCENDING] = SELECT_ASCENDING,
        [DICTFS_DESCENDING] = SELECT_DESCENDING,
    };
    const struct version *version = row->view->version;
    const struct column *column = schema_column(version->schema, name);

    if ((size_t)selector >= ARRAY_SIZE(selectors))
        return error_set(error, -EINVAL, "there is no selector %d", (int)selector);
    if (!column)
        return error_set(error, -EINVAL, "there is no column %s", excerpt(name).text);
    if (!column->indexed)
        return error_set(error, -EINVAL, "column %s has no `index` in the schema",
                         excerpt(name).text);
    row->refill = scan_on;
    return scan_new(version, NULL, &row->selection, error)
               ?: scan_start(row->selection, &(struct selection){column, selectors[selector], text},
                             error);
}

int dictfs_select(dictfs *dictionary, const char *column, enum dictfs_selector selector,
                  const char *text, size_t size, dictfs_row **row)
{
    struct error error;
    int r = row_begin(dictionary, row, &error);

    if (r != 0)
        return library_fail(r, &error);
    r = start_selection(*row, span_of(column), selector, (struct span){text ?: "", size}, &error);
    if (r < 0)
        row_drop_results(*row);
    return library_result(r, &error);
}

int dictfs_ancestors(dictfs_row *row)
{
    struct error error;

    if (!dictfs_found(row))
        return library_fail(row_missing(&error), &error);

    const struct version *version = row->view->version;
    struct hit hit = row->hit;

    row_leave(row);
    row_drop_results(row);

    int r = version->schema->parent ? version_ancestors(version, hit, &row->hits, &error)
                                    : error_set(&error, -EINVAL, "the schema has no `parent`");

    r = version_check(version, &error) ?: r;
    if (r < 0)
        row_drop_results(row);
    return library_result(r, &error);
}

static int stay_failed(UNUSED struct dictfs_row *row, struct error *error)
{
    return error_set(error, -EIO, "the scan has failed before, and cannot go on");
}

static __attribute__((noinline)) int refill(struct dictfs_row *row)
{
    struct error error;

    if (!row->refill)
        return 0;
    row->next = 0;

    int r = row->refill(row, &error);

    /* Going on would leave rows out. */
    if (r < 0)
        row->refill = stay_failed;
    return library_result(r, &error);
}

int dictfs_next(dictfs_row *row)
{
    if (UNLIKELY(!row))
        return 0;
    row_leave(row);
    if (row->next * sizeof(struct hit) == row->hits.size) {
        int r = refill(row);

        if (r <= 0)
            return r;
    }
    row->hit = ((const struct hit *)row->hits.data)[row->next++];
    return 1;
}

int dictfs_found(const dictfs_row *row)
{
    return row && row->hit.shard;
}

void dictfs_row_free(dictfs_row *row)
{
    if (!row)
        return;
    row_drop_results(row);
    view_unref(row->view);
    arena_free(&row->scratch);
    buffer_free(&row->text);
    buffer_free(&row->hits);
    buffer_free(&row->keys);
    buffer_free(&row->probes);
    free(row);
}
