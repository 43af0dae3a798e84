#include "dict/image/image.h"

#include "dict/base/buffer.h"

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

struct slice {
    struct image image;
    struct image *whole;
};

static struct image *whole_of(const struct image *image)
{
    return ((const struct slice *)image)->whole;
}

static void slice_release(struct image *image)
{
    image_unref(whole_of(image));
    free(image);
}

static int slice_damaged(const struct image *image, const char *what, struct error *error)
{
    return image_damaged(whole_of(image), what, error);
}

static int slice_check(const struct image *image, struct error *error)
{
    return image_check(whole_of(image), error);
}

static void slice_read_ahead(const struct image *image, struct span part)
{
    image_read_ahead(whole_of(image), part);
}

int image_slice(struct image *whole, size_t offset, size_t size, struct image **result,
                struct error *error)
{
    static const struct image_ops ops = {.release = slice_release,
                                         .damaged = slice_damaged,
                                         .check = slice_check,
                                         .read_ahead = slice_read_ahead};
    struct slice *slice = malloc(sizeof(*slice));

    if (!slice)
        return error_memory(error);
    *slice = (struct slice){{&ops, whole->data + offset, size, .references = 1}, image_ref(whole)};
    *result = &slice->image;
    return 0;
}

struct heap_image {
    struct image image;
    struct buffer bytes;
};

static void heap_release(struct image *image)
{
    buffer_free(&((struct heap_image *)image)->bytes);
    free(image);
}

static int heap_damaged(UNUSED const struct image *image, const char *what, struct error *error)
{
    return error_set(error, -EIO, "a dictionary in memory is damaged: %s", what);
}

static int heap_append(struct image *image, struct span bytes, uint64_t *offset,
                       struct error *error)
{
    struct buffer *all = &((struct heap_image *)image)->bytes;

    *offset = all->size;
    buffer_put(all, bytes);
    image->size = all->size;
    return all->failed ? error_memory(error) : 0;
}

static int heap_seal(struct image *image, UNUSED struct error *error)
{
    image->data = buffer_span(&((struct heap_image *)image)->bytes).data;
    return 0;
}

int image_on_heap(struct image **result, struct error *error)
{
    static const struct image_ops ops = {
        .release = heap_release, .damaged = heap_damaged, .append = heap_append, .seal = heap_seal};
    struct heap_image *heap = malloc(sizeof(*heap));

    if (!heap)
        return error_memory(error);
    *heap = (struct heap_image){.image = {.ops = &ops, .references = 1}};
    *result = &heap->image;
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
