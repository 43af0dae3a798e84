/*
 * An image is the bytes of a run or of one of its attachments: written once, then immutable and
 * counted by reference. Where the bytes live is its owner's business, behind a table of operations.
 *
 * A *paged* image has only some of its bytes at hand, and its readers fetch a part before they read
 * it. A part that has gone again is fetched when it is touched. That is slower, and a failure then
 * shows only in image_check.
 */
#pragma once

#include <stdatomic.h>

#include "dict/base/error.h"

/* The largest image that a store keeps in its journal rather than in a file. */
#define IMAGE_TINY (64 * KIB)

struct image;

/* Each is described at the function that calls it. Only `release` and `damaged` are required. */
struct image_ops {
    void (*release)(struct image *image);
    int (*damaged)(const struct image *image, const char *what, struct error *error);
    int (*check)(const struct image *image, struct error *error);
    void (*read_ahead)(const struct image *image, struct span part);
    int (*fetch)(const struct image *image, const struct span *parts, size_t count,
                 struct error *error);
    void (*pin)(const struct image *image, size_t offset);
    int (*append)(struct image *image, struct span bytes, uint64_t *offset, struct error *error);
    int (*seal)(struct image *image, struct error *error);
};

/* The first member of its owner's own struct. */
struct image {
    const struct image_ops *ops;
    const char *data; /* once it is sealed */
    size_t size;
    _Atomic size_t window; /* 0 unless it is paged; then, how many bytes to fetch at a time */
    _Atomic unsigned references;
    _Atomic bool verified; /* set by a reader that has checked all of it */
};

/* An image of borrowed bytes, which must outlive it, as must the `name` that messages give it. */
int image_view(struct span bytes, const char *name, struct image **result, struct error *error);

/* An image of a part of another, which it keeps a reference to. */
int image_slice(struct image *whole, size_t offset, size_t size, struct image **result,
                struct error *error);

/* A new image in the process's own memory, charged to nothing. Only one thread may append to it. */
int image_on_heap(struct image **result, struct error *error);

struct image *image_ref(struct image *image);
void image_unref(struct image *image);
DEFINE_CLEANUP(struct image *, image_unref)

/* A sealed image's bytes. They are unchecked. */
static inline struct span image_bytes(const struct image *image)
{
    return (struct span){image->data, image->size};
}

/* A file is read a page at a time, as suits lookups. Say this before reading all of a part. */
static inline void image_read_ahead(const struct image *image, struct span part)
{
    if (image->ops->read_ahead)
        image->ops->read_ahead(image, part);
}

static inline bool image_is_paged(const struct image *image)
{
    return UNLIKELY(atomic_load_explicit(&image->window, memory_order_acquire));
}

/* Has the parts at hand, side by side, or fails with -EIO. It is free unless the image is paged. */
static inline int image_fetch_all(const struct image *image, const struct span *parts, size_t count,
                                  struct error *error)
{
    return image_is_paged(image) ? image->ops->fetch(image, parts, count, error) : 0;
}

/* The same for one part, as far as it lies within the image. */
static inline int image_fetch(const struct image *image, size_t offset, size_t size,
                              struct error *error)
{
    if (!image_is_paged(image) || offset >= image->size)
        return 0;
    return image->ops->fetch(
        image, &(struct span){image->data + offset, MIN(size, image->size - offset)}, 1, error);
}

/* Fetches all from an offset on, and keeps it at hand: for what every lookup reads. */
static inline int image_pin(const struct image *image, size_t offset, struct error *error)
{
    if (image->ops->pin)
        image->ops->pin(image, offset);
    return image_fetch(image, offset, SIZE_MAX, error);
}

/*
 * A store's file that is cut short or unreadable reads as zeros instead of killing the daemon. So
 * after reading an image, and before believing what was read, ask this. It costs no system call.
 */
static inline int image_check(const struct image *image, struct error *error)
{
    return image->ops->check ? image->ops->check(image, error) : 0;
}

/* Returns -EIO, with a message that names the image's file and `what` is wrong. */
static inline int image_damaged(const struct image *image, const char *what, struct error *error)
{
    return image->ops->damaged(image, what, error);
}

/* Adds bytes to a new image and tells where they went. Thread-safe. -ENOSPC past `size`. */
static inline int image_append(struct image *image, struct span bytes, uint64_t *offset,
                               struct error *error)
{
    return image->ops->append(image, bytes, offset, error);
}

/* Ends the writing, and makes a file durable. */
static inline int image_seal(struct image *image, struct error *error)
{
    return image->ops->seal(image, error);
}

/* Where new images come from: a store. */
struct image_factory {
    int (*create)(struct image_factory *factory, bool overdraw, struct image **result,
                  struct error *error);
};

/* With `overdraw`, the image may pass `size`: for deletes, and compactions that give space back. */
static inline int image_new(struct image_factory *factory, bool overdraw, struct image **result,
                            struct error *error)
{
    return factory->create(factory, overdraw, result, error);
}
