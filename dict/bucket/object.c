#include "dict/bucket/object.h"

#include "dict/bucket/download.h"
#include "dict/bucket/upload.h"

/* A reader of a paged image takes this share of the cache at a time, so that several fit. */
#define WINDOWS_IN_CACHE 8
#define LARGEST_WINDOW (64 * MIB)

static struct object *object_in(const struct stored_image *stored)
{
    return CONTAINER_OF(stored, struct object, stored);
}

/* The link that leads to an id's object, or that ends its chain. */
static struct object **link_to(struct objects *objects, uint64_t id)
{
    struct object **link = &objects->by_id[id % ARRAY_SIZE(objects->by_id)];

    while (*link && (*link)->file.id != id)
        link = &(*link)->chain;
    return link;
}

/* The file goes first, so that it is gone before the id can be adopted again. */
static void release(struct stored_image *stored)
{
    struct object *object = object_in(stored);
    struct objects *objects = objects_of(object);

    if (!object->file.cache)
        return;
    if (object->vouched != NEVER_VOUCHED)
        objects->have_litter = true;
    object_upload_abandon(object);
    cache_detach(&object->file, objects->keep_files && !object->is_corrupt);
    mapping_close(&object->file.mapping);

    HOLD(&objects->lock);
    struct object **link = link_to(objects, object->file.id);

    if (*link == object)
        *link = object->chain;
    pthread_cond_broadcast(&objects->released);
}

static int damaged(const struct stored_image *stored, const char *what, struct error *error)
{
    struct object *object = object_in(stored);
    const char *store = s3_config(objects_of(object)->s3)->name;
    struct s3_key key = key_of(OBJECTS_FOLDER, object->file.id);

    if (object->was_cut_off)
        return error_set(error, -EIO,
                         "a part of %s/%s left the cache while it was in use, and could not be "
                         "fetched again",
                         store, key.text);
    if (!object->file.is_inherited && !object_is_spoilt(&stored->image))
        return error_set(error, -EIO, "%s/%s is damaged: %s", store, key.text, what);
    object->is_corrupt = true;
    return error_set(error, -EIO,
                     "the cached copy of %s/%s is damaged, and will be fetched again: %s", store,
                     key.text, what);
}

static int check(const struct stored_image *stored, struct error *error)
{
    struct object *object = object_in(stored);
    const struct image *image = &stored->image;

#ifndef __SANITIZE_THREAD__ /* which has no fences */
    /* The reads that this vouches for must not come after it. */
    atomic_thread_fence(memory_order_acquire);
#endif
    if (!image_is_paged(image) && UNLIKELY(load64(image->data + image->size) != object->file.id))
        object->is_corrupt = true;
    if (LIKELY(!object_is_spoilt(image)))
        return 0;
    return damaged(stored, "it cannot be read as it was written", error);
}

static int fetch(struct stored_image *stored, const struct span *parts, size_t count,
                 struct error *error)
{
    struct object *object = object_in(stored);
    CLEANUP(buffer_free) struct buffer wanted = {0};

    for (const struct span *part = parts; part < parts + count; part++) {
        size_t offset = (size_t)(part->data - stored->image.data);
        struct stretch stretch = {&object->file, offset / OBJECT_BLOCK,
                                  .end = blocks_in(offset + part->size)};

        LIST_ADD(&wanted, stretch);
    }

    int r = download(objects_of(object), &wanted, false, error);

    return r < 0 ? -EIO : check(stored, error);
}

static bool supply(struct mapping *mapping, size_t offset)
{
    struct object *object = CONTAINER_OF(mapping, struct object, file.mapping);
    struct error ignored;

    if (fetch(&object->stored, &(struct span){mapping->data + offset, 1}, 1, &ignored) == 0)
        return true;
    object->was_cut_off |= !object->is_corrupt;
    return false;
}

static void pin(struct stored_image *stored, size_t offset)
{
    cache_pin(&object_in(stored)->file, offset / OBJECT_BLOCK);
}

static void start_paging(struct object *object)
{
    const struct cache *cache = object->file.cache;

    object->stored.image.window =
        MIN(MIN(cache->size / WINDOWS_IN_CACHE, cache_headroom(cache->size) / 2), LARGEST_WINDOW);
}

int object_map(struct object *object, struct error *error)
{
    int r = cache_map(&object->file, supply, error);

    start_paging(object);
    object->stored.image.data = object->file.mapping.data;
    return r;
}

void object_try_whole(struct object *object)
{
    HOLD(&object->stored.lock);

    if (cache_make_whole(&object->file))
        object->stored.image.window = 0;
}

int object_let_go(struct object *object, struct error *error)
{
    HOLD(&object->stored.lock);

    start_paging(object);
    return cache_let_go(&object->file, error);
}

bool object_is_spoilt(const struct image *image)
{
    return object_of(image)->file.mapping.is_blank || object_of(image)->is_corrupt;
}

static int start(struct stored_image *stored, struct error *error)
{
    return bucket_result(object_upload_start(object_in(stored), error));
}

static int write_bytes(struct stored_image *stored, struct span bytes, size_t offset,
                       struct error *error)
{
    return bucket_result(object_upload_write(object_in(stored), bytes, offset, error));
}

static int seal(struct stored_image *stored, struct error *error)
{
    struct object *object = object_in(stored);
    int r = object_upload_finish(object, error) ?: object_map(object, error);

    if (r == 0 && cache_hold(&object->file))
        object_try_whole(object);
    return bucket_result(r);
}

