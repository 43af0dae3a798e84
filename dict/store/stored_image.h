/*
 * The images that an engine makes. Without a store one lives in memory. With one it is a mapped
 * file or, if tiny, a piece of memory that rides in the journal. Its size is charged to `size`.
 */
#pragma once

#include "dict/image/image.h"
#include "dict/store/folder.h"
#include "dict/store/mapping.h"

struct engine;
struct stored_image;

/* Where an image's bytes live. */
struct home {
    /* Readies room for `size` bytes in all. Runs under the image's lock, beside other writes. */
    int (*grow)(struct stored_image *image, size_t size, struct error *error);

    /* Fills part of that room. Several threads may do so at once. */
    int (*write)(struct stored_image *image, struct span bytes, size_t offset, struct error *error);

    /* Sets `data`. */
    int (*seal)(struct stored_image *image, struct error *error);

    /* Gives back whatever the others took, however far they got. */
    void (*release)(struct stored_image *image);
};

extern const struct home home_memory, home_file;

struct image_memory {
    pthread_rwlock_t moving; /* shared by writers; growing may move the pages */
    char *pages;
    size_t capacity;
};

struct image_file {
    uint64_t id;
    int fd; /* only while it is written */
    struct mapping mapping;
    _Atomic bool kept; /* the journal names it, so it outlives its references */
};

struct stored_image {
    struct image image;
    const struct home *home; /* NULL while it is tiny */
    char *tiny;
    struct folder *folder; /* NULL without a store */
    union {
        struct image_memory memory;
        struct image_file file;
    };
    pthread_mutex_t lock;
    struct grant grant;
    bool overdraw;
};

/* With `overdraw`, the image may pass `size`: for deletes, and compactions that give space back. */
int image_new(struct engine *engine, bool overdraw, struct image **result, struct error *error);

static inline struct stored_image *stored(const struct image *image)
{
    return (struct stored_image *)image;
}

static inline bool image_is_file(const struct stored_image *image)
{
    return image->home == &home_file;
}

/* Readies a tiny image for its larger home. */
void image_memory_start(struct stored_image *image);
int image_file_start(struct stored_image *image, struct error *error);

/* An image whose file a journal names. It has no bytes until image_map. */
int image_file_adopt(struct engine *engine, uint64_t id, size_t size, struct image **result,
                     struct error *error);

/* Maps an adopted image. Any other sealed image it only checks. */
int image_map(struct image *image, struct error *error);

/* Whether the mapping still ends as the file should. */
bool image_file_is_whole(const struct stored_image *image);

struct image_name {
    char text[24];
};

struct image_name image_name(uint64_t id);

/* The id in the name of an image's file, or 0 if it is some other name. */
uint64_t image_name_id(const char *name);
