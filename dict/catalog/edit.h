/*
 * An edit makes a dictionary's next manifest from its current one. It is the only way in which a
 * dictionary's versions change.
 *
 * A dictionary's edits are applied one at a time, and those that arrive together are published
 * together. Every writer waits for those before it, so an edit should be quick: slow work is done
 * beforehand, on a pinned version, and the edit catches up with what has overtaken it.
 */
#pragma once

#include "dict/catalog/dictionary_private.h"

/* A result: the edit has been overtaken by too much, and its owner should prepare it again. */
#define EDIT_TOO_LATE 2

struct edit {
    /*
     * Sets `next`, or leaves it NULL to change nothing. It may run on any thread, and more than
     * once: if a publish fails, `current` may never come to be.
     */
    int (*apply)(struct edit *edit, const struct manifest *current, struct manifest **next,
                 struct error *error);

    enum catalog_event_kind event;
    struct grant *grant; /* to take a turn for, or NULL */

    /* For edit.c. */
    struct queued queued;
    struct manifest *superseded;
    struct error *error;
    int result;
};

/*
 * Applies an edit, makes it durable, and shows it; a failure changes nothing. It lists a draft, or
 * fails with -EEXIST; it fails with -ENOENT if the dictionary was dropped.
 */
int dictionary_edit(struct dictionary *dictionary, struct edit *edit, struct error *error);
