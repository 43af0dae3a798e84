/*
 * The path of a row: one folder for each key column but the last, then a file. Under ranges the
 * file's name is a point, or else names one row exactly: START..END, START, or a network.
 */
#pragma once

#include "dict/version/version.h"
#include "fs/fuse/node.h"

struct key_path {
    struct arena scratch;
    const struct node *top; /* keys/, json/ or columns/COLUMN/ */
    struct span column;     /* that COLUMN; otherwise NULL data */
    size_t count;
    struct span *texts; /* the decoded names, with room for one more */
};

/* How many names a row's path has. */
static inline size_t key_path_width(const struct schema *schema)
{
    return MAX(probe_width(schema), 1);
}

/* How many folders of a key lie between the top and the names in this folder. */
size_t key_path_depth(const struct node *folder);

/* `path` starts zeroed. */
int key_path_read(struct key_path *path, const struct node *folder, const char *name);
void key_path_free(struct key_path *path);

/* Makes the texts those of the schema's parts. Fails with -EBADMSG if they cannot be. */
int key_path_to_parts(struct key_path *path, const struct schema *schema, struct error *error);

/* Finds the row that a path reads, or with `exactly` the row that it names. */
int key_path_find(struct key_path *path, const struct version *version, bool exactly,
                  struct hit *hit, struct error *error);

/* Appends a key's path. `parts` has room for the schema's parts. */
int key_path_format(const struct schema *schema, struct cell key, struct cell *parts,
                    struct buffer *scratch, struct buffer *out);
