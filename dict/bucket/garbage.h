/*
 * The collector's list, which the head names. An object that nobody needs becomes a suspect in one
 * pass, and is doomed in the next if still nobody does. It stays on the list until it is gone.
 */
#pragma once

#include "dict/bucket/object.h"

/* Sets of ids. It starts zeroed. */
struct garbage {
    struct buffer suspects, doomed;
};

void garbage_free(struct garbage *garbage);

/* A name of 0 is the empty list. */
int garbage_read(struct objects *objects, struct object_name name, struct garbage *garbage,
                 struct error *error);

/* Sends it, unless it is empty. */
int garbage_write(struct objects *objects, const struct garbage *garbage, struct image **result,
                  struct error *error);

/*
 * Fails unless a list of new images may enter a head that has this count of passes and this list.
 * The head that dooms an object comes before its removal, and the one that drops it from the list
 * after. So an object that is not doomed, and is then seen to exist, is safe as long as that head
 * is.
 */
int garbage_vouch(struct objects *objects, uint64_t passes, struct object_name list,
                  const struct buffer *images, struct error *error);
