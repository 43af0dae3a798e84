/* Files that are loads: in load/, replace/ and delete/, and by shorthand in NAME/ and the root. */
#pragma once

#include "fs/tree/kinds.h"

/* A name that starts with a dot waits for a rename to one that does not. */
static inline bool is_staged(const char *name)
{
    return name[0] == '.';
}

/* Starts a load into the dictionary of `mounted`, which may be a draft. */
int loads_open(struct request *request, struct node *node, struct mounted_dictionary *mounted,
               enum change change, int flags, struct handle **result);

/* A load cannot be read back, but rsync opens it for reading all the same. */
int loads_open_reader(struct request *request, struct node *node, struct handle **result);

/* Renames a load, and commits it if it was staged and its new name is not. */
int loads_rename(struct request *request, struct node *folder, const char *name,
                 const char *new_name, bool replace);

/* Refuses a name that a shorthand does not take: one that is neither staged nor a data file's. */
int loads_check_shorthand(const struct request *request, const struct node *folder,
                          const char *name);
