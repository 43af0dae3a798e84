/* What keys/, json/, ancestors/ and columns/COLUMN/ have in common. Each of them is a struct view.
 */
#pragma once

#include "fs/tree/key_path.h"
#include "fs/tree/kinds.h"

/* A larger row is rendered again when it is opened, since nodes are many and long-lived. */
#define LARGEST_FROZEN (4 * KIB)

/* Answers a lookup, which has been counted, with a file of this text. */
int row_enter(struct request *request, const struct kind *kind, struct node *folder,
              const char *name, struct span text, struct entry *entry);

int rows_lookup(struct request *request, struct node *folder, const char *name,
                struct entry *entry);

/* Operations of a row's file. */
int row_render(struct request *request, struct node *node, struct buffer *out);
int row_open(struct request *request, struct node *node, struct handle **result);

/* In keys/ alone. */
int row_open_writer(struct request *request, struct node *node, int flags, mode_t mode,
                    struct handle **result);

extern const struct kind read_only_row_kind;

/* Sets the row at a path, or removes it if `value` is NULL. */
int row_change(struct mounted_dictionary *mounted, const struct key_path *path,
               const struct span *value, struct error *error);
