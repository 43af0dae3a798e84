#include "fs/listing.h"
#include "fs/tree/kinds.h"

const struct kind *fixtures_find(const struct fixture *fixtures, const char *name)
{
    while (fixtures->name && strcmp(fixtures->name, name) != 0)
        fixtures++;
    return fixtures->kind;
}

void fixtures_list(const struct fixture *fixtures, struct listing *listing)
{
    for (; fixtures->name; fixtures++)
        listing_add(listing, span_of(fixtures->name), fixtures->kind->is_folder, 0);
}
