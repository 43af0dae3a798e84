/*
 * An image starts tiny, on the heap, and moves to a home when it outgrows that. From then on the
 * lock only hands out offsets, and appenders copy side by side.
 */
#include "dict/image/image_parts.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "dict/store/journal.h"
#include "dict/store/store.h"

int image_new(struct engine *engine, bool overdraw, struct image **result, struct error *error)
{
    struct image *image = malloc(sizeof(*image));

    if (!image)
        return error_memory(error);
    *image = (struct image){
        .folder = engine->store ? store_folder(engine->store) : NULL,
        .references = 1,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .grant = GRANT(&engine->size),
        .overdraw = overdraw,
    };
    *result = image;
    return 0;
}

struct image *image_ref(struct image *image)
{
    image->references++;
    return image;
}

void image_unref(struct image *image)
{
    if (!image || --image->references > 0)
        return;
    if (image->home)
        image->home->release(image);
    grant_release(&image->grant, image->grant.used);
    free(image->tiny);
    free(image);
}

static int charge(struct image *image, size_t bytes, struct error *error)
{
    if (image->overdraw)
        grant_overdraw(&image->grant, bytes);
    else if (!grant_charge(&image->grant, bytes))
        return error_set(error, -ENOSPC,
                         "the mount is full at size=%zu: delete rows or dictionaries, or raise it",
                         image->grant.budget->limit);
    return 0;
}

static int append_tiny(struct image *image, struct span bytes, struct error *error)
{
    char *tiny = realloc(image->tiny, MAX(image->size + bytes.size, 1));

    if (!tiny)
        return error_memory(error);
    memcpy(tiny + image->size, bytes.data, bytes.size);
    image->tiny = tiny;
    return 0;
}

static int move_home(struct image *image, size_t size, struct error *error)
{
    int r = 0;

    if (image->folder)
        r = image_file_start(image, error);
    else
        image_memory_start(image);
    if (r == 0)
        r = image->home->grow(image, size, error);
    if (r == 0 && image->size > 0)
        r = image->home->write(image, (struct span){image->tiny, image->size}, 0, error);
    if (r == 0)
        free(TAKE(image->tiny));
    return r;
}

/* Decides where `bytes` go. Returns 1 if they have yet to be written there. */
static int place(struct image *image, struct span bytes, uint64_t *offset, struct error *error)
{
    HOLD(&image->lock);
    size_t size = image->size + bytes.size;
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
    *offset = image->size;
    image->size = size;
    return image->home != NULL;
}

int image_append(struct image *image, struct span bytes, uint64_t *offset, struct error *error)
{
    int r = place(image, bytes, offset, error);

    return r > 0 ? image->home->write(image, bytes, *offset, error) : r;
}

int image_seal(struct image *image, struct error *error)
{
    if (image->home)
        return image->home->seal(image, error);
    image->data = image->tiny ? image->tiny : "";
    return 0;
}

struct span image_bytes(const struct image *image)
{
    return (struct span){image->data, image->size};
}

void image_read_ahead(const struct image *image, struct span part)
{
    if (!image_is_file(image))
        return;

    size_t before = (uintptr_t)part.data % (size_t)sysconf(_SC_PAGESIZE);

    madvise((char *)part.data - before, before + part.size, MADV_WILLNEED);
}

int image_check(const struct image *image, struct error *error)
{
    if (LIKELY(!image_is_file(image) || image_file_is_whole(image)))
        return 0;
    return image_damaged(image, "its end is cut off or changed, or it cannot be read", error);
}

int image_damaged(const struct image *image, const char *what, struct error *error)
{
    if (!image->folder)
        return error_set(error, -EIO, "a dictionary in memory is damaged: %s", what);
    if (!image_is_file(image))
        return folder_damaged(image->folder, JOURNAL_NAME, what, error);
    return folder_damaged(image->folder, image_name(image->file.id).text, what, error);
}
