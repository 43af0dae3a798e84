#include "fs/tree/census.h"

#include <unistd.h>

#include "fs/mount.h"

int census_take(struct census *census, struct request *request)
{
    size_t count;
    int r = catalog_list(request->mount->catalog, &census->dictionaries, &count);

    for (size_t i = 0; r == 0 && i < count; i++) {
        struct dictionary *dictionary = census->dictionaries[i];

        if (request_may(request, dictionary_facts(dictionary).access, R_OK | X_OK))
            census->dictionaries[census->count++] = dictionary;
        else
            dictionary_unref(dictionary);
    }
    return r;
}

void census_free(struct census *census)
{
    catalog_list_free(census->dictionaries, census->count);
}
