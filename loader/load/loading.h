/* What the stages of one load share: its dictionary, its reader and its batch. */
#pragma once

#include "dict/catalog/commit.h"
#include "loader/load/column_map.h"
#include "loader/load/load.h"
#include "loader/load/load_log.h"

/* Which fields the objects of a JSON file have had so far. Any thread may set them. */
struct fields_seen {
    atomic_bool columns[LIMIT_COLUMNS];
    atomic_bool row;
    atomic_bool row_all_known; /* one had no field that the dictionary lacks */
    atomic_bool told_of_unknown;
    struct excerpt unknown; /* the first such field */
};

struct loading {
    struct dictionary *dictionary;
    enum change change;
    struct grant grant;
    struct load_log log;
    struct commit commit;

    /* The reader's schema is the one that the files' columns have made of `original`. */
    struct reader reader;
    const struct schema *original;
    pthread_mutex_t schema_lock; /* for a change while chunks are being parsed */
    bool learning;               /* JSON named the columns, and may name more */
    struct excerpt suggestion;   /* if the key was guessed: a column that would be better, or "" */

    /* Of the file being read. */
    struct column_map map;
    struct fields_seen seen;

    struct batch *batch; /* NULL until the first file has shown what it is */
    enum origin origin;
    uint64_t rows;
    _Atomic uint64_t spilled_bytes; /* of the batch, which another thread may be adding to */
};

static inline struct loading *loading_of(struct reader *reader)
{
    return CONTAINER_OF(reader, struct loading, reader);
}

/*
 * How many of a schema's columns a file may name. The count follows them, and an update may set it.
 */
static inline size_t loading_columns(const struct source *source, const struct schema *schema)
{
    return schema->column_count + (source->purpose == PURPOSE_UPDATE &&
                                   schema->given[SETTING_COUNT] && schema->column_count > 0 &&
                                   schema->column_count < LIMIT_COLUMNS);
}

/* After a failure too, it must be closed. `handler` may be NULL if no file is to be read. */
int loading_open(struct loading *loading, struct dictionary *dictionary,
                 const struct load_options *options, const struct row_handler *handler,
                 struct error *error);
void loading_close(struct loading *loading);

/* Takes over a reference. */
void loading_set_schema(struct loading *loading, const struct schema *schema);

/* Names the columns; see schema_bind. */
int loading_bind(struct loading *loading, const struct span *names, size_t count,
                 struct error *error);

/* A reference to the schema, for a thread that parses a chunk out of its turn. */
const struct schema *loading_schema(struct loading *loading);

/* Makes sure that there is a batch, and that it is of this origin. */
int loading_batch(struct loading *loading, enum origin origin, struct error *error);

void loading_count(struct loading *loading, uint64_t rows);
int loading_add(struct loading *loading, struct span records, uint64_t rows, struct error *error);

/* dictionary_check_room, unless the load deletes. */
int loading_check_room(const struct loading *loading, size_t bytes, struct error *error);

/* Spills the rows so far. No chunk may be under way. */
int loading_spill(struct loading *loading, struct error *error);

/* That, and gives back the share of memory, for a load that waits. */
int loading_park(struct loading *loading, struct error *error);

/* commit_try, commit_build and commit_publish. The grant must not be in a turn. */
int loading_try(struct loading *loading, struct error *error);
int loading_build(struct loading *loading, struct error *error);
int loading_commit(struct loading *loading, struct error *error);

/* Fails a load for its first column, which is `unfit` to be the key, and suggests another. */
int loading_refuse_key(const struct loading *loading, const char *unfit, struct error *error);
