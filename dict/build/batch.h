/*
 * A batch gathers the rows of one load, in file order, in memory or spill files. It belongs to one
 * thread at a time. After a failure it can only be freed.
 */
#pragma once

#include "dict/build/context.h"
#include "dict/schema/schema.h"

enum change {
    CHANGE_ADD,
    CHANGE_REPLACE,
    CHANGE_DELETE, /* the records are keys alone */
    CHANGE_UPDATE, /* they set the cells of a row, but for those that are CELL_UNCHANGED */
};

enum origin {
    ORIGIN_FILE,

    /* The rows of runs, oldest first: a later one replaces an earlier, or deletes it if marked. */
    ORIGIN_SNAPSHOT,
};

struct batch;

/*
 * Borrows `context` and `grant`. Once it is no longer small, the batch takes the grant's share.
 * While rows come in it keeps to half of that, and the rest is the caller's; a build uses all of
 * it.
 */
int batch_new(const struct build_context *context, uint64_t seed, enum change change,
              enum origin origin, struct grant *grant, struct batch **result, struct error *error);

/* An empty batch for more rows of the same kind. */
int batch_new_like(const struct batch *batch, struct batch **result, struct error *error);
void batch_free(struct batch *batch);
DEFINE_CLEANUP(struct batch *, batch_free)

/* Copies whole records, followed by SLACK. `schema` may gain slots from one call to the next. */
int batch_add(struct batch *batch, const struct schema *schema, struct span records,
              struct error *error);

/* Spills and frees all it can, for a batch that may wait long for its commit. */
int batch_park(struct batch *batch, struct error *error);

/* Readies it for building. More rows may follow. */
int batch_flush(struct batch *batch, struct error *error);

/* Frees the rows of a batch that will not be built again. Its counts stay. */
void batch_release_records(struct batch *batch);

enum change batch_change(const struct batch *batch);
enum origin batch_origin(const struct batch *batch);
struct grant *batch_grant(const struct batch *batch);

/* Of all that was added, duplicates included. */
uint64_t batch_rows(const struct batch *batch);
uint64_t batch_record_bytes(const struct batch *batch);

/* Whether it can be built in about a millisecond. */
bool batch_is_small(const struct batch *batch);

uint64_t batch_spilled_bytes(const struct batch *batch);
