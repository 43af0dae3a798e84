/* Files that are loads: in load/, replace/ and delete/, and by shorthand in NAME/ and the root. */
#pragma once

#include "fs/tree/kinds.h"
#include "fs/upload/upload.h"

/* A name that starts with a dot waits for a rename to one that does not. */
static inline bool is_staged(const char *name)
{
    return name[0] == '.';
}

/* The plan for a load into the node's dictionary. */
struct upload_plan loads_plan(const struct request *request, const struct node *node,
                              enum change change, int flags);

int loads_open(struct request *request, struct node *node, const struct upload_plan *plan,
               struct handle **result);

/* A load cannot be read back, but rsync opens it for reading all the same. */
int loads_open_reader(struct request *request, struct node *node, struct handle **result);

/* Renames a load, and commits it if it was staged and its new name is not. */
int loads_rename(struct request *request, const struct move *move);

/* Refuses a name that a shorthand does not take: one that is neither staged nor a data file's. */
int loads_check_shorthand(const struct request *request, const struct node *folder,
                          const char *name);
