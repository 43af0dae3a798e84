#include "loader/write/export_cache.h"

void export_cache_free(struct export_cache *cache)
{
    for (size_t file = 0; file < EXPORT_FILES; file++)
        text_layout_unrefp(&cache->layouts[file]);
    text_layout_unrefp(&cache->digest);
    buffer_free(&cache->compared);
    buffer_free(&cache->change_starts);
}

struct text_layout *export_cache_get(struct export_cache *cache, struct text_layout *const *place)
{
    HOLD(&cache->lock);

    return *place ? text_layout_ref(*place) : NULL;
}

void export_cache_set(struct export_cache *cache, struct text_layout **place,
                      struct text_layout *layout)
{
    HOLD(&cache->lock);

    text_layout_unrefp(place);
    *place = text_layout_ref(layout);
}
