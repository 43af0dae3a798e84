/* What all the stages of one load share: its dictionary, its batch and the file being read. */
#pragma once

#include "dict/base/limit.h"
#include "loader/detect/file_name.h"
#include "loader/load/load.h"

struct intake {
    struct dictionary *dictionary;
    struct load_options options; /* with the name of the file being read */
    struct file_name name;
    struct reading reading;
    struct grant grant;
    size_t row_limit;
    uint64_t started;

    /* The schema that the load began with, and the one that its columns have made of that. */
    const struct schema *original;
    const struct schema *schema;
    pthread_mutex_t schema_lock; /* for a change while chunks are being parsed */
    bool learning;               /* JSON named the columns, and may name more */

    struct batch *batch; /* NULL until the first rows */
    enum origin origin;
    unsigned files;
    uint64_t rows;
    uint64_t skipped;
    _Atomic uint64_t bytes; /* of the batch, which another thread may be adding to */

    bool keyless;              /* a first load, and no setting names the key */
    struct excerpt suggestion; /* then, a column that would make a better one, or "" */

    struct reader *reader; /* of the file's text, once there is some */
};

/* After a failure too, the intake must be closed. */
int intake_open(struct intake *intake, struct dictionary *dictionary,
                const struct load_options *options, struct error *error);
void intake_close(struct intake *intake);

int intake_begin_file(struct intake *intake, struct span name, struct error *error);

/* A line for the log, after the file's name. */
void intake_note(const struct intake *intake, const char *format, ...) PRINTF(2, 3);

/* Names the columns; see schema_bind. */
int intake_bind(struct intake *intake, const struct span *names, size_t count, struct error *error);

/* A reference to the schema, for a thread that parses a chunk out of its turn. */
const struct schema *intake_schema(struct intake *intake);

/* Makes sure that there is a batch, and that it is of this origin. */
int intake_batch(struct intake *intake, enum origin origin, struct error *error);

void intake_count(struct intake *intake, uint64_t rows);
int intake_add(struct intake *intake, struct span records, uint64_t rows, struct error *error);

/* Gives back the reservation, which intake_commit takes again. */
int intake_park(struct intake *intake, struct error *error);
int intake_commit(struct intake *intake, struct error *error);

static inline bool intake_is_bound(const struct intake *intake)
{
    return intake->schema->naming != NAMING_UNBOUND;
}

static inline bool intake_deletes(const struct intake *intake)
{
    return intake->options.change == CHANGE_DELETE;
}

/* Rows that are merged or counted are not overwritten, so they cast no doubt. */
static inline bool intake_may_doubt_key(const struct intake *intake)
{
    return intake->keyless && intake->schema->column_count >= 3 && !intake->schema->merges;
}

/* Fails a load for its first column, which is `unfit` to be the key, and suggests another. */
int intake_refuse_key(const struct intake *intake, const char *unfit, struct error *error);
