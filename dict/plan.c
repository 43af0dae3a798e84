#include "dict/plan.h"

#include "dict/run_parts.h"

/* What a commit joins at most. Twice that still rides in the journal. */
#define TINY_RUNS_BYTES (IMAGE_TINY / 4)

/* With more runs than this, lookups suffer, and writers are made to help. */
#define MOST_WAITING_RUNS 24

/* The most runs, within `count`, of which the oldest is at most `ratio` times all above it. */
static size_t by_size(const struct version *version, size_t count, double ratio)
{
    uint64_t above = 0;
    size_t chosen = 0;

    for (size_t i = 0; i < count; i++) {
        uint64_t bytes = version->runs[i]->figures.bytes;

        if ((double)bytes <= ratio * (double)above)
            chosen = i + 1;
        above += bytes;
    }
    return chosen;
}

/* Whether dead rows, by number or by size, are more than `share` of what is stored. */
static bool is_wasteful(const struct version *version, double share)
{
    struct version_sizes sizes = version_sizes(version);
    uint64_t dead_bytes = 0;

    for (size_t i = 0; i < version->run_count; i++)
        dead_bytes += version->runs[i]->figures.dead_bytes;
    return version->run_count > 1 &&
           ((double)(sizes.stored_rows - version->rows) > share * (double)sizes.stored_rows ||
            (double)dead_bytes > share * (double)sizes.bytes);
}

size_t plan_at_commit(const struct version *version)
{
    size_t free_runs = 0, tiny_runs = 0;
    uint64_t bytes = 0;

    for (; free_runs < version->run_count && !version->runs[free_runs]->claimed; free_runs++) {
        bytes += version->runs[free_runs]->figures.bytes;
        tiny_runs += bytes <= TINY_RUNS_BYTES;
    }
    if (free_runs > MOST_WAITING_RUNS)
        return by_size(version, MOST_WAITING_RUNS, 1);
    return by_size(version, tiny_runs, 1);
}

size_t plan_while_busy(const struct version *version)
{
    if (is_wasteful(version, 0.5))
        return version->run_count;
    return by_size(version, version->run_count, 0.25);
}

size_t plan_at_rest(const struct version *version, bool cramped)
{
    if (is_wasteful(version, cramped ? 0 : 0.1))
        return version->run_count;
    return by_size(version, version->run_count, 4);
}
