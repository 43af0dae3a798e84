/*
 * Once an image is in its home, the lock only hands out offsets, and appenders copy side by side.
 */
#include "dict/store/stored_image.h"

#include "dict/store/store.h"

static void release(struct image *base)
{
    struct stored_image *image = stored_image_of(base);

    if (image->is_large)
        image->owner->home->release(image);
    else if (image->owner->home->release_tiny)
        image->owner->home->release_tiny(image);
    grant_release(&image->grant, image->grant.used);
    free(image->tiny);
    free(image);
}

static int charge(struct stored_image *image, size_t bytes, struct error *error)
{
    if (image->overdraw)
        grant_overdraw(&image->grant, bytes);
    else if (!grant_charge(&image->grant, bytes))
        return store_refuse_full(image->grant.budget, error);
    return 0;
}

static int append_tiny(struct stored_image *image, struct span bytes, struct error *error)
{
    char *tiny = realloc(image->tiny, MAX(image->image.size + bytes.size, 1));

    if (!tiny)
        return error_memory(error);
    if (bytes.size > 0)
        memcpy(tiny + image->image.size, bytes.data, bytes.size);
    image->tiny = tiny;
    return 0;
}

static int grow(struct stored_image *image, size_t size, struct error *error)
{
    return image->owner->home->grow ? image->owner->home->grow(image, size, error) : 0;
}

static int move_home(struct stored_image *image, size_t size, struct error *error)
{
    const struct image_home *home = image->owner->home;
    int r = home->start(image, error);

    if (r < 0)
        return r;
    image->is_large = true;
    r = grow(image, size, error);
    if (r == 0 && image->image.size > 0)
        r = home->write(image, (struct span){image->tiny, image->image.size}, 0, error);
    if (r == 0)
        free(TAKE(image->tiny));
    return r;
}

/* Decides where `bytes` go. Returns 1 if they have yet to be written there. */
static int place(struct stored_image *image, struct span bytes, uint64_t *offset,
                 struct error *error)
{
    HOLD(&image->lock);
    size_t size = image->image.size + bytes.size;
    int r = charge(image, bytes.size, error);

    if (r < 0)
        return r;
    if (image->is_large)
        r = grow(image, size, error);
    else if (size > IMAGE_TINY)
        r = move_home(image, size, error);
    else
        r = append_tiny(image, bytes, error);
    if (r < 0)
        return r;
    *offset = image->image.size;
    image->image.size = size;
    return image->is_large;
}

static int append(struct image *base, struct span bytes, uint64_t *offset, struct error *error)
{
    struct stored_image *image = stored_image_of(base);
    int r = place(image, bytes, offset, error);

    return r > 0 ? image->owner->home->write(image, bytes, *offset, error) : r;
}

static int seal(struct image *base, struct error *error)
{
    struct stored_image *image = stored_image_of(base);

    if (image->is_large)
        return image->owner->home->seal(image, error);
    base->data = image->tiny ?: "";
    return 0;
}

static int damaged(const struct image *base, const char *what, struct error *error)
{
    const struct stored_image *image = stored_image_of(base);

    return image->owner->home->damaged(image, what, error);
}

static int check(const struct image *base, struct error *error)
{
    const struct stored_image *image = stored_image_of(base);

    return image->is_large && image->owner->home->check ? image->owner->home->check(image, error)
                                                        : 0;
}

static void read_ahead(const struct image *base, struct span part)
{
    const struct stored_image *image = stored_image_of(base);

    if (image->is_large && image->owner->home->read_ahead)
        image->owner->home->read_ahead(part);
}

/* Only a home that has this operation makes an image paged. */
static int fetch(const struct image *base, const struct span *parts, size_t count,
                 struct error *error)
{
    struct stored_image *image = stored_image_of(base);

    return image->owner->home->fetch(image, parts, count, error);
}

static void pin(const struct image *base, size_t offset)
{
    struct stored_image *image = stored_image_of(base);

    if (image->is_large && image->owner->home->pin)
        image->owner->home->pin(image, offset);
}

static int create(struct image_factory *factory, bool overdraw, struct image **result,
                  struct error *error)
{
    static const struct image_ops ops = {
        .release = release,
        .damaged = damaged,
        .check = check,
        .read_ahead = read_ahead,
        .fetch = fetch,
        .pin = pin,
        .append = append,
        .seal = seal,
    };
    static _Atomic uint64_t made;
    const struct stored_images *owner = CONTAINER_OF(factory, struct stored_images, factory);
    struct stored_image *image = calloc(1, owner->home->image_size ?: sizeof(*image));

    if (!image)
        return error_memory(error);
    *image = (struct stored_image){
        .image = {.ops = &ops, .references = 1},
        .owner = owner,
        .serial = ++made,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .grant = GRANT(owner->size),
        .overdraw = overdraw,
    };
    *result = &image->image;
    return 0;
}

struct stored_images stored_images(const struct image_home *home, struct budget *size,
                                   struct folder *folder)
{
    return (struct stored_images){{create}, home, size, folder};
}

int stored_image_adopt(struct image_factory *factory, size_t size, bool is_large,
                       struct image **result, struct error *error)
{
    int r = create(factory, true, result, error);

    if (r < 0)
        return r;

    struct stored_image *image = stored_image_of(*result);

    image->is_large = is_large;
    image->image.size = size;
    grant_overdraw(&image->grant, size);
    return 0;
}

struct image_sharing stored_image_sharing(const struct image *base)
{
    const struct stored_image *image = stored_image_of(base);
    struct image_sharing sharing = {.serial = image->serial};

    if (image->is_large && image->owner->home->describe)
        image->owner->home->describe(image, &sharing);
    return sharing;
}

int stored_image_open(const struct image *base, struct error *error)
{
    const struct stored_image *image = stored_image_of(base);

    return image->owner->home->open(image, error);
}
