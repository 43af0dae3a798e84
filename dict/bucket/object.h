/*
 * The images of a bucket store. Each is one object in the bucket, under an id that is never used
 * again, and one file in the cache. An id has one image at a time, whichever manifests name it.
 *
 * A large image is sent while it is written, and is paged unless its file is whole. A tiny one is
 * on the heap, and gets its id only when a commit sends it.
 */
#pragma once

#include "dict/bucket/cache.h"
#include "dict/bucket/list.h"
#include "dict/store/manifest_record.h"
#include "dict/store/stored_image.h"

struct objects {
    struct stored_images images;
    struct image_names names;
    struct s3 *s3;
    struct cache cache;
    bool is_read_only;
    _Atomic bool keep_files;  /* of those that are let go, as the store opens or closes */
    _Atomic uint64_t passes;  /* the latest count of the collector's that is known */
    _Atomic bool have_litter; /* one has been sent and then let go unpublished */

    pthread_mutex_t lock;
    pthread_cond_t released;
    struct object *by_id[4096];
};

/* For `vouched`: it may have been collected at any time. */
#define NEVER_VOUCHED UINT64_MAX

struct object {
    struct stored_image stored;
    struct cache_file file;
    struct object *chain;
    struct object_writer *writer; /* until it is sent */
    bool is_named;                /* a tiny one has its id and its file */
    _Atomic bool is_sent;

    /* Of one that no manifest names yet: the collector's passes, when it was last known safe. */
    _Atomic uint64_t vouched;

    /* Why its mapping is blank, or its bytes are not to be believed. */
    _Atomic bool was_cut_off, is_corrupt;
};

static inline struct object *object_of(const struct image *image)
{
    return CONTAINER_OF(stored_image_of(image), struct object, stored);
}

static inline struct objects *objects_of(const struct object *object)
{
    return CONTAINER_OF(object->stored.owner, struct objects, images);
}

static inline struct object_name object_name(const struct image *image)
{
    return (struct object_name){object_of(image)->file.id, image->size};
}

/* `s3` and `cache` are the caller's to open. */
void objects_init(struct objects *objects, struct budget *size, bool is_read_only);

int objects_check_writable(const struct objects *objects, struct error *error);

/* The image of an object in the bucket. A tiny one has no bytes until objects_load. */
int objects_adopt(struct objects *objects, struct object_name name, struct image **result,
                  struct error *error);

/* Gives a new object its id and its file. */
int object_enrol(struct object *object, struct error *error);

/* Maps a large one, which is then paged. */
int object_map(struct object *object, struct error *error);

/* Ends its paging, if its file can be made whole; or starts it again. */
void object_try_whole(struct object *object);
int object_let_go(struct object *object, struct error *error);

/* Whether it can never be read again. Adopting its name then gives a new image. */
bool object_is_spoilt(const struct image *image);

/* Adds the id of every object that this process has. */
void objects_list_ids(struct objects *objects, struct buffer *ids);

/* What a failure of the bucket or the cache is to a user of the mount. */
static inline int bucket_result(int r)
{
    return r >= 0 || r == -ENOMEM || r == -ENOSPC || r == -EROFS ? r : -EIO;
}

/* A growing list of references to images. */
static inline void images_add(struct buffer *images, struct image *image)
{
    if (buffer_reserve(images, sizeof(struct image *))) {
        image_ref(image);
        buffer_put(images, (struct span){(const char *)&image, sizeof(struct image *)});
    }
}

static inline void images_free(struct buffer *images)
{
    FOR_EACH_ITEM (struct image *, image, images)
        image_unref(*image);
    buffer_free(images);
}

/* Puts the smallest first, and drops repeats. Fails with -ENOMEM if any could not be added. */
int images_sort(struct buffer *images, struct error *error);
