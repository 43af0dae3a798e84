#include "fs/tree/census.h"

#include <unistd.h>

#include "fs/mount.h"

int census_take(struct dictionary_list *census, struct request *request)
{
    int r = catalog_list(request->mount->catalog, census);
    size_t kept = 0;

    for (size_t i = 0; i < census->count; i++) {
        if (request_may(request, census->states[i].facts.access, R_OK | X_OK))
            census->states[kept++] = census->states[i];
        else
            dictionary_state_free(&census->states[i]);
    }
    census->count = kept;
    return r;
}
