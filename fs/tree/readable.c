#include "fs/tree/readable.h"

#include <unistd.h>

#include "fs/fuse/mount.h"

int list_readable(struct dictionary_list *readable, struct request *request)
{
    int r = catalog_list(request->mount->catalog, readable);
    size_t kept = 0;

    for (size_t i = 0; i < readable->count; i++) {
        if (request_may(request, readable->states[i].facts.access, R_OK | X_OK))
            readable->states[kept++] = readable->states[i];
        else
            dictionary_state_free(&readable->states[i]);
    }
    readable->count = kept;
    return r;
}
