/* Operations for folders that show the caller's uploads, and nobody else's. */
#pragma once

#include "fs/fuse/kind.h"
#include "fs/upload/table.h"

int uploads_lookup(struct request *request, struct node *folder, const char *name,
                   struct entry *entry);
int uploads_list(struct request *request, struct node *folder, struct listing *listing);

/* Takes the name away. That drops a staged file or an answer, but not a load that is open. */
int uploads_remove(struct request *request, struct node *folder, const char *name);

/* Changes the name, and nothing else. */
int uploads_rename(struct request *request, const struct move *move);

/*
 * rsync --delay-updates moves each finished file into a folder of this name, and at the end moves
 * them all out again. The folder is there for whoever has just made it, or has files in it.
 */
#define HOLDING_FOLDER ".~tmp~"

/* Makes the holding folder, and refuses any other. */
int uploads_make_folder(struct request *request, struct node *folder, const char *name,
                        mode_t mode);
