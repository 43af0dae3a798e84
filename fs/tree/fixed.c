#include "fs/fuse/listing.h"
#include "fs/tree/kinds.h"

const struct fixed_entry *fixed_entry_named(const struct fixed_entry *fixed_entries,
                                            const char *name)
{
    while (fixed_entries->name && strcmp(fixed_entries->name, name) != 0)
        fixed_entries++;
    return fixed_entries->name ? fixed_entries : NULL;
}

const struct kind *fixed_entries_find(const struct fixed_entry *fixed_entries, const char *name)
{
    const struct fixed_entry *fixed = fixed_entry_named(fixed_entries, name);

    return fixed ? fixed->kind : NULL;
}

void fixed_entries_list(const struct fixed_entry *fixed_entries, const struct schema *schema,
                        struct listing *listing)
{
    for (const struct fixed_entry *fixed = fixed_entries; fixed->name; fixed++)
        if (!fixed->is_used || (schema && fixed->is_used(schema)))
            listing_add(listing, span_of(fixed->name), fixed->kind->is_folder ? S_IFDIR : S_IFREG,
                        0);
}
