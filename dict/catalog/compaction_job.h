/*
 * One compaction in the background. It claims some of the newest runs, so that commits leave them
 * be; compacts them beside the writers; and puts the result in their place in whatever version is
 * current by then.
 */
#pragma once

#include "dict/catalog/dictionary.h"

/* Set the first two, and zero the rest. */
struct compaction_job {
    struct dictionary *dictionary; /* borrowed; other threads read it */
    const _Atomic bool *stopping;

    struct version *version; /* whose runs are claimed, or NULL */
    size_t run_count;
    bool overdraw;
    bool compacted;
    struct run *run; /* the result, if any row is left */
};

/* A result: a slow edit has the dictionary, and the job would have to wait. Run it again later. */
#define COMPACTION_POSTPONED 1

/*
 * Does what is worth doing, if anything; see plan_in_background. Unless postponed, it ends cleared.
 */
int compaction_job_run(struct compaction_job *job, bool at_rest, struct error *error);

/* Gives up its claims and its result. */
void compaction_job_clear(struct compaction_job *job);
