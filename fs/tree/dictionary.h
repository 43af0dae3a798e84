/* The folder of a dictionary. Its node is named by the dictionary's id, which outlasts a rename. */
#pragma once

#include "fs/tree/kinds.h"

int dictionary_folder_enter(const struct request *request, struct annex *annex,
                            struct entry *entry);
uint64_t dictionary_folder_inode(const struct nodes *nodes, const struct dictionary *dictionary);

/* Gives a dictionary, or a draft, a new owner, group or mode. */
int dictionary_folder_set_access(const struct request *request, struct annex *annex,
                                 struct access access);

/* Makes the kernel ask again before it lets anyone into the dictionary's folders. */
void dictionary_folder_expire(struct annex *annex);
