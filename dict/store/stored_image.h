/*
 * The images of a store. Each starts tiny, on the heap, and moves to the store's home for images
 * when it outgrows that. Its size is charged to the mount's `size`.
 */
#pragma once

#include "dict/base/budget.h"
#include "dict/image/image.h"
#include "dict/store/mapping.h"

struct stored_image;

/* What another process needs to know of a sealed image. */
struct image_sharing {
    uint64_t serial;   /* which no other image of this process has */
    bool mappable;     /* from stored_image_open; otherwise its bytes have to be copied */
    bool is_paged;     /* and so is too large to copy */
    uint64_t end_mark; /* the eight bytes that follow it in that file, or 0 if none do */
};

struct image_sharing stored_image_sharing(const struct image *base);

/* Returns a new descriptor of a mappable image, through which nothing can be changed. */
int stored_image_open(const struct image *base, struct error *error);

/* Where the bytes of large images live. */
struct image_home {
    size_t image_size; /* of a struct of its own that starts with a stored_image, or 0 */

    /* Readies a tiny image for moving in. After a failure `release` is not called. */
    int (*start)(struct stored_image *image, struct error *error);

    /* Readies room for `size` bytes in all, under the image's lock. May be NULL. */
    int (*grow)(struct stored_image *image, size_t size, struct error *error);

    /* Fills part of that room. Several threads may do so at once. */
    int (*write)(struct stored_image *image, struct span bytes, size_t offset, struct error *error);

    /* Sets `data`. */
    int (*seal)(struct stored_image *image, struct error *error);

    /* Gives back whatever the others took, however far they got. */
    void (*release)(struct stored_image *image);

    /* The same for what a tiny image has. May be NULL. */
    void (*release_tiny)(struct stored_image *image);

    /* As in image.h. Only the first is required, and is for tiny images too. */
    int (*damaged)(const struct stored_image *image, const char *what, struct error *error);
    int (*check)(const struct stored_image *image, struct error *error);
    void (*read_ahead)(struct span part);
    int (*fetch)(struct stored_image *image, const struct span *parts, size_t count,
                 struct error *error);
    void (*pin)(struct stored_image *image, size_t offset);

    /* For stored_image_sharing and stored_image_open. Without them, images are not mappable. */
    void (*describe)(const struct stored_image *image, struct image_sharing *sharing);
    int (*open)(const struct stored_image *image, struct error *error);
};

extern const struct image_home home_memory, home_file;

/* Makes a store's images. */
struct stored_images {
    struct image_factory factory;
    const struct image_home *home;
    struct budget *size;
    struct folder *folder; /* for home_file */
};

struct stored_images stored_images(const struct image_home *home, struct budget *size,
                                   struct folder *folder);

/* An image that a manifest names. It has a size, but no bytes until its home gives it some. */
int stored_image_adopt(struct image_factory *factory, size_t size, bool is_large,
                       struct image **result, struct error *error);

struct image_memory {
    int fd; /* -1 if it has been given up */
};

struct image_file {
    uint64_t id;
    int fd; /* only while it is written */
    struct mapping mapping;

    /* How often the journal's manifests name it. While they do, the file outlives the image. */
    _Atomic unsigned namings;
};

struct stored_image {
    struct image image;
    const struct stored_images *owner;
    uint64_t serial;
    bool is_large; /* and so in its home */
    char *tiny;
    union {
        struct image_memory memory;
        struct image_file file;
    };
    pthread_mutex_t lock;
    struct grant grant;
    bool overdraw;
};

static inline struct stored_image *stored_image_of(const struct image *image)
{
    return CONTAINER_OF(image, struct stored_image, image);
}
