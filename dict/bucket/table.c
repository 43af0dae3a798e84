/* The table: the dictionaries that this host has fetched and opened, ready to be listed. */
#include "dict/bucket/bucket_private.h"

void entries_free(struct buffer *entries)
{
    FOR_EACH_ITEM (struct entry, entry, entries) {
        manifest_unref(entry->manifest);
        image_unref(entry->record);
    }
    buffer_free(entries);
}

int bucket_table_copy(struct bucket *bucket, struct buffer *entries, struct error *error)
{
    HOLD(&bucket->lock);

    buffer_put(entries, buffer_span(&bucket->table));
    FOR_EACH_ITEM (struct entry, entry, entries) {
        manifest_ref(entry->manifest);
        image_ref(entry->record);
    }
    return entries->failed ? error_memory(error) : 0;
}

int bucket_table_reserve(struct bucket *bucket, size_t count, struct error *error)
{
    HOLD(&bucket->lock);

    return buffer_reserve(&bucket->table, count * sizeof(struct entry)) ? 0 : error_memory(error);
}

/* So that a cache never stands in for a bucket other than its own. */
static uint64_t saved_seed(const struct bucket *bucket)
{
    const struct s3_config *config = s3_config(bucket->objects.s3);

    return XXH3_64bits_withSeed(config->prefix, strlen(config->prefix),
                                XXH3_64bits(config->url, strlen(config->url)));
}

static void save(struct bucket *bucket)
{
    CLEANUP(head_free) struct head head = {.fields = bucket->remote.head.fields};
    CLEANUP(buffer_free) struct buffer bytes = {0};

    FOR_EACH_ITEM (struct entry, entry, &bucket->table)
        head_set(&head, (struct head_entry){entry->dictionary, object_name(entry->record)});
    head_write(&head, saved_seed(bucket), &bytes);
    cache_save_head(&bucket->objects.cache, bytes.failed ? SPAN("") : buffer_span(&bytes));
}

static void swap_entries(struct bucket *bucket, struct buffer *changes, bool are_foreign)
{
    HOLD(&bucket->lock);

    FOR_EACH_ITEM (struct entry, change, changes) {
        const struct entry *present = entries_find(&bucket->table, change->dictionary);
        struct entry replaced = present ? *present : (struct entry){0};

        if (change->manifest)
            list_set(&bucket->table, change, sizeof(*change));
        else
            list_remove(&bucket->table, change->dictionary, sizeof(*change));
        *change = replaced;
    }
    if (are_foreign)
        bucket->generation++;
}

void bucket_table_apply(struct bucket *bucket, struct buffer *changes, bool are_foreign)
{
    swap_entries(bucket, changes, are_foreign);

    /* Without a head from the bucket, the table is what the cache has saved already. */
    if (bucket->remote.head.fields.sequence > 0)
        save(bucket);
}

int bucket_table_load_saved(struct bucket *bucket, struct head *head, struct error *error)
{
    CLEANUP(buffer_free) struct buffer bytes = {0};

    return cache_load_head(&bucket->objects.cache, &bytes)
               ?: head_read(buffer_span(&bytes), saved_seed(bucket), head, error);
}

int bucket_table_ids(struct bucket *bucket, struct buffer *ids, struct error *error)
{
    CLEANUP(entries_free) struct buffer entries = {0};
    int r = bucket_table_copy(bucket, &entries, error);

    buffer_clear(ids);
    FOR_EACH_ITEM (struct entry, entry, &entries) {
        ids_add(ids, object_name(entry->record).id);
        FOR_EACH_IMAGE (at, entry->manifest, 0, entry->manifest->count)
            ids_add(ids, object_name(at->image).id);
    }
    return r < 0 ? r : ids_sort(ids, error);
}
