/*
 * A load turns the bytes of one file into one commit. It belongs to one thread at a time. The first
 * failure is sticky: every later call repeats it. A message names the file and the place in it.
 */
#pragma once

#include "dict/catalog/commit.h"
#include "loader/detect/file_name.h"

struct load_options {
    enum change change;
    const char *file_name; /* copied; gives the format, and may be a staged name */

    /* Hears log lines, one at a time but on any thread: choices, skipped rows, the result. */
    void (*note)(void *context, const char *message);
    void *context;

    /* Asked every few milliseconds of a commit, on any thread. True fails it with -ECANCELED. */
    bool (*cancelled)(void *context);
    bool single_key; /* for load_row */
};

struct load;

/* Takes no memory yet. Fails if the commit is bound to: see dictionary_check_room. */
int load_new(struct dictionary *dictionary, const struct load_options *options,
             struct load **result, struct error *error);

/* Abandons the load if it has not committed. */
void load_free(struct load *load);
DEFINE_CLEANUP(struct load *, load_free)

/* Takes the next bytes, cut anywhere. A small write's whole rows are checked before it returns. */
int load_write(struct load *load, struct span bytes, struct error *error);

/* Ends the input, checks the rest, and gives back the memory: for a load that waits, staged. */
int load_park(struct load *load, struct error *error);

/* Parks the load and builds it, so that its commit only has to catch up with later changes. */
int load_build(struct load *load, struct error *error);

/* Ends the input if it has not ended, and commits. It queues for memory, and is not refused it. */
int load_commit(struct load *load, struct error *error);

/* What the load holds in memory and spill files, and what load_build has made. */
uint64_t load_bytes(const struct load *load);

/*
 * Commits one row. `key` has a text for each of the schema's parts, or just one while the schema is
 * unbound. `value` is what was written to keys/KEY, or NULL to delete the row.
 */
int load_row(struct dictionary *dictionary, const struct span *key, size_t key_count,
             const struct span *value, struct error *error);

/* Commits an update of one column of that row, to what was written to columns/COLUMN/KEY. */
int load_cell(struct dictionary *dictionary, const struct span *key, size_t key_count,
              struct span column, struct span value, struct error *error);
int load_cell_check(struct dictionary *dictionary, const struct span *key, size_t key_count,
                    struct span column, struct span value, struct error *error);

/* load_cell, or load_row if `column` has NULL data; but fails with -EEXIST if the key has a row. */
int load_if_absent(struct dictionary *dictionary, const struct span *key, size_t key_count,
                   struct span column, struct span value, struct error *error);

/* Fails as load_row would if it came now, but commits nothing. */
int load_row_check(struct dictionary *dictionary, const struct span *key, size_t key_count,
                   struct span value, struct error *error);
