#include "fs/tree/census.h"

#include <unistd.h>

#include "fs/mount.h"

int census_take(struct roster *census, struct request *request)
{
    int r = catalog_list(request->mount->catalog, census);
    size_t kept = 0;

    for (size_t i = 0; i < census->count; i++) {
        if (request_may(request, census->portraits[i].facts.access, R_OK | X_OK))
            census->portraits[kept++] = census->portraits[i];
        else
            portrait_free(&census->portraits[i]);
    }
    census->count = kept;
    return r;
}
