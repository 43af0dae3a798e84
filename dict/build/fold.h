/* A fold gathers rows by key, leaving one row for each: the winner, or their merged state. */
#pragma once

#include "dict/base/table.h"
#include "dict/build/context.h"
#include "dict/schema/key.h"
#include "dict/shard/rows.h"

/* What becomes of two rows with one key. */
struct fold_rules {
    const struct schema *schema;
    size_t width; /* how many slots to keep */
    enum duplicates duplicates;
    bool merges;
};

struct fold {
    struct fold_rules rules;
    uint64_t seed;
    size_t state_limit;
    struct rows rows;
    struct buffer front; /* uint16_t by hash: 1 + the row of the first key that came there */
    unsigned front_shift;
    struct table table; /* from a word to its row, for the keys that found their front taken */
    struct arena arena; /* the rows' bytes */
};

void fold_init(struct fold *fold, const struct build_context *context, uint64_t seed,
               struct grant *grant);
void fold_free(struct fold *fold);

/* Empties the fold and makes room for `expected` keys. The rules' schema is borrowed. */
int fold_reset(struct fold *fold, const struct fold_rules *rules, size_t expected);

/* How much a fold may hold. */
struct fold_limits {
    size_t rows;
    size_t bytes;
};

/* A result: the rows do not fit in one fold, and must be split. */
#define FOLD_FULL 1

/* What fits in `memory`, leaving room to pack the rows. */
struct fold_limits fold_limits(size_t memory, size_t width);

/*
 * Copies in the records at the start of *records, moving it on, until none is left or the fold has
 * passed a limit. Returns how many it took.
 */
int64_t fold_add(struct fold *fold, struct span *records, struct fold_limits limits,
                 struct error *error);

/* Gives a key a row for the caller to fill in, and returns 1; or 0 if it has one. Borrows `key`. */
int fold_claim(struct fold *fold, struct cell key, uint64_t word);

/* Folds in a row that came before all those of the fold's `row`. */
int fold_add_earlier(struct fold *fold, size_t row, const struct cell *values, struct error *error);

/* Gives the cells that an update leaves unchanged the values of the row that it changes. */
int fold_fill_unchanged(struct fold *fold, size_t row, const struct cell *values,
                        struct error *error);

/* Readies the merge states for storing. */
int fold_finish(struct fold *fold, struct error *error);

/* Refuses the key of a row under `duplicates error`. */
int fold_refuse(const struct fold *fold, size_t row, uint64_t line, struct error *error);
