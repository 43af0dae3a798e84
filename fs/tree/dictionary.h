/* The folder of a dictionary. Its node is named by the dictionary's id, which outlasts a rename. */
#pragma once

#include "fs/tree/kinds.h"

int dictionary_folder_enter(const struct request *request, struct mounted_dictionary *mounted,
                            struct entry *entry);
uint64_t dictionary_folder_inode(const struct nodes *nodes, const struct dictionary *dictionary);

/*
 * The kernel marks a folder that is renamed over as dead, and tells whoever is on the way through
 * it that there is no such file: a false miss. So it must not know of the folder. We hide that from
 * the renaming thread, whose rename the kernel starts over on ESTALE, having checked its right to
 * replace. Readers then meet ESTALE in the old folder, and start over too.
 *
 * Call this for each such rename: it fails with -ESTALE the first time.
 */
int dictionary_folder_hide_for_swap(const struct request *request,
                                    const struct mounted_dictionary *mounted);

/* Hides nothing from the thread any more: its rename has found no source. */
void dictionary_folder_stop_hiding(const struct request *request);

/* Gives a dictionary, or a draft, a new owner, group or mode. */
int dictionary_folder_set_access(const struct request *request, struct mounted_dictionary *mounted,
                                 struct access access);

/* Makes the kernel ask again before it lets anyone into the dictionary's folders. */
void dictionary_folder_expire(struct mounted_dictionary *mounted);
