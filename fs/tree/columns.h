/* What the folders have in common that hold a folder for each of some columns. */
#pragma once

#include "fs/tree/kinds.h"

/* The kept column that a folder of this name stands for, or NULL. */
const struct column *column_named(const struct schema *schema, const char *name);

int columns_lookup(struct request *request, struct node *folder, const char *name,
                   struct entry *entry);
int columns_list(struct request *request, struct node *folder, struct listing *listing);

#define COLUMNS_FOLDER_KIND                                                          \
    {                                                                                \
        .is_folder = true, .for_readers = R_OK | X_OK, .for_writers = W_OK,          \
        .lookup = columns_lookup, .list = columns_list, .remove = kind_remove_fixed, \
    }
