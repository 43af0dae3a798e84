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

    for (size_t slot = 0; slot < fold->rules.width; slot++)
        earlier[slot] = hit_value(hit, slot, &fold->arena);
    if (fold->arena.failed)
        return error_memory(error);

    int r = fold_add_earlier(fold, row, earlier, error);

    return r < 0 ? r : 1;
}

static int resolve_all(struct fold *fold, const struct resolving *how, struct tally *tally,
                       struct error *error)
{
    struct rows *rows = &fold->rows;
    struct hit hits[STRETCH];

    /* Backwards, so that a removal moves only a row that is already settled. */
    for (size_t end = rows->count; end > 0;) {
        size_t start = end - MIN(end, STRETCH);
        int r = version_find(how->below, rows->keys + start, end - start, hits, error);

        for (; r >= 0 && end > start; end--) {
            const struct hit *hit = &hits[end - 1 - start];

            if (fold->arena.used > how->most_bytes)
                return FOLD_FULL;
            r = how->change == CHANGE_DELETE
                    ? resolve_deleted(rows, end - 1, hit, tally)
                    : resolve_added(fold, end - 1, hit, how->keeps_unchanged, tally, error);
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

int resolve(struct fold *fold, const struct resolving *how, struct tally *tally,
            struct error *error)
{
    int r = 0;

    *tally = (struct tally){.keys = fold->rows.count};
    if (how->below)
        r = resolve_all(fold, how, tally, error);
    else if (how->change == CHANGE_DELETE)
        fold->rows.count = 0;
    else
        tally->added = fold->rows.count;
    return r != 0 ? r : fold_finish(fold, error);
}
