#include "dict/image/image.h"

#include <errno.h>

struct view {
    struct image image;
    const char *name;
};

static void view_release(struct image *image)
{
    free(image);
}

static int view_damaged(const struct image *image, const char *what, struct error *error)
{
    return error_set(error, -EIO, "%s is damaged: %s", ((const struct view *)image)->name, what);
}

int image_view(struct span bytes, const char *name, struct image **result, struct error *error)
{
    static const struct image_ops ops = {.release = view_release, .damaged = view_damaged};
    struct view *view = malloc(sizeof(*view));

    if (!view)
        return error_memory(error);
    *view = (struct view){{&ops, bytes.data, bytes.size, .references = 1}, name};
    *result = &view->image;
    return 0;
}

struct image *image_ref(struct image *image)
{
    image->references++;
    return image;
}

void image_unref(struct image *image)
{
    if (image && --image->references == 0)
        image->ops->release(image);
}
