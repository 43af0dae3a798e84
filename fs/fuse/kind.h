/*
 * A kind is a sort of file or folder in the mount: a table of what it can do. The handlers in
 * handlers.c know no kind by name. An operation that is left out is refused.
 */
#pragma once

#include <sys/stat.h>

#include "fs/fuse/mount.h"

struct listing;

/* The answer to a lookup. */
struct entry {
    struct node *node; /* a reference, or NULL if there is no such name */
    bool lasting;      /* whether the kernel may keep the answer */
    bool is_fleeting;  /* but only for a moment, since nobody will withdraw it */
};

/* A rename. It stays in one folder, or goes between one and its holding folder. */
struct move {
    struct node *from, *to;
    const char *name, *new_name;
    bool replace;
};

struct kind {
    bool is_folder;
    bool is_holding_folder;  /* for files on their way to its parent */
    bool is_kept_version;    /* its name is the number of the version that all below it show */
    bool measured_on_demand; /* at each GETATTR, and not by the lookup */
    bool takes_uploads;      /* so it asks for large writes */

    /* The R_OK, W_OK and X_OK bits for those who may read the dictionary, and who may write it. */
    mode_t for_readers, for_writers;

    /* Amends the attributes, and changes those named by FUSE_SET_ATTR bits in `fields`. */
    void (*describe)(struct mount *mount, const struct node *node, struct stat *attributes);
    int (*change)(struct request *request, struct node *node, const struct stat *to, int fields);

    /* Folders. */
    int (*lookup)(struct request *request, struct node *folder, const char *name,
                  struct entry *entry);
    int (*list)(struct request *request, struct node *folder, struct listing *listing);
    int (*make_folder)(struct request *request, struct node *folder, const char *name, mode_t mode);
    int (*make_socket)(struct request *request, struct node *folder, const char *name,
                       struct entry *entry);
    int (*remove)(struct request *request, struct node *folder, const char *name);
    int (*rename)(struct request *request, const struct move *move); /* into this folder */
    const struct kind *new_files; /* the kind of a file that is created here */

    /* Whether a new file is an editor's temporary one instead. */
    bool (*is_temporary)(const char *name, int flags, mode_t mode);

    /* Files. A reader of a frozen node gets no handle. */
    int (*measure)(struct request *request, struct node *node, uint64_t *size);
    int (*render)(struct request *request, struct node *node, struct buffer *out);
    int (*open_reader)(struct request *request, struct node *node, struct handle **result);

    /* Links. The target ends in a NUL. */
    int (*read_link)(struct request *request, struct node *node, struct buffer *out);

    /* The node is blank. `flags` has O_CREAT, and `mode` counts, only if the name is new. */
    int (*open_writer)(struct request *request, struct node *node, int flags, mode_t mode,
                       struct handle **result);
};

/* Whether the node belongs to a dictionary that has been dropped or replaced. */
static inline bool node_is_orphan(const struct node *node)
{
    return node->mounted && !dictionary_is_listed(node->mounted->dictionary);
}

void kind_describe(struct mount *mount, const struct node *node, struct stat *attributes);

/* Answers a lookup with a shared node for a folder, and a fresh, measured one for a file. */
int kind_enter(struct request *request, const struct kind *kind, struct node *folder,
               const char *name, struct entry *entry);

/* Whether a node lies in the folder of a kept version, and that one's number. */
bool node_kept_number(const struct node *node, uint64_t *number);

/*
 * A reference to the version that a node shows, or to its dictionary's current one. Log a failure.
 */
int kind_pin(const struct request *request, const struct node *node, struct version **result);
int kind_pin_current(const struct request *request, const struct node *node,
                     struct version **result);

/* Applies chmod and chown to `access`. */
void kind_change_access(struct access *access, const struct stat *to, int fields);

/* A `remove` for names that always exist. It succeeds, or rm -r would stop short of the rmdir. */
int kind_remove_fixed(struct request *request, struct node *folder, const char *name);

/* A `list` for folders whose names are looked up but never listed. */
int kind_list_nothing(struct request *request, struct node *folder, struct listing *listing);
