#include "loader/write/digest.h"

#include <xxhash.h>

static uint64_t hash_line(struct span line)
{
    return XXH3_64bits(line.data, line.size);
}

int digest_of(struct export_cache *cache, const struct version *version,
              const struct measuring *measuring, uint64_t *digest, struct error *error)
{
    CLEANUP(text_layout_unrefp)
    struct text_layout *cached = export_cache_get(cache, &cache->digest);
    CLEANUP(text_layout_unrefp) struct text_layout *sums = NULL;

    if (cached && text_layout_fits(cached, version)) {
        *digest = text_layout_size(cached);
        return 0;
    }

    struct line_measure measure = {&notation_tsv_nulls, hash_line};
    int r = text_layout_new(version, measure, cached, measuring, &sums, error);

    if (r < 0)
        return r;
    export_cache_set(cache, &cache->digest, sums);
    *digest = text_layout_size(sums);
    return 0;
}
