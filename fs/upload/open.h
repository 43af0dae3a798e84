/*
 * Every writer gets a blank node to itself. On a node that others have, its O_TRUNC would empty the
 * file under a reader, and another writer's descriptor would hide its last close.
 *
 * The kernel looks a name up before it says that it means to write. So the open of a node that is
 * not blank is answered with ESTALE, on which the kernel looks the name up once more and opens
 * again. The writer never sees this.
 */
#pragma once

#include "fs/fuse/kind.h"

int open_node(struct request *request, struct node *node, int flags, struct handle **result);

/* The handle's node is new, and the caller gets its reference. */
int open_new_file(struct request *request, struct node *folder, const char *name, int flags,
                  mode_t mode, struct handle **result);

/* Puts a blank node in place of the one that a lookup found, if the caller is owed one. */
int open_amend_entry(const struct request *request, struct entry *entry);
