/* Every kind of file and folder in the mount. root.c and dictionary.c say where each one lies. */
#pragma once

#include <unistd.h>

#include "dict/build/batch.h"
#include "fs/fuse/kind.h"

extern const struct kind root_kind, dictionary_kind;
extern const struct kind columns_kind, export_kind, query_kind;
extern const struct kind schema_kind, stats_kind, mount_stats_kind, metrics_kind, log_kind;

/* A folder of rows, and each folder of a nested key below it, shows the rows in one way. */
struct view {
    struct kind kind;
    const struct kind *rows;

    /* `top` is the folder that the key's path starts from. */
    int (*show)(const struct schema *schema, const struct node *top, const struct hit *hit,
                struct buffer *out);
};

extern const struct view keys_view, json_view, column_view;

/* A folder in which a file is a load. */
struct load_folder {
    struct kind kind;
    enum change change;
};

extern const struct load_folder load_folder, replace_folder, delete_folder;

/* A name that a folder always has. A table of them ends with a NULL name. */
struct fixed_entry {
    const char *name;
    const struct kind *kind;
};

/* The kind of the entry of this name, or NULL. */
const struct kind *fixed_entries_find(const struct fixed_entry *fixed_entries, const char *name);
void fixed_entries_list(const struct fixed_entry *fixed_entries, struct listing *listing);
