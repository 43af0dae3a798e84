#include "fs/fuse/listing.h"
#include "fs/tree/kinds.h"

const struct kind *fixed_entries_find(const struct fixed_entry *fixed_entries, const char *name)
{
    while (fixed_entries->name && strcmp(fixed_entries->name, name) != 0)
        fixed_entries++;
    return fixed_entries->kind;
}

void fixed_entries_list(const struct fixed_entry *fixed_entries, struct listing *listing)
{
    for (; fixed_entries->name; fixed_entries++)
        listing_add(listing, span_of(fixed_entries->name), fixed_entries->kind->is_folder, 0);
}
