/*
 * Each run names its own winner, and the best of those wins; of equal ones, the newest. Only if
 * that one is marked deleted are the runs asked what it had covered.
 */
#include "dict/version/ranges.h"

#include "dict/index/range.h"

#define BATCH 256

/* The cursor that is on the winning range, or NULL if all have ended. */
static const struct range_cursor *best_of(const struct range_cursor *cursors, size_t count)
{
    const struct range_cursor *best = NULL;

    for (size_t i = 0; i < count; i++)
        if (cursors[i].hit.shard && (!best || bounds_win(&cursors[i].bounds, &best->bounds)))
            best = &cursors[i];
    return best;
}

static int uncover(const struct version *version, const struct probe *probe, struct hit *hit,
                   struct error *error)
{
    size_t count = version->run_count;
    CLEANUP(freep) struct range_cursor *cursors = malloc(count * sizeof(*cursors));
    const struct range_cursor *best = NULL;
    int r = 0;

    if (!cursors)
        return error_memory(error);
    for (size_t i = 0; r == 0 && i < count; i++) {
        cursors[i] = (struct range_cursor){version->ranges[i], version->schema, .probe = probe};
        r = range_cursor_start(&cursors[i], error);
    }
    while (r == 0 && (best = best_of(cursors, count)) && hit_mark(&best->hit) & MARK_DELETED) {
        struct bounds deleted = best->bounds;

        for (size_t i = 0; r == 0 && i < count; i++)
            if (cursors[i].hit.shard && !bounds_win(&deleted, &cursors[i].bounds))
                r = range_cursor_advance(&cursors[i], error);
    }
    *hit = r == 0 && best ? best->hit : (struct hit){0};
    return r;
}

/* Puts an older run's winner in place of `best` if it beats that. */
static int challenge(const struct version *version, size_t run, const struct hit *older,
                     struct hit *best, struct error *error)
{
    const struct range_index *index = version->ranges[run];
    struct bounds held, offered;
    int r = range_index_bounds(index, version->schema, best, &held, error)
                ?: range_index_bounds(index, version->schema, older, &offered, error);

    if (r == 0 && bounds_win(&offered, &held))
        *best = *older;
    return r;
}

static int find_batch(const struct version *version, const struct probe *probes, size_t count,
                      struct hit *hits, struct error *error)
{
    struct hit older[BATCH];
    bool in_newer_run[BATCH]; /* the oldest has no deleted rows */
    int r = range_index_find(version->ranges[0], probes, count, hits, error);

    for (size_t run = 1; r == 0 && run < version->run_count; run++) {
        r = range_index_find(version->ranges[run], probes, count, older, error);
        for (size_t i = 0; r == 0 && i < count; i++) {
            in_newer_run[i] = hits[i].shard;
            if (!in_newer_run[i])
                hits[i] = older[i];
            else if (older[i].shard)
                r = challenge(version, run, &older[i], &hits[i], error);
        }
    }
    for (size_t i = 0; r == 0 && version->run_count > 1 && i < count; i++)
        if (in_newer_run[i] && hit_mark(&hits[i]) & MARK_DELETED)
            r = uncover(version, &probes[i], &hits[i], error);
    return r;
}

int version_find_ranges(const struct version *version, const struct probe *probes, size_t count,
                        struct hit *hits, struct error *error)
{
    int r = 0;

    for (size_t done = 0; r == 0 && done < count; done += BATCH)
        r = find_batch(version, probes + done, MIN(count - done, BATCH), hits + done, error);
    return r;
}
