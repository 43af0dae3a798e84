#include "dict/build/plan.h"

/* What a commit compacts at most. Twice that still rides in the journal. */
#define TINY_RUNS_BYTES (IMAGE_TINY / 4)

/* With more runs than this, lookups suffer, and writers are made to help. */
#define MOST_WAITING_RUNS 24

/* The most runs, within `count`, of which the oldest is at most `ratio` times all above it. */
static size_t by_size(const struct version *version, size_t count, double ratio)
{
    uint64_t above = 0;
    size_t chosen = 0;

    for (size_t i = 0; i < count; i++) {
        uint64_t bytes = run_figures(version->runs[i]).bytes;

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
        dead_bytes += run_figures(version->runs[i]).dead_bytes;
    return version->run_count > 1 &&
           ((double)(sizes.stored_rows - version->rows) > share * (double)sizes.stored_rows ||
            (double)dead_bytes > share * (double)sizes.bytes);
}

/* How many of the newest runs, none of them claimed, fit in `bytes`. */
static size_t runs_within(const struct version *version, uint64_t bytes)
{
    size_t count = 0;

    for (; count < version->run_count; count++) {
        const struct run *run = version->runs[count];

        if (run_is_claimed(run) || run_figures(run).bytes > bytes)
            break;
        bytes -= run_figures(run).bytes;
    }
    return count;
}

size_t plan_at_commit(const struct version *version)
{
    if (runs_within(version, UINT64_MAX) > MOST_WAITING_RUNS)
        return by_size(version, MOST_WAITING_RUNS, 1);
    return by_size(version, runs_within(version, TINY_RUNS_BYTES), 1);
}

bool plan_reclaims(const struct version *version)
{
    return is_wasteful(version, 0.01);
}

size_t plan_among(const struct version *version, size_t count, bool at_rest)
{
    return by_size(version, count, at_rest ? 4 : 0.25);
}

size_t plan_in_background(const struct version *version, bool at_rest, bool frees,
                          const struct budget *size)
{
    size_t used = size->used, left = size->limit - MIN(used, size->limit);
    bool cramped = left < size->limit / 8;

    if (frees && (cramped ? plan_reclaims(version) : is_wasteful(version, at_rest ? 0.1 : 0.5)))
        return version->run_count;
    return plan_among(version, runs_within(version, left / 2), at_rest);
}