static void describe(const struct stored_image *stored, struct image_sharing *sharing)
{
    sharing->mappable = !image_is_paged(&stored->image);
    sharing->is_paged = !sharing->mappable;
    sharing->end_mark = object_in(stored)->file.id;
}

static int share(const struct stored_image *stored, struct error *error)
{
    int r = cache_share(&object_in(stored)->file, error);

    return r == -ESTALE ? r : bucket_result(r);
}

static const struct image_home home_bucket = {
    .image_size = sizeof(struct object),
    .start = start,
    .write = write_bytes,
    .seal = seal,
    .release = release,
    .release_tiny = release,
    .damaged = damaged,
    .check = check,
    .read_ahead = mapping_read_ahead,
    .fetch = fetch,
    .pin = pin,
    .describe = describe,
    .open = share,
};

int object_enrol(struct object *object, struct error *error)
{
    struct objects *objects = objects_of(object);
    HOLD(&objects->lock);
    int r = cache_attach(&objects->cache, &object->file, id_new(), 0, error);

    object->vouched = objects->passes;
    *link_to(objects, object->file.id) = object;
    return r;
}

/* Fails if the last reference has gone, and its release is on the way. */
static bool try_ref(struct image *image)
{
    unsigned references = image->references;

    while (references > 0 &&
           !atomic_compare_exchange_weak(&image->references, &references, references + 1))
        continue;
    return references > 0;
}

/* Gives a reference even if it fails, for the caller to drop outside the lock. */
static int find_or_make(struct objects *objects, struct object_name name, struct image **result,
                        struct error *error)
{
    HOLD(&objects->lock);

    for (struct object **link; *(link = link_to(objects, name.id));) {
        struct object *known = *link;

        if (object_is_spoilt(&known->stored.image)) {
            /* Others may have mapped a whole file, so no later owner may evict from it. */
            cache_detach(&known->file, known->was_cut_off && !known->file.is_whole);
            *link = known->chain;
        } else if (try_ref(&known->stored.image)) {
            *result = &known->stored.image;
            return known->is_sent && (*result)->size == name.size ? 0 : -EBADMSG;
        } else {
            pthread_cond_wait(&objects->released, &objects->lock);
        }
    }

    int r = stored_image_adopt(&objects->images.factory, name.size, name.size > IMAGE_TINY, result,
                               error);

    if (r < 0)
        return r;

    struct object *object = object_of(*result);

    object->is_sent = true;
    object->vouched = NEVER_VOUCHED;
    r = cache_attach(&objects->cache, &object->file, name.id, name.size + ID_SIZE, error);
    if (r == 0 && object->stored.is_large)
        r = object_map(object, error);
    else if (r == 0)
        cache_pin(&object->file, 0);
    object->is_corrupt = r < 0;
    *link_to(objects, name.id) = object;
    return r;
}

int objects_adopt(struct objects *objects, struct object_name name, struct image **result,
                  struct error *error)
{
    CLEANUP(image_unrefp) struct image *image = NULL;
    int r = name.id & ID_TOP_BIT && name.size <= LARGEST_IMAGE
                ? find_or_make(objects, name, &image, error)
                : -EBADMSG;

    if (r == -EBADMSG)
        return error_set(error, r, "%s is damaged: it names an object that cannot be",
                         s3_config(objects->s3)->name);
    if (r == 0)
        *result = TAKE(image);
    return r;
}

static uint64_t id_of(const struct image *image)
{
    return object_of(image)->file.id;
}

static int adopt(struct image_factory *factory, uint64_t id, size_t size, struct image **result,
                 struct error *error)
{
    return objects_adopt(CONTAINER_OF(factory, struct objects, images.factory),
                         (struct object_name){id, size}, result, error);
}

void objects_init(struct objects *objects, struct budget *size, bool is_read_only)
{
    objects->images = stored_images(&home_bucket, size, NULL);
    objects->names = (struct image_names){id_of, adopt, &objects->images.factory};
    objects->is_read_only = is_read_only;
    objects->keep_files = true;
    pthread_mutex_init(&objects->lock, NULL);
    pthread_cond_init(&objects->released, NULL);
}

int objects_check_writable(const struct objects *objects, struct error *error)
{
    if (objects->is_read_only)
        return error_set(error, -EROFS, "%s is mounted with -o ro: make changes on another host",
                         s3_config(objects->s3)->name);
    return 0;
}

void objects_list_ids(struct objects *objects, struct buffer *ids)
{
    HOLD(&objects->lock);

    for (size_t i = 0; i < ARRAY_SIZE(objects->by_id); i++)
        for (const struct object *object = objects->by_id[i]; object; object = object->chain)
            ids_add(ids, object->file.id);
}

static int compare_images(const void *a, const void *b)
{
    const struct image *first = *(struct image *const *)a, *second = *(struct image *const *)b;

    if (first->size != second->size)
        return first->size < second->size ? -1 : 1;
    return ((uintptr_t)first > (uintptr_t)second) - ((uintptr_t)first < (uintptr_t)second);
}

int images_sort(struct buffer *images, struct error *error)
{
    struct image **all = LIST_ITEMS(struct image *, images);
    size_t count = 0;

    qsort(all, LIST_COUNT(struct image *, images), sizeof(struct image *), compare_images);
    FOR_EACH_ITEM (struct image *, image, images) {
        if (count > 0 && all[count - 1] == *image)
            image_unref(*image);
        else
            all[count++] = *image;
    }
    images->size = count * sizeof(struct image *);
    return images->failed ? error_memory(error) : 0;
}
