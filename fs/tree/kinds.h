/* Every kind of file and folder in the mount. root.c and dictionary.c say where each one lies. */
#pragma once

#include <unistd.h>

#include "dict/build/batch.h"
#include "fs/fuse/kind.h"

extern const struct kind root_kind, dictionary_kind;
extern const struct kind library_kind, sockets_kind;
extern const struct kind export_kind, query_kind;
extern const struct kind schema_kind, stats_kind, mount_stats_kind, metrics_kind, log_kind;
extern const struct kind digest_kind, versions_kind, restore_kind, kept_schema_kind;

/*
 * Answers a lookup in the library's folder, if the name is that of one of the dictionary's images.
 */
int paged_image_enter(struct request *request, struct node *folder, const char *name,
                      struct entry *entry);

struct found_row {
    const struct version *version;
    const struct node *top; /* the folder that the key's path starts from */
    struct hit hit;
};

/* A folder of rows, and each folder of a nested key below it, shows the rows in one way. */
struct view {
    struct kind kind;
    const struct kind *rows;

    /* Sets `error` for any failure but -ENOENT and -ENOMEM. */
    int (*show)(const struct found_row *row, struct buffer *out, struct error *error);
};

extern const struct view keys_view, kept_keys_view, column_view, json_view, ancestors_view;

/* A folder that has a folder for each column that is kept, or for each that is indexed. */
struct columns_folder {
    struct kind kind;
    const struct kind *each;
    bool only_indexed;
};

extern const struct columns_folder columns_folder, by_folder, prefix_folder, sorted_folder;

/* A folder in which a file is a load. */
struct load_folder {
    struct kind kind;
    enum change change;
};

extern const struct load_folder load_folder, replace_folder, update_folder, delete_folder;

/* A name that a folder has whatever the rows are. A table of them ends with a NULL name. */
struct fixed_entry {
    const char *name;
    const struct kind *kind;
    bool (*is_used)(const struct schema *schema); /* NULL if every schema has it */
};

/* The entry of this name, or NULL. */
const struct fixed_entry *fixed_entry_named(const struct fixed_entry *fixed_entries,
                                            const char *name);

/* Its kind, or NULL. */
const struct kind *fixed_entries_find(const struct fixed_entry *fixed_entries, const char *name);

/* Without a schema, lists the entries that need none. */
void fixed_entries_list(const struct fixed_entry *fixed_entries, const struct schema *schema,
                        struct listing *listing);
