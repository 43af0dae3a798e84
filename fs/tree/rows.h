/*
 * What keys/, json/, ancestors/ and columns/COLUMN/ have in common. Each of them is a struct view.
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

/* Operations of a folder whose rows can be written, by editors too. */
int writable_rows_lookup(struct request *request, struct node *folder, const char *name,
                         struct entry *entry);
int rows_rename(struct request *request, const struct move *move);
bool rows_is_temporary(const char *name, int flags, mode_t mode);

extern const struct kind read_only_row_kind, writable_row_kind;

/* Sets the row or the cell at a path, or removes the row if `value` is NULL. */
int row_change(struct mounted_dictionary *mounted, const struct key_path *path,
               const struct span *value, struct error *error);
