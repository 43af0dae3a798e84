/*
 * From the bucket into the cache. Besides as a request does, these fail with -EBADMSG if an object
 * is missing. Such damage spares the other objects.
 */
#pragma once

#include "dict/bucket/object.h"

/* Makes stretches of blocks present. It sorts the list, and joins neighbours. */
int download(struct objects *objects, struct buffer *wanted, bool is_patient, struct error *error);

/* Gives the tiny ones of a list of images their bytes, and fetches the held ones whole. */
int download_images(struct objects *objects, const struct buffer *images, struct error *error);

/* A manifest_origin's `fetch`, for after download_images. */
int download_check(struct image *image, struct error *error);

/* The content of an image that is a document, which lasts as long as the image. */
int download_document(struct image *image, uint64_t seed, struct span *content,
                      struct error *error);
