/*
 * An image is the bytes of a run or a range index: written once, then immutable and counted by
 * reference. Without a store it lives in memory. With one it is a mapped file or, if tiny, a piece
 * of memory that rides in the journal. Its size is charged to the mount's `size`.
 */
#pragma once

#include "dict/base/error.h"

struct engine;
struct image;

/* The largest image that rides in the journal. */
#define IMAGE_TINY (64 * KIB)

/* With `overdraw`, the image may pass `size`: for deletes, and merges that give space back. */
int image_new(struct engine *engine, bool overdraw, struct image **result, struct error *error);

struct image *image_ref(struct image *image);
void image_unref(struct image *image);
DEFINE_CLEANUP(struct image *, image_unref)

/* Adds bytes and tells where they went. Thread-safe. Fails with -ENOSPC past `size`. */
int image_append(struct image *image, struct span bytes, uint64_t *offset, struct error *error);

/* Ends the writing, and makes a file durable. */
int image_seal(struct image *image, struct error *error);

/* A sealed image's bytes, aligned to 8. Those from a store are unchecked. */
struct span image_bytes(const struct image *image);

/* A file is read a page at a time, as suits lookups. Say this before reading all of a part. */
void image_read_ahead(const struct image *image, struct span part);

/*
 * A mapped file that is cut short or unreadable reads as zeros instead of killing the daemon. So
 * after reading an image, and before believing what was read, ask this. It costs no system call.
 */
int image_check(const struct image *image, struct error *error);

/* Returns -EIO, with a message that names the image's file and `what` is wrong. */
int image_damaged(const struct image *image, const char *what, struct error *error);
