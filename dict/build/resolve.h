/*
 * Resolving turns a load's folded rows into the rows of a run, by looking each key up in the
 * version below. That keeps the row count exact and stores finished merge states, so that lookups
 * and compactions need know only that the newest wins.
 */
#pragma once

#include "dict/build/batch.h"
#include "dict/build/fold.h"
#include "dict/version/version.h"

struct tally {
    uint64_t keys; /* distinct, in the load */
    uint64_t added;
    uint64_t deleted;
    uint64_t dead_bytes;
};

static inline void tally_add(struct tally *sum, const struct tally *more)
{
    sum->keys += more->keys;
    sum->added += more->added;
    sum->deleted += more->deleted;
    sum->dead_bytes += more->dead_bytes;
}

/* How to resolve. */
struct resolving {
    enum change change;
    const struct version *below; /* NULL if the run will be the only one */
    bool keeps_unchanged;        /* even a row that `duplicates first` leaves as it is below */
    size_t most_bytes;
    struct cell expiry; /* what `ttl` gives a row that has no time, or null */
};

/*
 * The rows may come to borrow from `below`. Returns FOLD_FULL, with the fold spoilt, if the states
 * from below take it past `most_bytes`.
 */
int resolve(struct fold *fold, const struct resolving *how, struct tally *tally,
            struct error *error);
