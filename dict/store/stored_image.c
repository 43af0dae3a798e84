/*
 * An image starts tiny, on the heap, and moves to a home when it outgrows that. From then on the
 * lock only hands out offsets, and appenders copy side by side.
 */
#include "dict/store/stored_image.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "dict/store/journal.h"
#include "dict/store/store.h"

static void release(struct image *base)
{
    struct stored_image *image = stored(base);

    if (image->home)
        image->home->release(image);
    grant_release(&image->grant, image->grant.used);
    free(image->tiny);
    free(image);
}

static int charge(struct stored_image *image, size_t bytes, struct error *error)
{
    if (image->overdraw)
        grant_overdraw(&image->grant, bytes);
    else if (!grant_charge(&image->grant, bytes))
        return error_set(error, -ENOSPC,
                         "the mount is full at size=%zu: delete rows or dictionaries, or raise it",
                         image->grant.budget->limit);
    return 0;
}

static int append_tiny(struct stored_image *image, struct span bytes, struct error *error)
{
    char *tiny = realloc(image->tiny, MAX(image->image.size + bytes.size, 1));

    if (!tiny)
        return error_memory(error);
    memcpy(tiny + image->image.size, bytes.data, bytes.size);
    image->tiny = tiny;
    return 0;
}

static int move_home(struct stored_image *image, size_t size, struct error *error)
{
    int r = 0;

    if (image->folder)
        r = image_file_start(image, error);
    else
        image_memory_start(image);
    if (r == 0)
        r = image->home->grow(image, size, error);
    if (r == 0 && image->image.size > 0)
        r = image->home->write(image, (struct span){image->tiny, image->image.size}, 0, error);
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
    if (image->home)
        r = image->home->grow(image, size, error);
    else if (size > IMAGE_TINY)
        r = move_home(image, size, error);
    else
        r = append_tiny(image, bytes, error);
    if (r < 0)
        return r;
    *offset = image->image.size;
    image->image.size = size;
    return image->home != NULL;
}

static int append(struct image *base, struct span bytes, uint64_t *offset, struct error *error)
{
    struct stored_image *image = stored(base);
    int r = place(image, bytes, offset, error);

    return r > 0 ? image->home->write(image, bytes, *offset, error) : r;
}

static int seal(struct image *base, struct error *error)
{
    struct stored_image *image = stored(base);

    if (image->home)
        return image->home->seal(image, error);
    image->image.data = image->tiny ? image->tiny : "";
    return 0;
}

static void read_ahead(const struct image *base, struct span part)
{
    const struct stored_image *image = stored(base);

    if (!image_is_file(image))
        return;

    size_t before = (uintptr_t)part.data % (size_t)sysconf(_SC_PAGESIZE);

    madvise((char *)part.data - before, before + part.size, MADV_WILLNEED);
}

static int check(const struct image *base, struct error *error)
{
    const struct stored_image *image = stored(base);

    if (LIKELY(!image_is_file(image) || image_file_is_whole(image)))
        return 0;
    return image_damaged(base, "its end is cut off or changed, or it cannot be read", error);
}

static int damaged(const struct image *base, const char *what, struct error *error)
{
    const struct stored_image *image = stored(base);

    if (!image->folder)
        return error_set(error, -EIO, "a dictionary in memory is damaged: %s", what);
    if (!image_is_file(image))
        return folder_damaged(image->folder, JOURNAL_NAME, what, error);
    return folder_damaged(image->folder, image_name(image->file.id).text, what, error);
}

int image_new(struct engine *engine, bool overdraw, struct image **result, struct error *error)
{
    static const struct image_ops ops = {release, damaged, check, read_ahead, append, seal};
    struct stored_image *image = malloc(sizeof(*image));

    if (!image)
        return error_memory(error);
    *image = (struct stored_image){
        .image = {&ops, .references = 1},
        .folder = engine->store ? store_folder(engine->store) : NULL,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .grant = GRANT(&engine->size),
        .overdraw = overdraw,
    };
    *result = &image->image;
    return 0;
}
