#include "dict/build/resolve.h"

#include "dict/base/limit.h"

#define STRETCH 256

/* Each of these settles one row, given its key's hit, and returns 1 to keep it or 0. */

static int resolve_deleted(struct rows *rows, size_t row, const struct hit *hit,
                           struct tally *tally)
{
    if (!hit->shard)
        return 0;
    rows->marks[row] = MARK_DELETED;
    tally->deleted++;
    return 1;
}

static int read_values(struct fold *fold, const struct hit *hit, struct cell *values,
                       struct error *error)
{
    for (size_t slot = 0; slot < fold->rules.width; slot++)
        values[slot] = hit_value(hit, slot, &fold->arena);
    return fold->arena.failed ? error_memory(error) : 0;
}

static int resolve_updated(struct fold *fold, size_t row, const struct hit *hit, struct cell expiry,
                           struct tally *tally, struct error *error)
{
    struct cell earlier[LIMIT_COLUMNS + 1];

    if (hit->shard) {
        fold->rows.marks[row] = hit_mark(hit);
        return read_values(fold, hit, earlier, error) ?: fold_fill_unchanged(fold, row, earlier, error) ?: 1;
    }
    for (size_t slot = 0; slot < fold->rules.width; slot++)
        earlier[slot] =
            fold->rules.schema->slots[slot] == fold->rules.schema->expires ? expiry : CELL_EMPTY;
    tally->added++;
    return fold_fill_unchanged(fold, row, earlier, error) ?: 1;
}

static int resolve_added(struct fold *fold, size_t row, const struct hit *hit, bool keeps_unchanged,
                         struct tally *tally, struct error *error)
{
    const struct schema *schema = fold->rules.schema;
    struct cell earlier[LIMIT_COLUMNS + 1];

    if (!hit->shard) {
        tally->added++;
        return 1;
    }
    if (schema->duplicates == DUPLICATES_ERROR)
        return fold_refuse(fold, row,
                           fold->rules.duplicates == DUPLICATES_ERROR ? fold->rows.lines[row] : 0,
                           error);
    if (!schema->merges && (schema->duplicates == DUPLICATES_LAST || !keeps_unchanged))
        return schema->duplicates == DUPLICATES_LAST;
    if (!schema->merges)
        fold->rows.marks[row] = hit_mark(hit);
    return read_values(fold, hit, earlier, error) ?: fold_add_earlier(fold, row, earlier, error) ?: 1;
}

static int resolve_row(struct fold *fold, size_t row, const struct hit *hit,
                       const struct resolving *how, struct tally *tally, struct error *error)
{
    if (how->change == CHANGE_DELETE)
        return resolve_deleted(&fold->rows, row, hit, tally);
    if (how->change == CHANGE_UPDATE)
        return resolve_updated(fold, row, hit, how->expiry, tally, error);
    return resolve_added(fold, row, hit, how->keeps_unchanged, tally, error);
}

static int resolve_all(struct fold *fold, const struct resolving *how, struct tally *tally,
                       struct error *error)
{
    struct rows *rows = &fold->rows;
    struct hit hits[STRETCH] = {0};

    /* Backwards, so that a removal moves only a row that is already settled. */
    for (size_t end = rows->count; end > 0;) {
        size_t start = end - MIN(end, STRETCH);
        int r =
            how->below ? version_find(how->below, rows->keys + start, end - start, hits, error) : 0;

        for (; r >= 0 && end > start; end--) {
            const struct hit *hit = &hits[end - 1 - start];

            if (fold->arena.used > how->most_bytes)
                return FOLD_FULL;
            r = resolve_row(fold, end - 1, hit, how, tally, error);
            if (r == 0)
                rows_remove(rows, end - 1);
            else if (hit->shard)
                tally->dead_bytes += hit_weight(hit);
        }
        if (r < 0)
            return r;
    }
    return 0;
}

static void fill_expiry(struct rows *rows, size_t slot, struct cell expiry)
{
    for (size_t row = 0; row < rows->count; row++)
        if (rows_values(rows, row)[slot].kind == CELL_NULL)
            rows_values(rows, row)[slot] = expiry;
}

int resolve(struct fold *fold, const struct resolving *how, struct tally *tally,
            struct error *error)
{
    int r = 0;

    *tally = (struct tally){.keys = fold->rows.count};
    if (how->expiry.kind != CELL_NULL)
        fill_expiry(&fold->rows, fold->rules.schema->expires->slot, how->expiry);
    if (how->below || how->change == CHANGE_UPDATE)
        r = resolve_all(fold, how, tally, error);
    else if (how->change == CHANGE_DELETE)
        fold->rows.count = 0;
    else
        tally->added = fold->rows.count;
    return r != 0 ? r : fold_finish(fold, error);
}
