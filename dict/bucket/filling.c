/*
 * Which images the cache holds whole: those of current versions, the smallest first, as far as they
 * fit. One that only kept versions have makes way for them. One that has left the store stays until
 * its last reader ends, since the bucket may lose it before that.
 */
#include "dict/bucket/bucket_private.h"
#include "dict/bucket/download.h"

static void add_current(const struct buffer *entries, struct buffer *ids)
{
    FOR_EACH_ITEM (struct entry, entry, entries)
        FOR_EACH_IMAGE (at, entry->manifest, 0, entry->manifest ? 1U : 0)
            ids_add(ids, object_name(at->image).id);
}

static int list_spare(struct bucket *bucket, const struct buffer *entries, struct buffer *spare,
                      struct error *error)
{
    CLEANUP(entries_free) struct buffer table = {0};
    CLEANUP(buffer_free) struct buffer current = {0};
    int r = bucket_table_copy(bucket, &table, error);

    add_current(entries, &current);
    add_current(&table, &current);
    if (r < 0 || (r = ids_sort(&current, error)) < 0)
        return r;
    FOR_EACH_ITEM (struct entry, entry, &table)
        FOR_EACH_IMAGE (at, entry->manifest, 1, entry->manifest->count)
            if (cache_is_held(&object_of(at->image)->file) &&
                !ids_have(&current, object_name(at->image).id))
                images_add(spare, at->image);
    return images_sort(spare, error);
}

/* Lets go of the largest spare images, but only if that makes enough room. */
static int make_way(struct cache_file *file, struct buffer *spare, struct error *error)
{
    uint64_t bytes = 0;
    int r = 0;

    FOR_EACH_ITEM (struct image *, image, spare)
        bytes += (*image)->size;
    if (bytes < cache_shortfall(file))
        return 0;
    while (r == 0 && spare->size > 0 && cache_shortfall(file) > 0) {
        spare->size -= sizeof(struct image *);

        CLEANUP(image_unrefp)
        struct image *largest =
            LIST_ITEMS(struct image *, spare)[LIST_COUNT(struct image *, spare)];

        r = object_let_go(object_of(largest), error);
    }
    return r;
}

int bucket_fill(struct bucket *bucket, const struct buffer *entries, struct error *error)
{
    CLEANUP(images_free) struct buffer wanted = {0}, spare = {0};

    FOR_EACH_ITEM (struct entry, entry, entries)
        FOR_EACH_IMAGE (at, entry->manifest, 0, entry->manifest ? 1U : 0)
            if (image_is_paged(at->image) && !object_is_spoilt(at->image))
                images_add(&wanted, at->image);
    if (wanted.size == 0 || bucket->options.poll == 0)
        return 0;

    int r = images_sort(&wanted, error) ?: list_spare(bucket, entries, &spare, error);

    FOR_EACH_ITEM (struct image *, image, &wanted) {
        if (r == 0 && (r = make_way(&object_of(*image)->file, &spare, error)) == 0)
            cache_hold(&object_of(*image)->file);
    }
    r = r ?: download_images(&bucket->objects, &wanted, error);

    /* The disk has less room than the cache, so what has not fitted is paged. */
    FOR_EACH_ITEM (struct image *, image, &wanted)
        if (r == -ENOSPC && image_is_paged(*image))
            object_let_go(object_of(*image), &(struct error){""});
    return r;
}
