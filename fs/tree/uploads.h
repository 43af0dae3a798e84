/* Operations for folders that show the caller's uploads, as the kind's `new_files`. */
#pragma once

#include "fs/fuse/kind.h"
#include "fs/upload/table.h"

int uploads_lookup(struct request *request, struct node *folder, const char *name,
                   struct entry *entry);
int uploads_list(struct request *request, struct node *folder, struct listing *listing);

/* Takes the name away. That drops a staged file or an answer, but not a load that is open. */
int uploads_remove(struct request *request, struct node *folder, const char *name);

/* Changes the name, and nothing else. */
int uploads_rename(struct request *request, struct node *folder, const char *name,
                   const char *new_name, bool replace);

void uploads_describe(struct mount *mount, const struct node *node, struct stat *attributes);

/* The kernel checks only the file's own mode when a name is written again, so check for it. */
int uploads_check_access(struct request *request, const struct node *node, int flags);
